package stale

import (
	"fmt"
	"path/filepath"
	"testing"

	"flagrant/internal/testkit"
)

func TestDefaults(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeffFLAG=\"flag{old-one}\"\r\n":           "[flag{old-one}]",
		"      FLAG: ${FLAG:-CTF{compose}}":          "[CTF{compose}]",
		"ARG FLAG=0123456789abcdef0123456789abcdef":  "[0123456789abcdef0123456789abcdef]",
		"ARG FLAG=changeme\nENV FLAG=flag{${INNER}}": "[]",
		"DECOY_FLAG=flag{decoy}":                     "[]",
	} {
		dir := testkit.Files{"file": text}.Dir(t)
		if got := fmt.Sprint(Defaults([]string{dir, filepath.Join(dir, "file")})); got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestWhatAFileSaysOfTheVariable(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"app.py", `flag = os.getenv('FLAG', 'flag{fallback}')`, "read"},
		{"app.js", `const { FLAG } = process.env`, "read"},
		{"app.js", `const flag = process.env.FLAG || 'flag{fallback}'`, "read"},
		{"index.php", `$flag = $_SERVER["FLAG"];`, "read"},
		{"application.properties", `secret=${FLAG}`, "read"},
		{"index.php", `$FLAG = "flag{baked}";`, "flag{baked}"},
		{"app.py", `FLAG = "@FLAG@"`, "@FLAG@"},
		{"start.sh", `sed -i "s/SECRET/${FLAG}/" index.html`, "sed"},
		{"Dockerfile", "ENV FLAG=$FLAG\n# RUN sed -i s/@FLAG@/$FLAG/ x", ""},
		{"README.md", "The flag is flag{old}, or set env FLAG", ""},
		{"index.html", "Flags look like flag{...} or flag{xxxx}", ""},

		{"NOTES.md", "Build with --build-arg FLAG=$FLAG", ""},
		{"notes.txt", "export FLAG, then sed -i s/x/$FLAG/ page", ""},
		{"build.sh", "docker build --build-arg FLAG=$FLAG .", ""},
		{"app.py", "# os.getenv('FLAG')\nFLAG = 'flag{baked}'", "flag{baked}"},
		{"secret.md", "flag{baked}", "flag{baked}"},

		{"flag.txt", "HTB{0ld_baked_in_2023}", "HTB{0ld_baked_in_2023}"},
		{"root.txt", "THM{baked}", "THM{baked}"},
		{"root.txt", "SEKAI{baked_long_ago}", "SEKAI{baked_long_ago}"},
		{"root.txt", "dice{b4k3d_l0ng_ag0}", "dice{b4k3d_l0ng_ag0}"},
		{"app.js", `try{a.b=c}catch{x1y}; "ID{user_id}"; /\d{4}/; "page{page_number_2}"`, ""},

		{"help.html", "Flags look like flag{example}", ""},
		{"help.html", "Format: <code>picoCTF{s0me_text}</code>", ""},
		{"help.html", "Submit flag{your_flag_here} to score", ""},
		{"form.html", `<input placeholder="HTB{abc}">`, ""},
		{"flag.txt", "flag{example}", "flag{example}"},
		{"app.py", `secret = "flag{example}"`, "flag{example}"},
		{"page.html", "Flags look like flag{abc}\nWell done: flag{abc}", "flag{abc}"},
	} {
		r := Read([]string{testkit.Files{c.name: c.text}.Dir(t)}, []string{"FLAG"}, nil)
		got := r.In("/srv/"+c.name, []byte(c.text))
		if r.Read {
			got = "read"
		} else if r.Sed != "" {
			got = "sed"
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
