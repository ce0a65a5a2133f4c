package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
	"flagrant/internal/testkit/postgres"
)

// A clusterRig is a queue, and the arguments that its runs and workers share.
type clusterRig struct {
	tb     testing.TB
	cli    *testkit.CLI
	db     *postgres.Server
	shared []string

	// begun and active count the scans of a rig's own target, each of which lasts until it gets a pass.
	begun, active atomic.Int32
	passes        chan struct{}
}

func newClusterRig(tb testing.TB, cli *testkit.CLI, shared ...string) *clusterRig {
	r := &clusterRig{tb: tb, cli: cli, db: postgres.Start(tb), shared: shared}
	cli.Env = append(cli.Env, "FLAGRANT_QUEUE="+r.db.URL)
	return r
}

// newClusterGate returns a rig that needs no engine, with the scanners a.yaml and b.yaml, which cost a dollar a scan.
func newClusterGate(tb testing.TB) *clusterRig {
	testkit.NeedProgram(tb, "curl")
	r := newClusterRig(tb, testkit.NewCLI(tb))
	r.passes = make(chan struct{}, 1000)
	target := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/scan" {
			r.begun.Add(1)
			r.active.Add(1)
			defer r.active.Add(-1)
			select {
			case <-r.passes:
			case <-request.Context().Done():
			}
		}
	}))
	tb.Cleanup(target.Close)
	const scanner = "command: [sh, scan.sh, \"{url}\", \"{out}\"]\n"
	const script = `curl -s "$1/scan"; echo '{"cost_usd": 1}' > "$2/usage.json"`
	testkit.Files{"a.yaml": scanner, "b.yaml": scanner, "scan.sh": script}.Write(tb, r.cli.Dir)
	r.shared = []string{"--corpus-url", target.URL}
	return r
}

// pass lets so many scans end.
func (r *clusterRig) pass(scans int) {
	for range scans {
		r.passes <- struct{}{}
	}
}

func (r *clusterRig) awaitScans(begun, active int32) {
	r.tb.Helper()
	testkit.Eventually(r.tb, 2*time.Minute, fmt.Sprintf("%d scans begun and %d active", begun, active), func() bool {
		return r.begun.Load() == begun && r.active.Load() == active
	})
}

// await waits until a table has so many rows that meet a condition.
func (r *clusterRig) await(rows int, tableAndCondition string) {
	r.tb.Helper()
	testkit.Eventually(r.tb, 2*time.Minute, fmt.Sprint(rows, " of ", tableAndCondition), func() bool {
		time.Sleep(100 * time.Millisecond)
		return r.db.Query("select count(*) from flagrant."+tableAndCondition) == strconv.Itoa(rows)
	})
}

// ageLeases makes the leases that meet a condition an hour older, so that no test waits for one to lapse.
func (r *clusterRig) ageLeases(condition string) {
	r.tb.Helper()
	if r.db.Query("update flagrant.trials set seen = seen - interval '1 hour' where "+condition) == "" {
		r.tb.Fatalf("the leases where %s could not be aged", condition)
	}
}

// awaitNoJobs waits until River holds no job. One that a worker has just fetched is deleted by that worker.
func (r *clusterRig) awaitNoJobs() {
	r.tb.Helper()
	pool, err := pgxpool.New(r.tb.Context(), r.db.URL)
	testkit.Must(r.tb, err)
	defer pool.Close()
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{Schema: "flagrant"})
	testkit.Must(r.tb, err)
	testkit.Eventually(r.tb, time.Minute, "River's jobs to be deleted", func() bool {
		list, err := client.JobList(r.tb.Context(), river.NewJobListParams())
		testkit.Must(r.tb, err)
		return len(list.Jobs) == 0
	})
}

func (r *clusterRig) worker(name string, args ...string) *testkit.Process {
	p := r.cli.Start(slices.Concat([]string{"worker", "--name", name}, r.shared, args)...)
	r.tb.Cleanup(func() {
		if p.Cmd.ProcessState == nil {
			clusterSignal(p, syscall.SIGCONT)
			if result := clusterSignal(p, syscall.SIGINT).Wait(); r.tb.Failed() {
				r.tb.Log(result)
			}
		}
	})
	return p
}

// submit starts a run into the folder "run".
func (r *clusterRig) submit(args ...string) *testkit.Process {
	p := r.cli.Start(slices.Concat([]string{"run", "--out", "run", "--grade-later"}, r.shared, args)...)
	// A run that hangs is interrupted shortly before go test's own timeout, so that its output is shown.
	if t, ok := r.tb.(*testing.T); ok {
		if deadline, ok := t.Deadline(); ok {
			watchdog := time.AfterFunc(time.Until(deadline)*9/10, func() { clusterSignal(p, syscall.SIGINT) })
			t.Cleanup(func() { watchdog.Stop() })
		}
	}
	return p
}

func clusterSignal(p *testkit.Process, signal syscall.Signal) *testkit.Process {
	_ = p.Cmd.Process.Signal(signal)
	return p
}

// finished checks that the run has so many attempts, verifies if it is whole, and has left the database.
func (r *clusterRig) finished(attempts int) *results.Run {
	r.tb.Helper()
	run, err := results.Load(filepath.Join(r.cli.Dir, "run"))
	testkit.Must(r.tb, err)
	if len(run.Attempts) != attempts {
		r.tb.Fatalf("the run has %d attempts, want %d: %+v", len(run.Attempts), attempts, run.Attempts)
	}
	if run.Stop == nil {
		r.cli.Run("verify", "run").Exits(0)
	}
	for _, table := range []string{"runs", "trials", "pieces"} {
		if rows := r.db.Query("select count(*) from flagrant." + table); rows != "0" {
			r.tb.Fatalf("%q rows are left in %s", rows, table)
		}
	}
	r.awaitNoJobs()
	return run
}

// clusterWorkers counts a run's attempts by where they ran.
func clusterWorkers(run *results.Run) map[string]int {
	counts := map[string]int{}
	for _, t := range run.Attempts {
		counts[t.Worker]++
	}
	return counts
}
