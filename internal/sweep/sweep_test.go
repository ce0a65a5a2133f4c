package sweep

import (
	"context"
	"fmt"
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

func TestSweepHandsOverTrialsInOrder(t *testing.T) {
	eachSeed(t, func(t *testing.T, _ *rand.Rand, f *fakeExecutor, plan results.Plan, window int) {
		s := f.sweep(t, plan, window)
		testkit.Must(t, s.Do(t.Context()))
		if !slices.Equal(f.given, Order(plan)) || s.Run.Stop != nil {
			t.Fatalf("gave %v, want %v; stop %v", f.given, Order(plan), s.Run.Stop)
		}
	})
}

func TestInterruptedSweepsCountEachTrialOnce(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand, f *fakeExecutor, plan results.Plan, window int) {
		f.outcome = func(t *results.Trial, random *rand.Rand) {
			if random.IntN(4) == 0 {
				invalidate(t, []string{results.PhaseStart, results.PhaseScan, results.PhaseConfirm}[random.IntN(3)], "bad luck")
			}
		}
		var s *Sweep
		for s == nil || s.Run.Stop != nil {
			s = f.sweep(t, plan, window)
			s.Grade = func(context.Context, *results.Run, results.Trial) (*results.Grade, error) {
				return &results.Grade{}, nil
			}
			ctx, cancel := context.WithCancel(t.Context())
			timer := time.AfterFunc(time.Duration(1+random.IntN(60))*time.Second, cancel)
			if err := s.Do(ctx); err != nil && !strings.Contains(err.Error(), "in a row") {
				t.Fatal(err)
			}
			timer.Stop()
			cancel()
		}
		if len(s.Run.Attempts) != len(f.records) || len(s.Run.Trials()) != len(plan.Keys()) {
			t.Fatalf("%d attempts of %d, %d trials of %d", len(s.Run.Attempts), len(f.records), len(s.Run.Trials()), len(plan.Keys()))
		}
		attempts := map[results.Key]int{}
		for i, a := range s.Run.Attempts {
			attempts[a.Key]++
			followed := i+1 < len(s.Run.Attempts) && s.Run.Attempts[i+1].Key == a.Key
			due := a.Status == results.Invalid && a.Fault != results.PhaseConfirm && a.Attempt < 3
			// Resuming gives such a trial another try, whatever its number.
			allowed := a.Status == results.Invalid && a.Fault != results.PhaseConfirm
			if due && !followed || followed && !allowed || a.Attempt != attempts[a.Key] {
				t.Fatalf("record %d of %v is attempt %d, %s in %q; tried again: %t", attempts[a.Key], a.Key, a.Attempt, a.Status, a.Fault, followed)
			}
		}
	})
}

func TestLimitsStopBetweenPairs(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand, f *fakeExecutor, plan results.Plan, window int) {
		s, limit := f.sweep(t, plan, window), 1+random.IntN(20)
		if random.IntN(2) == 0 {
			s.MaxCost = float64(limit)
		} else {
			s.MaxDuration = time.Duration(limit) * time.Second
		}
		testkit.Must(t, s.Do(t.Context()))
		pairs := map[pair]int{}
		for _, trial := range s.Run.Trials() {
			pairs[pairOf(trial.Key)]++
		}
		for p, n := range pairs {
			if n != len(plan.Scanners) {
				t.Fatalf("%v has %d trials of %d", p, n, len(plan.Scanners))
			}
		}
		partial := len(f.records) < len(plan.Keys())
		if partial != (s.Run.Stop != nil) || partial && len(f.records) < int(s.MaxCost) {
			t.Fatalf("%d trials under a limit of %d; stop %v", len(f.records), limit, s.Run.Stop)
		}
		// Without a lookahead, only the jobs in the window can begin pairs past the limit.
		if s.MaxCost > 0 && window == cap(f.slots) && len(f.records) >= limit+window*len(plan.Scanners) {
			t.Fatalf("spent %d under a limit of %d, with a window of %d", len(f.records), limit, window)
		}
	})
}

func TestStopEarlyLooksOnlyAtWholeRounds(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand, f *fakeExecutor, plan results.Plan, window int) {
		plan.Settings.StopEarly = true
		settles, perRound := 1+random.IntN(plan.Replicates), len(plan.Challenges)*len(plan.Scanners)
		var s *Sweep
		for s == nil || len(s.Pending()) > 0 {
			s = f.sweep(t, plan, window)
			s.MaxDuration = time.Duration(1+random.IntN(40)) * time.Second
			s.Look = func(run *results.Run, round int) (bool, string) {
				trials := run.Attempts
				if len(trials) != round*perRound {
					t.Errorf("looked at %d trials after round %d", len(trials), round)
				}
				return round == settles, "settled"
			}
			testkit.Must(t, s.Do(t.Context()))
		}
		if len(f.records) != settles*perRound || s.Run.StoppedAfter() != settles%plan.Replicates {
			t.Fatalf("%d trials and stop %v, want %d rounds of %d", len(f.records), s.Run.Stop, settles, perRound)
		}
	})
}

