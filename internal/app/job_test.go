package app

import (
	"strings"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func TestACredentialInTheCorpusURLIsRedacted(t *testing.T) {
	cfg := practice(t)
	cfg.Corpus.Name, cfg.Corpus.URL = "", "http://127.0.0.1:1/?page=overview&token=some%2Fvalue"
	j, err := newJob(t.Context(), cfg)
	testkit.Must(t, err)
	redactor, err := j.redactor("")
	testkit.Must(t, err)
	got := redactor.String(j.corpus.Challenges[0].URL + " some/value")
	if strings.Contains(got, "value") || !strings.Contains(got, "page=overview") {
		t.Errorf("the URL is stored as %s", got)
	}
}

func TestOnlyAClusterMayDifferInWhichCredentialsAreSet(t *testing.T) {
	cfg := practice(t)
	testkit.Files{"s.yaml": "command: sh\noptional_env: [SHODAN_KEY, DEPTH]"}.Write(t, ".")
	cfg.Scanners.Specs = []string{"s.yaml"}
	plan := func(queue, key, depth string) results.Plan {
		t.Setenv("SHODAN_KEY", key)
		t.Setenv("DEPTH", depth)
		cfg.Queue = queue
		j, err := newJob(t.Context(), cfg)
		testkit.Must(t, err)
		testkit.Must(t, j.openScanners(t.Context(), false))
		_, plan, err := j.plan(t.Context(), "", nil)
		testkit.Must(t, err)
		return plan
	}
	const queue = "postgres://localhost/none"
	submitted := plan(queue, "", "1")
	if got := results.Objections(plan(queue, "some-value", "1"), submitted); len(got) > 0 {
		t.Errorf("a worker with a key objects: %q", got)
	}
	if len(results.Objections(plan(queue, "", "2"), submitted)) == 0 {
		t.Error("a worker with another setting does not object")
	}
	if len(results.Resuming.Differences(plan("", "", "1"), plan("", "some-value", "1"))) == 0 {
		t.Error("a run on one machine resumes with a new key")
	}
}
