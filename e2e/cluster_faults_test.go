package e2e

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"flagrant/internal/cluster"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func TestClusterWithAKilledWorkerScoresAsALocalRun(t *testing.T) {
	t.Parallel()
	r := newClusterRig(t, testkit.NewDockerCLI(t),
		"--corpus", "practice", "--scanner", "crawler", "--scanner", "reference", "--no-confirm")
	doomed := r.worker("doomed")
	r.worker("second")
	r.worker("third")
	r.await(3, "workers")
	env := r.cli.Env
	r.cli.Env = append(slices.Clone(env), "DOCKER_HOST=unix://"+filepath.Join(r.cli.Dir, "no-engine"))
	submitter := r.submit("--json")
	r.cli.Env = env
	testkit.Eventually(t, 3*time.Minute, "the doomed worker to deploy, well into the run", func() bool {
		return r.db.Query(`select count(*) <= 10 and bool_or(worker = 'doomed' and phase in ('build', 'start'))
			from flagrant.trials`) == "t"
	})
	clusterSignal(doomed, syscall.SIGKILL).Wait()
	r.ageLeases("worker = 'doomed'")

	var local, remote struct {
		Scanners []struct {
			Name    string
			Capture map[string]any
		}
		Comparisons []struct{ Gap, Low, High, P, Verdict any }
		Trials      []struct {
			results.Key
			Status   string
			Captured *bool
		}
	}
	alone := []string{"run", "--queue", "", "--out", "local", "--grade-later", "--parallel", "2", "--json"}
	r.cli.Run(append(alone, r.shared...)...).Exits(0).JSON(&local)
	submitter.Wait().Exits(0).JSON(&remote)
	if !reflect.DeepEqual(local, remote) || len(local.Trials) != 16 || len(local.Comparisons) != 1 {
		t.Fatalf("alone: %+v\nin the cluster: %+v", local, remote)
	}
	if where := clusterWorkers(r.finished(16)); where["second"] == 0 || where["third"] == 0 || where[""] > 0 {
		t.Fatalf("trials ran on %v", where)
	}
}

func TestClusterCountsOnceWhenALostWorkerComesBack(t *testing.T) {
	t.Parallel()
	r := newClusterGate(t)
	frozen := r.worker("frozen", "--scanner", "a.yaml", "--parallel", "2")
	submitter := r.submit("--scanner", "a.yaml", "--replicates", "3", "--task-timeout", "24h")
	r.awaitScans(2, 2)
	r.worker("steady", "--scanner", "a.yaml", "--parallel", "3")
	r.awaitScans(3, 3)
	// Freeze the worker just after it has renewed its leases, so that no renewal undoes their ageing.
	r.ageLeases("worker = 'frozen'")
	r.await(3, "trials where seen > now() - interval '30 minutes'")
	clusterSignal(frozen, syscall.SIGSTOP)
	r.ageLeases("worker = 'frozen'")
	// The other processes are too young to reclaim trials, so the test does it for them.
	queue, err := cluster.Open(t.Context(), r.db.URL)
	testkit.Must(t, err)
	defer queue.Close()
	testkit.Must(t, queue.Reclaim(t.Context()))
	// Only the frozen worker's two start again.
	r.awaitScans(5, 5)
	clusterSignal(frozen, syscall.SIGCONT)
	r.awaitScans(5, 3)
	r.pass(3)
	submitter.Wait().Exits(0)
	if where := clusterWorkers(r.finished(3)); where["steady"] != 3 || r.begun.Load() != 5 {
		t.Fatalf("%d scans, counted on %v", r.begun.Load(), where)
	}
	clusterSignal(frozen, syscall.SIGTERM).Wait().Exits(0).Says("given to another worker")
}

