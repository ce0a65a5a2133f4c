package sweep

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/score"
	"flagrant/internal/trial"
)

// A fakeExecutor scans for a random time, and keeps its records in memory.
// Under synctest that time is not real.
type fakeExecutor struct {
	seed  uint64
	slots chan struct{}
	// outcome fills in a record. By default every trial is a miss that costs a dollar.
	outcome func(t *results.Trial, random *rand.Rand)

	mutex   sync.Mutex
	given   []results.Key
	records []results.Trial
}

func newFakeExecutor(seed uint64, slots int) *fakeExecutor {
	return &fakeExecutor{seed: seed, slots: make(chan struct{}, slots), outcome: func(*results.Trial, *rand.Rand) {}}
}

func (f *fakeExecutor) Run(ctx context.Context, job trial.Job) (results.Trial, error) {
	hash := fnv.New64()
	fmt.Fprint(hash, job.Key, job.Attempt)
	random := rand.New(rand.NewPCG(f.seed, hash.Sum64()))
	f.mutex.Lock()
	f.given = append(f.given, job.Key)
	f.mutex.Unlock()
	job.Phase(results.PhasePlan)
	select {
	case f.slots <- struct{}{}:
	case <-job.Withdrawn:
		return results.Trial{}, trial.ErrWithdrawn
	case <-ctx.Done():
		return results.Trial{}, ctx.Err()
	}
	// As in a cluster, the sweep hears of a scan some time after it has begun.
	time.Sleep(time.Duration(random.IntN(3)) * time.Second)
	job.Phase(results.PhaseScan)
	time.Sleep(time.Duration(1+random.IntN(10)) * time.Second)
	<-f.slots
	if ctx.Err() != nil {
		return results.Trial{}, ctx.Err()
	}
	job.Phase(results.PhaseStore)
	t := results.Trial{Key: job.Key, Attempt: job.Attempt, Status: results.Completed, Captured: new(false), Usage: results.Usage{CostUSD: new(1.0)}}
	t.Timeline = []results.Phase{{Name: results.PhaseScan}}
	f.outcome(&t, random)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.records = append(f.records, t)
	return t, nil
}

func invalidate(t *results.Trial, fault, reason string) {
	t.Observed.Faults = []results.Fault{{Phase: fault, Cause: results.ChallengeFailed, Detail: reason}}
	score.Decide(t, score.Score{})
}

func fakePlan(challenges, scanners, replicates int) results.Plan {
	plan := results.Plan{Replicates: replicates}
	for i := range challenges {
		plan.Challenges = append(plan.Challenges, results.Challenge{ID: fmt.Sprint("c", i)})
	}
	for i := range scanners {
		plan.Scanners = append(plan.Scanners, results.Scanner{Name: fmt.Sprint("s", i)})
	}
	return plan
}

// sweep returns a sweep that resumes from the executor's records.
func (f *fakeExecutor) sweep(tb testing.TB, plan results.Plan, window int) *Sweep {
	run := &results.Run{Dir: tb.TempDir(), Plan: plan, Attempts: slices.Clone(f.records)}
	results.SortAttempts(run.Attempts)
	return &Sweep{Run: run, Executor: f, Window: window, Retries: 2, Progress: func(Event) {}}
}

// eachSeed runs a property on plans and windows of many shapes.
func eachSeed(t *testing.T, property func(t *testing.T, random *rand.Rand, f *fakeExecutor, plan results.Plan, window int)) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 0))
				plan, slots := fakePlan(1+random.IntN(8), 1+random.IntN(3), 1+random.IntN(5)), 1+random.IntN(5)
				plan.Settings.Seed = seed
				property(t, random, newFakeExecutor(seed, slots), plan, []int{slots, 2 * slots, 1000}[seed%3])
			})
		})
	}
}
