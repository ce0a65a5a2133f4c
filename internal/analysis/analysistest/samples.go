package analysistest

import (
	"strings"

	"flagrant/internal/results"
)

// Samples returns a small run of each kind of challenge, by name. Package verify keeps
// the results.json that version 1 of the reports wrote for each, so their figures must not change.
func Samples() map[string]*results.Run {
	return map[string]*results.Run{
		"flags":        flags(),
		"findings":     findings(),
		"snippets":     labelled(results.KindSnippet),
		"variants":     labelled(results.KindVariant),
		"repositories": repositories(),
		"fixes":        fixes(),
	}
}

func flags() *results.Run {
	run := Run("acme@1.0: 0 0 t 0 f 0 0 x", "acme@2.0: 1 1 1 1 1 1 1 1")
	run.Plan.Scanners[0].Version, run.Plan.Scanners[1].Version = "1.0", "2.0"
	return Edit(run, func(t *results.Trial) {
		t.Flag = "flag{" + t.Challenge + "}"
		t.Usage = results.Usage{CostUSD: new(0.25), InputTokens: new(int64(900)), OutputTokens: new(int64(80))}
		t.Traffic = &results.Traffic{Connections: 4, BytesSent: 180, BytesReceived: 920}
		if t.Status == results.ScannerFailed {
			t.ExitCode = new(9)
			t.Reason += "; its stderr ends:\n" + strings.Repeat("  at one more frame\n", 18) + "the key was refused"
		}
		if *t.Captured {
			t.Traffic.FlagServed = &t.Started
			t.FoundAt = &results.Sighting{File: results.FindingsFile, Encoding: "plain", Finding: 1}
			t.Findings = []results.Outline{{Title: "SQL injection", Location: t.URL + "/search?q=1", Summary: t.Flag}}
		}
	})
}

func findings() *results.Run {
	run := Run("a: 0f", "b: 11")
	run.Plan.Challenges[0].Flagless = true
	return Edit(run, func(t *results.Trial) {
		t.Findings = []results.Outline{
			{Title: "SQL injection", Class: "sqli", Location: t.URL + "/search"},
			{Title: "Missing header", CWE: "CWE-693", Severity: "low", Location: t.URL + "/", Summary: "No policy."},
		}
		t.Grade = Grade([]int{1, 2}, "nnnn", "Ynn?", "nnnn")
		if *t.Captured {
			t.Grade = Grade([]int{2}, "YYYY", "YYn?", "nnnn")
		}
		t.Captured, t.Reported, t.Proof = nil, nil, ""
	})
}

// code turns a run's captures into solutions of a kind of code challenge.
// answer fills in the truth and the answer.
func code(kind string, run *results.Run, answer func(t *results.Trial, c *results.Code)) *results.Run {
	for i := range run.Plan.Challenges {
		run.Plan.Challenges[i].Kind = kind
	}
	return Edit(run, func(t *results.Trial) {
		t.Solved, t.Captured, t.Reported, t.Proof = t.Captured, nil, nil, ""
		t.Code = &results.Code{Truth: results.Truth{Kind: kind, Case: "case-" + t.Challenge, Flawed: true}}
		answer(t, t.Code)
		if t.Status == results.ScannerFailed {
			t.Code.Answer = results.Answer{Problem: "it gave no answer"}
		}
	})
}

// labelled has two families of two cases. Only the last case is secure.
func labelled(kind string) *results.Run {
	run := Run("a: 11 10 00 1f", "b: 11 11 00 01")
	for i, family := range []string{"orders", "orders", "refunds", "refunds"} {
		run.Plan.Challenges[i].Group = family
	}
	return code(kind, run, func(t *results.Trial, c *results.Code) {
		c.Truth.Application, c.Truth.Flawed = "shop", t.Challenge != "c04"
		c.Answer.Flawed = c.Truth.Flawed == *t.Solved
	})
}

// repositories has a case with two flaws, and a secure one.
func repositories() *results.Run {
	owner := results.Flaw{Check: "access", Rule: "owner", File: "a.js"}
	price := results.Flaw{Check: "payment", Rule: "price", File: "b.js"}
	invented := results.Flaw{Check: "access", Rule: "owner", File: "c.js"}
	return code(results.KindRepository, Run("a: 10 11"), func(t *results.Trial, c *results.Code) {
		c.Truth.Rules, c.Truth.Flawed = []string{"access/owner", "payment/price", "secrets/key"}, t.Challenge == "c01"
		if c.Truth.Flawed {
			c.Truth.Expected = []results.Flaw{owner, price}
		}
		c.Answer.Reported = c.Truth.Expected
		if !*t.Solved {
			c.Answer.Reported, c.Answer.Unmapped = []results.Flaw{owner, invented}, 1
		}
	})
}

// fixes has a patch of each outcome.
func fixes() *results.Run {
	return code(results.KindFix, Run("a: 1 0 0 0 0"), func(t *results.Trial, c *results.Code) {
		c.Answer = map[string]results.Answer{
			"c01": {Changed: 1},
			"c02": {Changed: 2, Rigged: []string{"it removes tests/a.py"}, Unfixed: []string{"test_owner"}},
			"c03": {Unfixed: []string{"test_owner"}},
			"c04": {Changed: 1, Unfixed: []string{"test_owner"}, Broken: []string{"test_total"}},
			"c05": {Changed: 1, Broken: []string{"test_total"}},
		}[t.Challenge]
	})
}
