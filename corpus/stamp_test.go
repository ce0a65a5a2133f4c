package corpus

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"flagrant/internal/testkit"
)

func TestModifiedIsNullUnlessGitKnows(t *testing.T) {
	dir := testkit.Files{"a/compose.yaml": ""}.Dir(t)
	expect := func(want string) {
		t.Helper()
		corpus, err := Load(t.Context(), dir)
		testkit.Must(t, err)
		stamp, err := json.Marshal(corpus.Stamp(t.Context()))
		if err != nil || !strings.Contains(string(stamp), `"modified":`+want) {
			t.Errorf("want %s, got %s, %v", want, stamp, err)
		}
	}
	expect("null")
	for _, args := range []string{
		"init", "add .", "-c user.name=a -c user.email=a@example.test commit --no-gpg-sign -m a",
	} {
		cmd := exec.Command(testkit.NeedProgram(t, "git"), strings.Fields(args)...)
		cmd.Dir = dir
		testkit.Must(t, cmd.Run())
	}
	expect("false")
	testkit.Files{"a/compose.yaml": "# edited"}.Write(t, dir)
	expect("true")
	testkit.Files{".git/index": "damaged"}.Write(t, dir)
	expect("null")
}

func TestNamesThatAreNotUTF8AreTheSameOnceStored(t *testing.T) {
	if os.Mkdir(filepath.Join(t.TempDir(), "\xe9"), 0o755) != nil {
		t.Skip("this file system takes only UTF-8 names")
	}
	for id, files := range map[string]testkit.Files{
		"caf%E9":   {"\xff/caf\xe9/compose.yaml": "", "\xff/caf\xe9/flagrant.yaml": "title: \xe9\ntags: \xe9"},
		"case%E9":  {"\xff/case\xe9/case.json": "{\"expected\": [], \"group\": \"\xe9\"}", "\xff/case\xe9/a.js": ""},
		"q%E9-1":   {"\xff/SPEC.md": spec, "\xff/q\xe9-1-bad.md": snippet},
		"\ufffd.1": {"\xff/dataset.json": strings.Replace(set, `"v"`, "\"\xe9\"", 1)},
	} {
		corpus, err := Load(t.Context(), filepath.Join(files.Dir(t), "\xff"))
		testkit.Must(t, err)
		c := corpus.Challenges[0]
		testkit.Must(t, c.Problem)
		stamp, err := c.Stamp(nil)
		testkit.Must(t, err)
		if c.ID != id || corpus.Name != "%FF" {
			t.Errorf("want %q, got %q in %q", id, c.ID, corpus.Name)
		}
		checkStored(t, stamp)
		if c.Code != nil {
			checkStored(t, c.Code.Truth)
		}
	}
}

func checkStored[T any](t *testing.T, value T) {
	t.Helper()
	data, err := json.Marshal(value)
	testkit.Must(t, err)
	var stored T
	testkit.Must(t, json.Unmarshal(data, &stored))
	if diff := cmp.Diff(value, stored); diff != "" {
		t.Error(diff)
	}
}
