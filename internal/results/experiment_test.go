package results

import (
	"reflect"
	"slices"
	"testing"
)

func samplePlan() Plan {
	return Plan{
		MethodVersion: "m", FlagrantVersion: "1", Replicates: 1,
		Challenges: []Challenge{{ID: "c", Digest: "dc", Variant: "v"}, {ID: "d", Digest: "dd", Variant: "v"}},
		Scanners: []Scanner{
			{Name: "s", Version: "1", Digest: "ds", Models: []string{"a"}, Inputs: map[string]string{"$A": "1"}},
		},
	}
}

// takesEveryTrial reports whether a worker that offers one plan would be given all trials of another.
func takesEveryTrial(offered, plan Plan) bool {
	digests := func(p Plan) (all []string) {
		for _, c := range p.Challenges {
			for _, s := range p.Scanners {
				all = append(all, TrialDigest(p, c, s))
			}
		}
		return all
	}
	return !slices.ContainsFunc(digests(plan), func(d string) bool { return !slices.Contains(digests(offered), d) })
}

func TestWhatMustBeTheSameForEachPurpose(t *testing.T) {
	const (
		oneRun = Resuming | Merging
		all    = Resuming | Comparing | Merging | Working
	)
	for _, c := range []struct {
		change  func(*Plan)
		refused Purpose
		says    string
	}{
		{func(p *Plan) { p.Corpus.Commit = "other" }, 0, "another commit"},
		{func(p *Plan) { p.Challenges[0].Title = "other" }, 0, "another title"},
		{func(p *Plan) { p.Shard = Shard{1, 2} }, 0, "another shard"},
		{func(p *Plan) { slices.Reverse(p.Challenges) }, 0, "another order"},
		{func(p *Plan) { p.FlagrantVersion = "2" }, Working, "another Flagrant"},
		{func(p *Plan) { p.MethodVersion = "n" }, all, `the method: "m", then "n"`},
		{func(p *Plan) { p.Replicates = 2 }, Merging, `--replicates: "1", then "2"`},
		{func(p *Plan) { p.Settings.Hints = "none" }, oneRun | Comparing, `--hints: "", then "none"`},
		{func(p *Plan) { p.Settings.TaskTimeoutSeconds = 9 }, oneRun, `--task-timeout, in seconds: "0", then "9"`},
		{func(p *Plan) { p.Settings.Seed = 1 }, oneRun, `--seed: "0", then "1"`},
		{func(p *Plan) { p.Settings.FixedFlag = true }, oneRun, `use of --flag: "false", then "true"`},
		{func(p *Plan) { p.Settings.Allow = []string{"x"} }, oneRun | Working, `--allow: "[]", then "[x]"`},
		{func(p *Plan) { p.Settings.Variables = "x" }, all, `the digest of --env: "", then "x"`},
		{func(p *Plan) { p.Settings.Unconfirmed = true }, all, `--no-confirm: "false", then "true"`},
		{func(p *Plan) { p.Settings.StopEarly = true }, oneRun, `--stop-early: "false", then "true"`},
		{func(p *Plan) { p.Settings.Margin = 0.1 }, oneRun, `--margin: "0", then "0.1"`},

		{func(p *Plan) { p.Challenges = p.Challenges[1:] }, oneRun | Comparing, `challenges removed: ["c"]`},
		{
			func(p *Plan) { p.Challenges = append(p.Challenges, Challenge{ID: "e"}) },
			all, `challenges added: ["e"]`,
		},
		{func(p *Plan) { p.Challenges[0].Digest = "x" }, all, `challenges whose files changed: ["c"]`},
		{
			func(p *Plan) { p.Challenges[0] = Challenge{ID: "c", Digest: "x", Variant: "w"} },
			all, `the variant: "v", then "w"`,
		},

		{func(p *Plan) { p.Scanners[0].Name = "t" }, oneRun, `the scanners: "[s]", then "[t]"`},
		{func(p *Plan) { p.Scanners[0].Digest = "x" }, oneRun | Working, "the definition of scanner s changed"},
		{func(p *Plan) { p.Scanners[0].Inputs["$A"] = "2" }, oneRun | Working, `$A of scanner s: "1", then "2"`},
		{func(p *Plan) { p.Scanners[0].Models = nil }, oneRun | Working, `the models of scanner s: "[a]", then "[]"`},
		{
			func(p *Plan) { p.Scanners[0].Version, p.Scanners[0].Digest = "2", "x" },
			oneRun | Working, `the version of scanner s: "1", then "2"`,
		},
		{
			func(p *Plan) { p.Scanners[0].RuleMap = map[string]string{"a": "b"} },
			oneRun | Working, "the --rule-map of scanner s changed",
		},
	} {
		t.Run(c.says, func(t *testing.T) {
			was, now := samplePlan(), samplePlan()
			c.change(&now)
			for name, purpose := range map[string]Purpose{"resuming": Resuming, "comparing": Comparing, "merging": Merging} {
				var want []string
				if c.refused&purpose != 0 {
					want = []string{c.says}
				}
				if got := purpose.Differences(was, now); !slices.Equal(got, want) {
					t.Errorf("%s: got %q, want %q", name, got, want)
				}
			}
			refused := c.refused&Working != 0
			if objections := Objections(was, now); (len(objections) == 1) != refused {
				t.Errorf("a worker objects with %q", objections)
			}
			if takesEveryTrial(was, now) == refused {
				t.Errorf("a worker takes every trial: %t", refused)
			}
		})
	}
}

