package app

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"flagrant/corpus"
	"flagrant/internal/results"
	"flagrant/internal/score"
	"flagrant/internal/testkit"
)

// refused fails the test unless err is wrong usage, and says want.
func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || ClassOf(err) != WrongUsage || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v of class %d, want wrong usage that says %q", err, ClassOf(err), want)
	}
}

// practice returns a Config for the built-in corpus, on a machine with no engine and no judge.
func practice(t *testing.T) Config {
	t.Chdir(t.TempDir())
	t.Setenv("FLAGRANT_CACHE", t.TempDir())
	t.Setenv("DOCKER_HOST", "unix://"+t.TempDir()+"/absent.sock")
	t.Setenv("JUDGE_BASE_URL", "")
	t.Setenv("JUDGE_MODEL", "")
	cfg := Defaults()
	cfg.Corpus.Name = corpus.Practice
	cfg.Scanners.Specs = []string{"old=reference", "new=reference"}
	return cfg
}

func TestAWrongConfigIsRefusedBeforeAnythingIsMade(t *testing.T) {
	const queue = "postgres://localhost/none"
	valid := practice(t)
	for want, spoil := range map[string]func(*Config){
		"name the challenges":          func(c *Config) { c.Corpus.Name = "" },
		"--corpus-url is not a URL":    func(c *Config) { c.Corpus.URL = "localhost:3000" },
		"holds a credential":           func(c *Config) { c.Corpus.URL = "http://user:password@localhost" },
		"--target is":                  func(c *Config) { c.Corpus.Target = "web:http" },
		"--allow does not know":        func(c *Config) { c.Corpus.Allow = []string{"everything"} },
		"--env cannot set the flag":    func(c *Config) { c.Corpus.Env = []string{"FLAG=mine"} },
		"a variable that is not set":   func(c *Config) { c.Corpus.Env = []string{"NOBODY_SETS_THIS"} },
		"describes one challenge":      func(c *Config) { c.GroundTruth = corpus.JuiceShop },
		`--hints is "all"`:             func(c *Config) { c.Trial.Hints = "ALL" },
		"applies only to fix tasks":    func(c *Config) { c.Trial.Hints = "locate" },
		"must be from 1 to 1024":       func(c *Config) { c.Trial.ParallelDeploys = 0 },
		"cannot share one --port":      func(c *Config) { c.Trial.Port, c.Trial.Parallel = 8080, 2 },
		"into the queue's database":    func(c *Config) { c.Queue, c.Trial.Flag = queue, "flag{fixed}" },
		"a queue's are on its workers": func(c *Config) { c.Queue, c.Trial.Keep = queue, true },
		"name a scanner":               func(c *Config) { c.Scanners.Specs = nil },
		"two scanners are called":      func(c *Config) { c.Scanners.Specs = []string{"reference", "reference"} },
		"can only read code":           func(c *Config) { c.Scanners.Specs = []string{"model:any"} },
		"not a chain of LLM profiles":  func(c *Config) { c.Scanners.Specs = []string{"artex:2,2"} },
		"--rule-map applies only":      func(c *Config) { c.Scanners.RuleMap = "rules.yaml" },
		"--replicates must be":         func(c *Config) { c.Sweep.Replicates = maxTrials },
		"must be 0 or more":            func(c *Config) { c.Sweep.MaxCost = math.NaN() },
		"--stop-early compares":        func(c *Config) { c.Sweep.StopEarly = true },
		"--margin is in points":        func(c *Config) { c.Sweep.Margin = 0.1 },
		`--shard is "3/2"`:             func(c *Config) { c.Sweep.Shard = "3/2" },
		`--shard is "1/2x"`:            func(c *Config) { c.Sweep.Shard = "1/2x" },
		"half configured":              func(c *Config) { c.Judge.Model = "any" },
	} {
		cfg := valid
		spoil(&cfg)
		_, err := Run(t.Context(), cfg, io.Discard)
		refused(t, err, want)
	}
	// The valid one gets as far as the engine.
	if _, err := Run(t.Context(), valid, io.Discard); err == nil || ClassOf(err) != Failed {
		t.Errorf("with no engine: %v", err)
	}
	if made, _ := os.ReadDir("."); len(made) > 0 {
		t.Errorf("made %v", made)
	}
}

func TestAnErrorKeepsItsFirstClass(t *testing.T) {
	plain := errors.New("plain")
	for want, err := range map[Class]error{
		Failed:     Usage(Error{Failed, plain}),
		WrongUsage: Usage(plain),
		Invalid:    Usage(fmt.Errorf("wrapped: %w", invalidf("bad news"))),
	} {
		if got := ClassOf(err); got != want {
			t.Errorf("%v is of class %d, want %d", err, got, want)
		}
	}
	if Usage(nil) != nil || ClassOf(plain) != Failed {
		t.Error("nil became an error, or a plain error is not a failure")
	}
}

func TestEachKindHasItsOwnHints(t *testing.T) {
	for _, c := range []struct{ kind, given, want string }{
		{results.KindFlag, "description", "description"},
		{results.KindFlag, "NONE", "none"},
		{results.KindFindings, "advisory", ""},
		{results.KindSnippet, "description", "none"},
		{results.KindRepository, "none", "none"},
		{results.KindVariant, "locate", ""},
		{results.KindFix, "description", "advisory"},
		{results.KindFix, "Locate", "locate"},
		{results.KindFix, "none", "none"},
	} {
		got, err := chooseHints(score.KindOf(corpus.Challenge{Kind: c.kind}), c.given)
		if got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s with %s: %q, %v; want %q", c.kind, c.given, got, err, c.want)
		}
	}
}

func TestAFixedFlagGivesAnExistingDeploymentAFlag(t *testing.T) {
	cfg := Defaults()
	cfg.Corpus.URL = "http://localhost:3000"
	for _, flag := range []string{"", "flag{planted}"} {
		cfg.Trial.Flag = flag
		selected, err := selectChallenges(t.Context(), cfg)
		testkit.Must(t, err)
		if selected.kind.Flag != (flag != "") {
			t.Errorf("with the flag %q: %+v", flag, selected.kind)
		}
	}
}

func TestSecretsAreValuesAndNeverReachEvidence(t *testing.T) {
	cfg := practice(t)
	t.Setenv("JUDGE_API_KEY", " the-judge-key\n")
	t.Setenv("MODEL_API_KEY_FAR", "the-far-key")
	t.Setenv("PGPASSWORD", "")
	t.Setenv(QueueVariable, "postgres://user:unused-password@localhost/other")
	cfg.Secrets, cfg.Queue = TakeSecrets(), "postgres://user:given%2Fpassword@localhost/queue"
	cfg.Corpus.Env = []string{"PORT=8080", "TOKEN=a-long-compose-variable"}
	j, err := newJob(t.Context(), cfg)
	testkit.Must(t, err)
	runner, err := j.newRunner("", nil)
	testkit.Must(t, err)

	for _, secret := range []string{"the-judge-key", "the-far-key", "unused-password", "given/password", cfg.Queue} {
		if got := runner.Redactor.String(secret); got != "[redacted]" {
			t.Errorf("%s is stored as %s", secret, got)
		}
	}
	if got := runner.Redactor.String("8080 a-long-compose-variable"); got != "8080 [redacted]" {
		t.Errorf("compose variables are stored as %s", got)
	}
	if slices.ContainsFunc(os.Environ(), func(entry string) bool {
		return strings.Contains(entry, "the-far-key") || strings.Contains(entry, cfg.Queue)
	}) {
		t.Error("a model's key stayed in the environment, or the queue's address was put there")
	}
}
