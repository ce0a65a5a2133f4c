package sweep

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
	"flagrant/internal/trial"
)

// outage makes every scan invalid between two moments, counted from now.
func outage(f *fakeExecutor, from, until time.Duration) {
	began := time.Now()
	f.outcome = func(t *results.Trial, _ *rand.Rand) {
		if now := time.Since(began); now >= from && now < until {
			invalidate(t, results.PhaseScan, "the scanner never contacted the target")
		}
	}
}

func wantAllValid(t *testing.T, run *results.Run) {
	t.Helper()
	trials, missing := run.Planned()
	invalid := slices.ContainsFunc(trials, func(t results.Trial) bool { return t.Status == results.Invalid })
	if invalid || len(missing) > 0 || run.Stop != nil {
		t.Fatalf("invalid trials: %t; missing: %v; stop: %v", invalid, missing, run.Stop)
	}
}

func TestAnOutageOfAMinuteIsSatOut(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			f := newFakeExecutor(seed, 4)
			outage(f, 20*time.Second, 80*time.Second)
			s := f.sweep(t, fakePlan(20, 2, 2), 8)
			testkit.Must(t, s.Do(t.Context()))
			wantAllValid(t, s.Run)
			if len(s.Run.UnknownBlame()) == 0 {
				t.Fatal("the outage left no trace")
			}
		})
	}
}

func TestALongOutageCostsTimeAndNoTrial(t *testing.T) {
	eachSeed(t, func(t *testing.T, _ *rand.Rand, f *fakeExecutor, plan results.Plan, window int) {
		outage(f, 0, 24*time.Hour)
		// However often it is resumed during the outage, no trial is given up.
		for range 3 {
			if err := f.sweep(t, plan, window).Do(t.Context()); err != nil && !errors.Is(err, ErrOutage) {
				t.Fatal(err)
			}
		}
		time.Sleep(24 * time.Hour)
		s := f.sweep(t, plan, window)
		testkit.Must(t, s.Do(t.Context()))
		wantAllValid(t, s.Run)
	})
}

func TestRetriesWaitLongerEachTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, began := newFakeExecutor(1, 1).sweep(t, fakePlan(1, 1, 1), 1), time.Now()
		var starts []time.Duration
		s.Retries = 3
		s.Executor = executorFunc(func(_ context.Context, job trial.Job) (results.Trial, error) {
			starts = append(starts, time.Since(began))
			record := results.Trial{Key: job.Key, Attempt: job.Attempt}
			invalidate(&record, results.PhaseScan, "no contact")
			return record, nil
		})
		testkit.Must(t, s.Do(t.Context()))
		if want := []time.Duration{0, 2 * time.Second, 6 * time.Second, 14 * time.Second}; !slices.Equal(starts, want) {
			t.Errorf("attempts began at %v, want %v", starts, want)
		}
	})
}

func TestCrashesOfAScannerThatWorksAreOnlyMisses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFakeExecutor(1, 1)
		f.outcome = func(t *results.Trial, _ *rand.Rand) {
			if len(f.records) > 0 {
				t.Status = results.ScannerFailed
			}
		}
		s := f.sweep(t, fakePlan(20, 1, 1), 1)
		testkit.Must(t, s.Do(t.Context()))
		wantAllValid(t, s.Run)
	})
}

func TestOnlyAScannerWithoutAModelMayLeaveItsCostOut(t *testing.T) {
	for noModel, want := range map[bool]int{true: 20, false: 2} {
		synctest.Test(t, func(t *testing.T) {
			f, plan := newFakeExecutor(1, 1), fakePlan(10, 2, 1)
			plan.Scanners[0].NoModel = noModel
			f.outcome = func(t *results.Trial, _ *rand.Rand) {
				if t.Scanner == "s0" {
					t.Usage.CostUSD = nil
				}
			}
			s := f.sweep(t, plan, 1)
			s.MaxCost = 100
			testkit.Must(t, s.Do(t.Context()))
			if len(f.records) != want {
				t.Errorf("%d trials, want %d; stop: %v", len(f.records), want, s.Run.Stop)
			}
		})
	}
}

func TestTrialsThatStayInvalidDoNotBlockAResumedRun(t *testing.T) {
	for _, phase := range []string{results.PhaseScan, results.PhaseBuild} {
		synctest.Test(t, func(t *testing.T) {
			f := newFakeExecutor(1, 1)
			f.outcome = func(t *results.Trial, _ *rand.Rand) {
				if strings.HasSuffix(t.Challenge, "0") {
					invalidate(t, phase, "it always breaks")
				}
			}
			testkit.Must(t, f.sweep(t, fakePlan(150, 1, 1), 1).Do(t.Context()))
			before := len(f.records)
			s := f.sweep(t, fakePlan(150, 1, 2), 1)
			testkit.Must(t, s.Do(t.Context()))
			if _, missing := s.Run.Planned(); len(missing) > 0 || f.records[before].Replicate != 1 {
				t.Errorf("%d trials are missing, and it began with %v", len(missing), f.records[before].Key)
			}
		})
	}
}

func TestOnlyAScanThatBeginsAgainWasCutOff(t *testing.T) {
	for phases, want := range map[string]int{"scan store": 0, "store": 0, "scan queued scan store": 1} {
		dir := t.TempDir()
		entry := results.JournalEntry{Attempt: 1, Event: results.ScanBegan}
		testkit.Must(t, results.AppendJournal(dir, entry))
		log := &scanLog{dir: dir, entry: entry, continued: true}
		for phase := range strings.FieldsSeq(phases) {
			log.enter(phase)
		}
		log.end(results.Trial{Status: results.Completed})
		journal, err := results.LoadJournal(dir)
		testkit.Must(t, err)
		if got := (&results.Run{Journal: journal}).CutOff(); len(got) != want {
			t.Errorf("a scan that was taken over, and went through %s, was cut off %d times", phases, len(got))
		}
	}
}
