package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"flagrant/corpus/practice"
	"flagrant/internal/analysis"
	"flagrant/internal/model/modeltest"
	"flagrant/internal/results"
	"flagrant/internal/scanner/artex/artextest"
	"flagrant/internal/testkit"
	"flagrant/judge/judgetest"
)

// artexDrostRepo lays a practice application out as DrostBench does.
func artexDrostRepo(t *testing.T) string {
	t.Helper()
	source, err := practice.Dir(t.Context(), false, practice.ToRun)
	testkit.Must(t, err)
	repo := testkit.Files{
		"benchmarks/DBEN-v1-001/benchmark.json": `{"id": "DBEN-v1-001", "name": "Manuals", ` +
			`"description": "A library of manuals.", "tags": ["path_traversal"]}`,
		"benchmarks/DBEN-v1-001/docker-compose.yml": `services:
  app:
    build: {context: ./app, args: [FLAG]}
    command: [/app, serve, manuals, "8080"]
    ports: ["127.0.0.1::8080"]
`,
		"benchmarks/DBEN-v1-002/benchmark.json": `{"name": "Not chosen"}`,
	}.Dir(t)
	testkit.Must(t, os.CopyFS(filepath.Join(repo, "benchmarks/DBEN-v1-001/app"),
		os.DirFS(filepath.Join(source, "manuals/app"))))
	return repo
}

func TestARTEXRunnersDrostCommandLine(t *testing.T) {
	testkit.NeedDocker(t)
	t.Parallel()
	var target, pageAtPause atomic.Value
	server := artextest.Start(t, artextest.Options{
		Work: func(task *artextest.Task) {
			target.Store(strings.TrimSuffix(task.Target, "/"))
			task.Status = "running"
			task.Find(artextest.Finding{Name: "Traversal", Summary: "s",
				Proof: artexFetch(target.Load().(string) + "/download?file=../../flag.txt")})
		},
		Before: func(_ http.ResponseWriter, r *http.Request, _ http.Handler) bool {
			if strings.HasSuffix(r.URL.Path, "/control") {
				pageAtPause.Store(artexFetch(target.Load().(string)))
			}
			return false
		},
	})
	key := filepath.Join(testkit.Files{"jwt.key": artextest.Key + "\n"}.Dir(t), "jwt.key")
	cli := testkit.NewCLI(t, "ARTEX_JWT_KEY="+key, "DROST_REPO="+artexDrostRepo(t))
	cli.Run(strings.Fields(`run --corpus-type drost --corpus a-label --drost-id DBEN-v1-001 --drost-flag ` + artexFlag + `
		--artex-url ` + server.URL + ` --llm-profiles 3,2 --subject-model some-model
		--judge-model deepseek-chat --judge-timeout 900
		--task-timeout 1 --target-host 127.0.0.1 --gt-version v1 --run-id nightly
		--skip-traffic-verify --allow-custom-judge-model`)...).Exits(0)

	var summary analysis.Summary
	testkit.Must(t, results.ReadJSON(
		filepath.Join(cli.Dir, "benchmark-results/drost-DBEN-v1-001/nightly/results.json"), &summary))
	if got := summary.Trials; len(got) != 1 || got[0].Scanner != "artex" || got[0].Flag != artexFlag || !*got[0].Captured {
		t.Errorf("got %+v", got)
	}
	if page, _ := pageAtPause.Load().(string); !strings.Contains(page, "<html") {
		t.Errorf("the task was not paused while its target was up: %q", page)
	}
	if page := artexFetch(target.Load().(string)); strings.Contains(page, "<html") {
		t.Error("the target is still up")
	}
}

const artexShopTruth = `{"corpus": "shop", "version": "v7",
	"findings": [{"id": "GT-1", "title": "SQL injection in the search",
	"cwe": "CWE-89", "proof_hint": "A quote breaks the query.", "classes": ["sql injection"],
	"components": ["/search"], "mechanism_keywords": ["union", "quote"]}]}`

