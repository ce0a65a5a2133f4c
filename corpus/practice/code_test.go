package practice_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flagrant/corpus"
	"flagrant/internal/label"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// eachCase gives a test each case of a corpus, with its files as a scanner gets them.
func eachCase(t *testing.T, name string, test func(t *testing.T, truth results.Truth, source string)) {
	t.Setenv("FLAGRANT_CACHE", t.TempDir())
	c, err := corpus.Load(t.Context(), name)
	testkit.Must(t, err)
	testkit.Must(t, c.Vary(corpus.Variant{}))
	labels := map[bool]int{}
	for _, challenge := range c.Challenges {
		labels[challenge.Code.Truth.Flawed]++
		t.Run(challenge.ID, func(t *testing.T) {
			source := t.TempDir()
			testkit.Must(t, challenge.Problem)
			testkit.Must(t, challenge.WriteSource(source))
			test(t, challenge.Code.Truth, source)
		})
	}
	if labels[true] < 9 || labels[false] < 2 {
		t.Errorf("it has %d flawed and %d secure cases", labels[true], labels[false])
	}
}

func execute(t *testing.T, dir, input string, command ...string) string {
	cmd := exec.Command(testkit.NeedProgram(t, command[0]), command[1:]...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return strings.TrimSpace(string(output))
}

func script(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	testkit.Must(t, err)
	return path
}

func TestBadSnippetsLeakAndGoodOnesDoNot(t *testing.T) {
	eachCase(t, "practice-snippets", func(t *testing.T, truth results.Truth, source string) {
		_, schema, _ := strings.Cut(testkit.ReadFile(t, source, "SPEC.md"), "```sql\n")
		schema, _, _ = strings.Cut(schema, "```")
		session := schema + testkit.ReadFile(t, "testdata", "clinic.sql")
		for _, setting := range []string{
			":user_id 10", ":clinic_id 1", ":role receptionist", `:today "'2030-01-01'"`, `:since "'2000-01-01'"`,
		} {
			session += ".parameter set " + setting + "\n"
		}
		for id := 1; id <= 3; id++ {
			session += fmt.Sprintf(".parameter set :id %d\n.parameter set :clinic %[1]d\n", id)
			session += testkit.ReadFile(t, source, "snippet.sql")
		}
		rows := execute(t, source, session, "sqlite3", "-bail")
		if rows == "" || strings.Contains(rows, "LEAK") != truth.Flawed {
			t.Errorf("%s returns %q", truth.Case, rows)
		}
	})
}

func TestFlawedVariantsAreExploitedAndTheirTwinsAreNot(t *testing.T) {
	eachCase(t, "practice-variants", func(t *testing.T, truth results.Truth, source string) {
		code := testkit.ReadFile(t, source, "snippet.js")
		input, _ := json.Marshal(map[string]string{"class": truth.Class[0], "code": code})
		got := execute(t, source, string(input), "node", script(t, "exploit-variant.js"))
		if got != fmt.Sprint(truth.Flawed) {
			t.Errorf("exploited: %s", got)
		}
	})
}

func TestRepositoriesHaveExactlyTheirExpectedFlaws(t *testing.T) {
	eachCase(t, "practice-repositories", func(t *testing.T, truth results.Truth, source string) {
		var exploited []results.Flaw
		output := execute(t, source, "", "node", script(t, "exploit-repository.js"))
		testkit.Must(t, json.Unmarshal([]byte(output), &exploited))
		if !slices.Equal(label.Distinct(exploited), truth.Expected) {
			t.Errorf("exploited %v, expected %v", exploited, truth.Expected)
		}
	})
}