func TestClusterOutlivesItsSubmitterAndDatabase(t *testing.T) {
	t.Parallel()
	r := newClusterGate(t)
	r.worker("w", "--scanner", "a.yaml", "--parallel", "2")
	args := []string{"--scanner", "a.yaml", "--replicates", "8"}
	submitter := r.submit(args...)
	r.awaitScans(2, 2)
	r.await(8, "trials")
	clusterSignal(submitter, syscall.SIGKILL).Wait()
	r.pass(2)
	r.await(2, "trials where record is not null")
	r.awaitScans(4, 2)

	submitter = r.submit(args...)
	r.await(6, "trials")
	r.db.Crash()
	r.pass(1)
	r.awaitScans(4, 1)
	r.db.Restart()
	r.awaitScans(5, 2)
	r.await(2, "trials where seen > pg_postmaster_start_time()")
	r.pass(5)
	submitter.Wait().Exits(0).Says("the queue answers again")
	r.finished(8)
	if r.begun.Load() != 8 {
		t.Fatalf("8 trials took %d scans", r.begun.Load())
	}
}

func TestClusterWorkersDrainOrHandBack(t *testing.T) {
	t.Parallel()
	r := newClusterGate(t)
	draining := r.worker("draining", "--scanner", "a.yaml")
	submitter := r.submit("--scanner", "a.yaml", "--replicates", "3")
	r.awaitScans(1, 1)
	r.await(1, "workers")
	clusterSignal(draining, syscall.SIGTERM)
	r.await(0, "workers")
	r.pass(1)
	draining.Wait().Exits(0)

	hasty := r.worker("hasty", "--scanner", "a.yaml")
	r.awaitScans(2, 1)
	clusterSignal(hasty, syscall.SIGINT).Wait().Exits(130).Says("handed back")
	r.awaitScans(2, 0)
	r.pass(2)
	r.worker("last", "--scanner", "a.yaml")
	submitter.Wait().Exits(0)
	if where := clusterWorkers(r.finished(3)); where["draining"] != 1 || where["last"] != 2 {
		t.Fatalf("trials ran on %v", where)
	}
}

func TestClusterCancellingStopsTheWorkersTrials(t *testing.T) {
	t.Parallel()
	r := newClusterGate(t)
	r.worker("w", "--scanner", "a.yaml", "--parallel", "2")
	submitter := r.submit("--scanner", "a.yaml", "--replicates", "50")
	r.pass(1)
	r.awaitScans(3, 2)
	r.await(49, "trials")
	clusterSignal(submitter, syscall.SIGINT).Wait().Exits(130).Says("To resume")
	r.awaitScans(3, 0)
	r.finished(1)
}

func TestClusterWorkerThatLosesItsEngineOrDiskLeaves(t *testing.T) {
	t.Parallel()
	r := newClusterRig(t, testkit.NewDockerCLI(t),
		"--corpus", "practice", "--challenge", "ledger", "--scanner", "reference")
	env, cache := r.cli.Env, t.TempDir()
	address, cut := clusterEngineRelay(t)
	r.cli.Env = append(slices.Clone(env), "DOCKER_HOST="+address)
	noEngine := r.worker("no-engine")
	r.cli.Env = append(slices.Clone(env), "FLAGRANT_CACHE="+cache)
	noDisk := r.worker("no-disk")
	r.cli.Env = env
	r.await(2, "workers")
	cut()
	testkit.Must(t, os.RemoveAll(filepath.Join(cache, "processes")))

	submitter := r.submit()
	noEngine.Wait().Exits(1).Says("the Docker engine no longer answers", "handed back")
	noDisk.Wait().Exits(1).Says("the worker stopped", "handed back")
	r.worker("sound")
	submitter.Wait().Exits(0).Says("captured")
	r.finished(1)
}

// clusterEngineRelay returns a second address for the engine, and a function that cuts it off.
func clusterEngineRelay(t *testing.T) (address string, cut func()) {
	host := testkit.Docker(t, "context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
	network, engine, _ := strings.Cut(host, "://")
	// A socket's path has to be shorter than t.TempDir's.
	dir, err := os.MkdirTemp("", "relay")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := net.Listen("unix", filepath.Join(dir, "engine"))
	testkit.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(ctx, func() { near.Close() })
			if far, err := net.Dial(network, engine); err == nil {
				go func() { _, _ = io.Copy(far, near); far.Close() }()
				go func() { _, _ = io.Copy(near, far); near.Close() }()
			}
		}
	}()
	return "unix://" + listener.Addr().String(), cancel
}