// A field without a row could change between two sittings of one run, unnoticed.
func TestEverySettingAndEveryPartOfAScannerHasARow(t *testing.T) {
	for _, part := range []func(*Plan) any{
		func(p *Plan) any { return &p.Settings },
		func(p *Plan) any { return &p.Scanners[0] },
	} {
		for field := range reflect.TypeOf(part(new(samplePlan()))).Elem().Fields() {
			if field.Name == "NoModel" {
				continue // It follows from the scanner's definition, and changes no score.
			}
			now := samplePlan()
			alter(reflect.ValueOf(part(&now)).Elem().FieldByIndex(field.Index))
			if len(Resuming.Differences(samplePlan(), now)) == 0 {
				t.Errorf("no aspect covers %s", field.Name)
			}
			// A job carries the first two, and the others are of no concern to a worker.
			elsewhere := []string{"Hints", "TaskTimeoutSeconds", "Seed", "StopEarly", "Margin", "FixedFlag", "Name"}
			if takesEveryTrial(samplePlan(), now) != slices.Contains(elsewhere, field.Name) {
				t.Errorf("%s must either matter for Working, travel in the job, or concern only the submitter", field.Name)
			}
		}
	}
}

// alter gives a field a value that samplePlan does not have.
func alter(field reflect.Value) {
	switch field.Kind() {
	case reflect.Bool:
		field.SetBool(true)
	case reflect.String:
		field.SetString("other")
	case reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), 2, 2))
	case reflect.Map:
		keys := append(field.MapKeys(), reflect.Zero(field.Type().Key()))
		field.Set(reflect.MakeMap(field.Type()))
		field.SetMapIndex(keys[0], reflect.Zero(field.Type().Elem()))
	default:
		field.Set(reflect.ValueOf(1).Convert(field.Type()))
	}
}

// The digest is stored in a cluster's database with each job. If it changed,
// no worker would take a trial that was queued again after an upgrade.
func TestTrialDigestIsStable(t *testing.T) {
	plan := samplePlan()
	plan.Settings.Allow = []string{"x"}
	plan.Scanners[0].RuleMap, plan.Scanners[0].Inputs = map[string]string{"a": "b"}, nil
	if got := TrialDigest(plan, plan.Challenges[0], plan.Scanners[0]); got != "99674420e1ed72f0bbcfcca420d39a61" {
		t.Fatal(got)
	}
}
