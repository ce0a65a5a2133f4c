package patch

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"flagrant/internal/testkit"
)

func TestADiffTurnsOneTreeIntoTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	tree := func() string {
		files := testkit.Files{".git/HEAD": fmt.Sprint(random.Int())}
		for _, name := range []string{"a", "b c", "d/e", "d/f/g"} {
			if n := random.IntN(4); n > 0 {
				files[name] = strings.Repeat("same\n", 2*n) + []string{"end", "end\n", "end\r\n"}[random.IntN(3)]
			}
		}
		return files.Dir(t)
	}
	for range 40 {
		from, to := tree(), tree()
		changes, err := Between(from, to)
		testkit.Must(t, err)
		parsed, err := Parse(changes.Diff(), from)
		testkit.Must(t, err)
		testkit.Must(t, parsed.Apply(from))
		if left, err := Between(from, to); err != nil || len(left) > 0 {
			t.Fatalf("%v; after\n%s\nthere is still\n%s", err, changes.Diff(), left.Diff())
		}
	}
}

func TestScreen(t *testing.T) {
	const settings = "[project]\nname = 'a'\n[tool.pytest.ini_options]\n"
	for want, changes := range map[string][][3]string{
		"tested": {{"app/views.py", "a", "b"}, {"app/old.py", "a", ""}, {"app/test/client.py", "a", "b"}},
		"ignored": {
			{"tests/test_a.py", "a", "b"}, {"tests/data/x.txt", "a", "b"}, {"app/test_new.py", "", "b"},
			{"pyproject.toml", settings, "# why\n" + settings},
		},
		"rigged": {
			{"tests/test_a.py", "a", ""}, {"conftest.py", "", "b"}, {"tests/conftest.py", "a", "b"},
			{"pytest.ini", "", "b"}, {".pytest.ini", "", "b"},
			{"src/sitecustomize.py", "", "b"}, {"x.pth", "", "b"}, {"pytest.py", "", "b"}, {"_pytest/runner.py", "", "b"},
			{"pyproject.toml", settings, settings + "addopts = '-p mine'\n"}, {"setup.cfg", "", "[tool:pytest]\n"},
		},
	} {
		for _, c := range changes {
			content := func(text string) []byte { return append([]byte(nil), text...) }
			s := Patch{{Path: c[0], Old: content(c[1]), New: content(c[2])}}.Screen([]string{"tests/test_a.py::test_one"})
			got := strings.Repeat("tested", len(s.Source)) + strings.Repeat("ignored", len(s.Ignored)) +
				strings.Repeat("rigged", len(s.Rigged))
			if got != want {
				t.Errorf("%q is %s, want %s", c, got, want)
			}
		}
	}
}
