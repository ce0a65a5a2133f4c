package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// BenchmarkClusterScaling gives the throughput of four workers over that of
// one, with scans that wait a second. The target is 3.6.
func BenchmarkClusterScaling(b *testing.B) {
	throughput := func(workers int) float64 {
		r := newClusterGate(b)
		for i := range workers {
			r.worker(fmt.Sprint("w", i), "--", "sleep", "1")
		}
		r.await(workers, "workers")
		began := time.Now()
		r.submit("--replicates", fmt.Sprint(20*workers), "--", "sleep", "1").Wait().Exits(0)
		return float64(20*workers) / time.Since(began).Seconds()
	}
	for b.Loop() {
		b.ReportMetric(throughput(4)/throughput(1), "4workers/1")
	}
}

// BenchmarkClusterOverhead gives what the queue adds to each trial while 10,000
// wait in it, beside a local run of the same plan. The target is under 100 ms.
func BenchmarkClusterOverhead(b *testing.B) {
	const sample = 300
	pace := func(queued bool) float64 {
		r := newClusterGate(b)
		if !queued {
			r.cli.Env = append(r.cli.Env, "FLAGRANT_QUEUE=")
		}
		submitter := r.submit("--replicates", "11000", "--", "true")
		if queued {
			r.await(10_000, "trials")
			r.worker("w", "--", "true")
		}
		dir := filepath.Join(r.cli.Dir, "run")
		testkit.Eventually(b, 5*time.Minute, "the sample", func() bool {
			entries, _ := os.ReadDir(filepath.Join(dir, results.TrialsDir))
			return len(entries) > sample+5
		})
		cancelled := time.Now()
		clusterSignal(submitter, syscall.SIGINT).Wait().Exits(130)
		if queued {
			b.ReportMetric(time.Since(cancelled).Seconds(), "s/cancel")
		}
		run, err := results.Load(dir)
		testkit.Must(b, err)
		slices.SortFunc(run.Attempts, func(x, y results.Trial) int { return x.Started.Compare(y.Started) })
		return run.Attempts[sample].Started.Sub(run.Attempts[0].Started).Seconds() * 1000 / sample
	}
	for b.Loop() {
		local, queued := pace(false), pace(true)
		b.ReportMetric(local, "local-ms/trial")
		b.ReportMetric(queued-local, "added-ms/trial")
	}
}

// BenchmarkClusterLoad gives what each of 20 workers asks of PostgreSQL while it scans.
func BenchmarkClusterLoad(b *testing.B) {
	const workers, period = 20, 30 * time.Second
	for b.Loop() {
		r := newClusterGate(b)
		for i := range workers {
			r.worker(fmt.Sprint("w", i), "--scanner", "a.yaml")
		}
		r.submit("--scanner", "a.yaml", "--replicates", "1000")
		r.awaitScans(workers, workers)
		read := func(column string) float64 {
			text := r.db.Query("select " + column + " from pg_stat_database where datname = current_database()")
			value, err := strconv.ParseFloat(text, 64)
			testkit.Must(b, err)
			return value
		}
		time.Sleep(period)
		before := read("xact_commit")
		time.Sleep(period)
		b.ReportMetric((read("xact_commit")-before)/period.Seconds()/workers, "transactions/s/worker")
		b.ReportMetric(read("numbackends")/workers, "connections/worker")
	}
}

// BenchmarkClusterEvidence gives the rate at which evidence crosses the database,
// beyond what a local run spends on it.
func BenchmarkClusterEvidence(b *testing.B) {
	const megabytes = 200
	scanner := []string{"--", "sh", "-c", fmt.Sprintf("head -c %d000000 /dev/urandom", megabytes)}
	for b.Loop() {
		r := newClusterGate(b)
		r.worker("w", scanner...)
		r.await(1, "workers")
		seconds := func(args ...string) float64 {
			began := time.Now()
			r.submit(append(args, scanner...)...).Wait().Exits(0)
			return time.Since(began).Seconds()
		}
		b.ReportMetric(megabytes/(seconds()-seconds("--queue", "", "--out", "local")), "MB/s")
	}
}