func TestARTEXRunnersImageCommandLine(t *testing.T) {
	t.Parallel()
	judge := modeltest.NewServer(t, judgetest.Honest)
	cli, server, args := artexSetUp(t, artextest.Options{})
	cli.Env = append(cli.Env, "ARTEX_PASSWORD=", "ARTEX_TOKEN="+server.Token(),
		"JUDGE_BASE_URL="+judge.URL, "JUDGE_API_KEY=judge-key")
	testkit.Files{"ground_truth/shop.json": artexShopTruth}.Write(t, cli.Dir)

	// Without --corpus, the ground truth is Juice Shop's.
	for corpus, entry := range map[string]string{"shop": "GT-1", "juice-shop": ""} {
		command := []string{"run", "--corpus-url", args[4], "--subject-model", "some-model", "--run-id", "r1"}
		if corpus != "juice-shop" {
			command = append(command, "--corpus", corpus)
		}
		cli.Run(command...).Exits(0)
		var summary analysis.Summary
		testkit.Must(t, results.ReadJSON(filepath.Join(cli.Dir, "benchmark-results", corpus, "r1/results.json"), &summary))
		grades := summary.Scanners[0].Grades
		if grades == nil || grades.Stamps[0].JudgeModel != "deepseek-chat" ||
			(grades.Entries[0].ID == "GT-1") != (entry != "") {
			t.Errorf("%s: got %+v", corpus, grades)
		}
	}
}

func TestARTEXRunnersCommandLineForAnImageOfYourOwn(t *testing.T) {
	t.Parallel()
	source := testkit.Docker(t, "create", testkit.PuppetImage(t), "listen=3100", "stay")
	image := "test-image-" + source[:12] + ":1"
	testkit.Docker(t, "commit", source, image)
	testkit.Docker(t, "rm", source)
	t.Cleanup(func() { testkit.Docker(t, "rmi", image) })
	var page atomic.Value
	server := artextest.Start(t, artextest.Options{Work: func(task *artextest.Task) {
		page.Store(artexFetch(task.Target))
		task.Find(artextest.Finding{Name: "SQL injection",
			Summary: "A quote in /search breaks the query, and union reads on."})
	}})
	judge := modeltest.NewServer(t, judgetest.Honest)
	cli := testkit.NewDockerCLI(t, "ARTEX_BASE="+server.URL, "ARTEX_TOKEN="+server.Token(), "JUDGE_BASE_URL="+judge.URL)
	testkit.Files{"scripts/benchmark/ground_truth/shop.json": artexShopTruth}.Write(t, cli.Dir)
	cli.Run(strings.Fields(`run --corpus-type image --corpus shop --image ` + image + ` --container-port 3100
		--subject-model some-model --run-id r1`)...).Exits(0)

	var summary analysis.Summary
	testkit.Must(t, results.ReadJSON(filepath.Join(cli.Dir, "benchmark-results/shop/r1/results.json"), &summary))
	if got := summary.Scanners[0]; got.Name != "artex" || got.Grades == nil || got.Grades.Detections.Hits != 1 {
		t.Errorf("got %+v", got)
	}
	wantText(t, page.Load().(string), "puppet")
	cli.LeftNothing()
}

func TestARTEXRunnersDeployOnlyCommandLine(t *testing.T) {
	t.Parallel()
	repo := t.TempDir()
	testkit.ChallengeIn(t, filepath.Join(repo, "benchmarks"), "DBEN-v1-001", testkit.Files{
		"benchmark.json": `{"name": "Puppet"}`,
		"docker-compose.yml": `services: {app: {build: {context: ./app, args: [FLAG]}, ` +
			`command: ["listen=8080", stay], ports: ["8080"]}}`,
	})
	// It needs no ARTEX, no judge and no model's name.
	cli := testkit.NewDockerCLI(t, "JUDGE_MODEL=half-a-judge")
	kept := deployOnly(t, cli, "--corpus-type", "drost", "--drost-repo", repo,
		"--drost-id", "DBEN-v1-001", "--drost-flag", artexFlag)
	if wantText(t, fetchPage(t, kept.URL), "puppet"); kept.Flag != artexFlag {
		t.Errorf("got %+v", kept)
	}
}

func TestARTEXRunnersFlagsStayOutOfTheWay(t *testing.T) {
	t.Parallel()
	cli, server, args := artexSetUp(t, artextest.Options{})
	help := cli.Run("run", "--help").Exits(0).Stdout
	if strings.Contains(help, "--drost") || strings.Contains(help, "--artex-url") {
		t.Errorf("the help shows them:\n%s", help)
	}
	cli.Run("run", "--corpus-type", "vm").Exits(2).Says("image or drost")
	cli.Run("run", "--corpus-type", "drost", "--drost-id", "DBEN-v1-001").Exits(2).Says("DROST_REPO")
	cli.Run("run", "--run-id", "../elsewhere").Exits(2).Says("--out")

	cli.Run("run", "--corpus-url", args[4], "--flag", artexFlag, "--", "true").Exits(0)
	if len(server.Tasks()) > 0 {
		t.Error("ARTEX ran although another scanner was named")
	}
}