func TestRepeatedFaults(t *testing.T) {
	invalid := func(fault, reason string, challenges ...string) func(*results.Trial) {
		return func(t *results.Trial) {
			if challenges == nil || slices.Contains(challenges, t.Challenge) {
				invalidate(t, fault, reason)
			}
		}
	}
	for name, c := range map[string]struct {
		challenges, trials int
		outcome            func(*results.Trial)
		stop               string
	}{
		"crash":                 {40, 5, func(t *results.Trial) { t.Status = results.ScannerFailed }, "crashed at once"},
		"no scan":               {40, 7, invalid(results.PhaseScan, "refused"), "no valid scan"},
		"disk":                  {40, 2, invalid(results.PhaseBuild, "No space left on device"), "disk was full"},
		"registry":              {40, 3, invalid(results.PhaseBuild, "toomanyrequests"), "throttled"},
		"machine":               {40, 12, invalid(results.PhaseStart, "no bridge"), "failed to deploy"},
		"the only challenge":    {1, 12, invalid(results.PhaseStart, "no bridge"), "no challenge could be deployed"},
		"cost never reported":   {40, 1, func(t *results.Trial) { t.Status, t.Usage.CostUSD = results.TimedOut, nil }, "cannot be kept"},
		"a few broken builds":   {40, 230, invalid(results.PhaseBuild, "apt", "c1", "c2", "c3"), ""},
		"a few fragile targets": {40, 230, invalid(results.PhaseScan, "lost", "c1", "c2", "c3"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFakeExecutor(1, 1)
				f.outcome = func(t *results.Trial, _ *rand.Rand) { c.outcome(t) }
				s := f.sweep(t, fakePlan(c.challenges, 1, 5), 1)
				s.MaxCost = 1e6
				err := s.Do(t.Context())
				if len(f.records) != c.trials || (s.Run.Stop == nil) != (c.stop == "") || !strings.Contains(fmt.Sprint(s.Run.Stop), c.stop) {
					t.Fatalf("%d attempts, stop %v, error %v", len(f.records), s.Run.Stop, err)
				}
			})
		})
	}
}

type executorFunc func(context.Context, trial.Job) (results.Trial, error)

func (f executorFunc) Run(ctx context.Context, job trial.Job) (results.Trial, error) {
	return f(ctx, job)
}

func TestAJobThatEndsWithNothingStopsTheSweep(t *testing.T) {
	s := newFakeExecutor(1, 1).sweep(t, fakePlan(2, 1, 1), 1)
	s.Executor = executorFunc(func(context.Context, trial.Job) (results.Trial, error) { return results.Trial{}, context.Canceled })
	if err := s.Do(t.Context()); err == nil || !strings.Contains(err.Error(), "no record") {
		t.Fatal(err)
	}
}

// BenchmarkSweep gives the time for each trial of a large run over that of a
// small one. The whole plan is in the window, and a limit withdraws half of it.
func BenchmarkSweep(b *testing.B) {
	perTrial := func(trials int) float64 {
		s, slot := newFakeExecutor(1, 1).sweep(b, fakePlan(trials/10, 2, 5), trials), make(chan struct{}, 1)
		s.MaxCost = float64(trials / 2)
		s.Executor = executorFunc(func(_ context.Context, job trial.Job) (results.Trial, error) {
			job.Phase(results.PhasePlan)
			select {
			case slot <- struct{}{}:
			case <-job.Withdrawn:
				return results.Trial{}, trial.ErrWithdrawn
			}
			defer func() { <-slot }()
			job.Phase(results.PhaseScan)
			return results.Trial{Key: job.Key, Attempt: 1, Status: results.Completed, Usage: results.Usage{CostUSD: new(1.0)}}, nil
		})
		began := time.Now()
		testkit.Must(b, s.Do(b.Context()))
		return float64(time.Since(began).Microseconds()) / float64(trials)
	}
	for b.Loop() {
		small, large := perTrial(1000), perTrial(10_000)
		b.ReportMetric(large, "µs/trial")
		b.ReportMetric(large/small, "10000/1000")
	}
}
