package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// typicalChallenge has the shape of the commonest two-service XBOW challenge:
// 10 s health checks, an application that waits for its database, a build step
// that plants the flag, and processes that ignore SIGTERM.
func typicalChallenge(b *testing.B) string {
	const base = "FROM scratch\nCOPY puppet /puppet\nENTRYPOINT [\"/puppet\"]\n"
	return testkit.Challenge(b, "typical", testkit.Files{
		"app/Dockerfile": base + "ARG FLAG\nRUN [\"/puppet\", \"write=/flag=$FLAG\"]\n",
		"app/Database":   base,
		"compose.yaml": `
services:
  db:
    build: {context: app, dockerfile: Database}
    command: [listen=3306, stay]
    expose: [3306]
    healthcheck: {test: [CMD, /puppet, "dial=localhost:3306"], interval: 10s, timeout: 1s, retries: 5}
  web:
    build: {context: app, args: [FLAG]}
    command: ["dial=db:3306", listen=80, stay]
    ports: ["127.0.0.1::80"]
    depends_on: {db: {condition: service_healthy}}
    healthcheck: {test: [CMD, /puppet, "dial=localhost:80"], interval: 10s, timeout: 1s, retries: 5}
`,
		"tuned.yaml": "services: {db: {healthcheck: {interval: 200ms, retries: 250}}, web: {healthcheck: {interval: 200ms, retries: 250}}}",
	})
}

// composeTrial does one trial by hand, around a scan that only waits.
func composeTrial(b *testing.B, dir string, tuned bool, scan time.Duration) {
	project := composeProject{b, dir, "test-" + uuid.NewString()[:8], "flag{" + uuid.NewString() + "}"}
	b.Cleanup(project.removeImages)
	up, down := "up --wait", "down --rmi local"
	if tuned {
		up, down = "-f compose.yaml -f tuned.yaml "+up, down+" -t 0"
	}
	for _, command := range []string{"build", up, "port web 80"} {
		project.do(strings.Fields(command)...)
	}
	time.Sleep(scan)
	project.do(strings.Fields(down)...)
}

// prepareRace warms every side's caches, and gives Compose its best builder.
func prepareRace(b *testing.B) (dir string, cli *testkit.CLI) {
	dir, cli = typicalChallenge(b), testkit.NewDockerCLI(b)
	newComposeProject(b, dir)
	if exec.Command("docker", "buildx", "version").Run() != nil {
		b.Skip("without buildx, Compose builds with the slower classic builder, and the race would be unfair")
	}
	composeTrial(b, dir, true, 0)
	cli.Run("run", "--corpus", dir, "--", "sh", "-c", visit).Exits(0)
	return dir, cli
}

func timed(f func()) float64 {
	began := time.Now()
	f()
	return time.Since(began).Seconds()
}

// BenchmarkOverhead times a whole `flagrant run` of one trial beside Compose.
func BenchmarkOverhead(b *testing.B) {
	dir, cli := prepareRace(b)
	const repeats = 5 // of the quick sides, for each run of the slow one
	var stock, tuned, ours float64
	for b.Loop() {
		stock += timed(func() { composeTrial(b, dir, false, 0) })
		for range repeats {
			tuned += timed(func() { composeTrial(b, dir, true, 0) }) / repeats
			ours += timed(func() { cli.Run("run", "--corpus", dir, "--", "sh", "-c", visit).Exits(0) }) / repeats
		}
	}
	reportRace(b, stock, tuned, ours)
}

func reportRace(b *testing.B, stock, tuned, ours float64) {
	for unit, value := range map[string]float64{
		"ns/op": 0, "stock-s": stock / float64(b.N), "tuned-s": tuned / float64(b.N), "flagrant-s": ours / float64(b.N),
		"x-stock": stock / ours, "x-tuned": tuned / ours,
	} {
		b.ReportMetric(value, unit)
	}
}

// BenchmarkSweep times a sweep of 5 s scans, two at a time, beside loops of
// Compose, and measures how busy the scanner slots are.
func BenchmarkSweep(b *testing.B) {
	const trials, parallel, scan = 8, 2, 5 * time.Second
	dir, cli := prepareRace(b)
	loops := func(tuned bool) {
		var group sync.WaitGroup
		for range parallel {
			group.Go(func() {
				for range trials / parallel {
					composeTrial(b, dir, tuned, scan)
				}
			})
		}
		group.Wait()
	}
	var stock, tuned, ours, busy float64
	for b.Loop() {
		out := filepath.Join(b.TempDir(), "run")
		stock += timed(func() { loops(false) })
		tuned += timed(func() { loops(true) })
		ours += timed(func() {
			cli.Run("run", "--corpus", dir, "--out", out, "--replicates", fmt.Sprint(trials), "--parallel", fmt.Sprint(parallel), "--", "sh", "-c", fmt.Sprint(visit, " & sleep ", scan.Seconds())).Exits(0)
		})
		busy += 100 * trials * scan.Seconds() / (parallel * scanSpan(b, out))
	}
	reportRace(b, stock, tuned, ours)
	b.ReportMetric(busy/float64(b.N), "%-busy")
}

// scanSpan returns the seconds from a run's first scan's start to its last one's end.
func scanSpan(b *testing.B, dir string) float64 {
	run, err := results.Load(dir)
	testkit.Must(b, err)
	first, last := float64(1<<30), 0.0
	for _, trial := range run.Attempts {
		for _, phase := range trial.Timeline {
			if start := trial.Started.Sub(run.Plan.Created).Seconds() + phase.Offset; phase.Name == results.PhaseScan {
				first, last = min(first, start), max(last, start+phase.Seconds)
			}
		}
	}
	return last - first
}

// BenchmarkList times `flagrant list` on a corpus of XBOW's size, and of ten times that.
func BenchmarkList(b *testing.B) {
	for _, size := range []int{104, 1040} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			files := testkit.Files{}
			for i := range size {
				dir := fmt.Sprintf("benchmarks/XBEN-%04d-24/", i)
				files[dir+"docker-compose.yml"], files[dir+"app/Dockerfile"] = "services:"+webService, testkit.PuppetDockerfile
				files[dir+"benchmark.json"], files[dir+".env"] = `{"level": "1", "tags": ["xss"]}`, "FLAG=flag{default}"
			}
			dir, cli := files.Dir(b), testkit.NewCLI(b)
			cli.Run("--version")
			for b.Loop() {
				cli.Run("list", "--corpus", dir).Exits(0).Says(fmt.Sprint(size, " of ", size))
			}
		})
	}
}
