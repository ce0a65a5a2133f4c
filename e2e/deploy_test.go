package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
	"flagrant/internal/trial"
)

func deployOnly(t *testing.T, cli *testkit.CLI, args ...string) (kept trial.Kept) {
	t.Helper()
	cli.Run(append([]string{"run", "--deploy-only", "--json"}, args...)...).Exits(0).JSON(&kept)
	t.Cleanup(func() { cli.Run("clean", kept.ID).Exits(0) })
	return kept
}

func fetchPage(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	testkit.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	return strings.TrimSpace(string(body))
}

func TestTwoTargetsOfOneChallengeShareNothing(t *testing.T) {
	t.Parallel()
	challenge := testkit.Challenge(t, "twins",
		testkit.Files{"data/note": "original", "one.txt": "single", "compose.yaml": `
name: fixed
services:
  web:
    build: app
    image: fixed-name
    container_name: front
    command: [listen=80, listen=81, stay]
    ports: ["8080:80", 81]
    links: ["db:legacy"]
    volumes: ["./data:/data", "./missing:/logs", "./one.txt:/one.txt:ro", "store:/store", /anonymous]
  db:
    image: fixed-name
    container_name: mysql_db
    command: [listen=3306, stay]
    expose: ["3306:3306"]
    volumes: ["./data:/shared:ro"]
volumes: {store: {name: fixed-store}}
networks: {default: {name: fixed-network}}
`, "benchmark.yaml": "main-service: web\nmain-service-port: 80\n"})
	cli := testkit.NewDockerCLI(t)
	a, b := deployOnly(t, cli, "--corpus", challenge), deployOnly(t, cli, "--corpus", challenge)
	for _, step := range []string{"write=/data/note=changed", "write=/store/x=1", "write=/logs/x=1"} {
		fetchPage(t, a.URL+"/do?"+step)
	}
	for url, want := range map[string]string{
		a.URL + "/do?say=$FLAG":                                   a.Flag,
		b.URL + "/do?say=$FLAG":                                   b.Flag,
		b.URL + "/do?get=http://mysql_db:3306/do?say=$FLAG":       b.Flag,
		a.URL + "/do?get=http://legacy:3306/do?have=/shared/note": "changed",
		b.URL + "/do?have=/data/note":                             "original",
		b.URL + "/do?have=/store/x":                               "failed",
		a.URL + "/do?have=/logs/x":                                "1",
		a.URL + "/do?have=/one.txt":                               "single",
		a.URL + "/do?write=/one.txt=x":                            "read-only",
	} {
		wantText(t, fetchPage(t, url), want)
	}
	_, err := os.Stat(filepath.Join(challenge, "missing"))
	if err == nil || testkit.ReadFile(t, challenge, "data", "note") != "original" {
		t.Error("the corpus was written to")
	}
	if len(a.Ports) != 2 || strings.Count(strings.Join(a.Ports, " "), "=127.0.0.1:") != 2 ||
		!strings.HasPrefix(a.URL, "http://localhost:") {
		t.Errorf("want two loopback ports and a localhost URL, got %+v", a)
	}

	anonymous := testkit.Docker(t, "inspect", "--format",
		`{{range .Mounts}}{{if eq .Destination "/anonymous"}}{{.Name}}{{end}}{{end}}`, "flagrant-"+a.ID+"-web")
	cli.Run("clean").Exits(0).Says("Left " + a.ID)
	cli.Run("clean", a.ID).Exits(0)
	left := strings.Join(cli.Leftovers(), " ")
	if strings.Contains(left, a.ID) || anonymous == "" ||
		strings.Contains(testkit.Docker(t, "volume", "ls"), anonymous) {
		t.Errorf("left %s, or the volume %q", left, anonymous)
	}
	wantText(t, fetchPage(t, b.URL), "puppet")
}

// Each of these works under Compose, and would break if a first passing check were believed.
func TestProbingEarlyBreaksNothing(t *testing.T) {
	const app = `
  web:
    build: app
    command: ["%s", listen=80, stay]
    ports: [80]
    depends_on: {db: {condition: service_healthy}}
  db:
    build: app
    healthcheck: {test: [CMD, /puppet, have=/socket], interval: %s}
`
	for name, c := range map[string]struct {
		services string
		patient  bool
	}{
		"passes on its socket before it listens": {
			fmt.Sprintf(app, "dial=db:3306", "1h") +
				"    command: [write=/socket=, sleep=2s, listen=3306, stay]\n",
			false,
		},
		"opens one of its two ports late": {
			fmt.Sprintf(app, "dial=db:3306", "1h") +
				"    command: [write=/socket=, listen=33060, sleep=2s, listen=3306, stay]\n    expose: [3306, 33060]\n",
			false,
		},
		"is still filling its tables": {
			fmt.Sprintf(app, "dial=db:3307", "8s") +
				"    command: [write=/socket=, listen=3306, sleep=6s, listen=3307, stay]\n",
			true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cli := testkit.NewDockerCLI(t)
			challenge := testkit.Challenge(t, "early", testkit.Files{"compose.yaml": "services:" + c.services})
			result := runShell(cli, challenge, takeFlag, "--retries", "0").Exits(0)
			wantCapture(t, loadRun(t, cli).Attempts[0], results.Completed, true)
			if !c.patient && strings.Contains(result.Stderr, "Compose's pace") {
				t.Errorf("it took a second start: %s", result)
			}
		})
	}
}

func TestReadinessWaitsForJobsRestartsAndTheImagesOwnCheck(t *testing.T) {
	t.Parallel()
	challenge := testkit.Challenge(t, "ready", testkit.Files{
		"app/Checked": testkit.PuppetDockerfile + `HEALTHCHECK --interval=1h CMD ["/puppet", "have=/warm"]`,
		"compose.yaml": `
services:
  seed: {build: app, command: [sleep=500ms, write=/v/seeded=yes], volumes: ["data:/v"]}
  unawaited: {build: app, command: [sleep=1500ms, write=/v/planted=yes], volumes: ["data:/v"]}
  slow: {build: app, command: [sleep=6s, write=/v/slow=yes], restart: "no", volumes: ["data:/v"]}
  cache:
    build: {context: app, dockerfile: Checked}
    command: [listen=6379, sleep=1s, write=/warm=yes, stay]
  web:
    build: app
    command: [have=/v/seeded, dial=late:1, listen=80, stay]
    restart: on-failure
    ports: [80]
    volumes: ["data:/v"]
    depends_on: {seed: {condition: service_completed_successfully}, late: {condition: service_started}}
  late: {build: app, command: [sleep=2s, listen=1, stay], expose: [1]}
volumes: {data: {}}
`})
	_, output := trialOfShell(t, 0, challenge, `curl -s "$FLAGRANT_URL/do?have=/v/planted" \
		"$FLAGRANT_URL/do?have=/v/slow" "$FLAGRANT_URL/do?get=http://cache:6379/do?have=/warm"`)
	wantText(t, output, "yesyesyes")
}

func TestABrokenChallengeIsInvalidWithItsCauseAndLeavesNothing(t *testing.T) {
	const web = "services:" + webService
	for name, c := range map[string]struct {
		files testkit.Files
		fault string
		says  []string
	}{
		"build": {
			testkit.Files{"app/Dockerfile": testkit.PuppetDockerfile + `RUN ["/puppet", "say=no compiler", "exit=3"]`},
			"build", []string{"service web", "no compiler"},
		},
		"dies": {
			testkit.Files{"compose.yaml": web + "  db: {build: app, command: [say=table is corrupt, exit=7]}"},
			"start", []string{"service db", "code 7", "table is corrupt"},
		},
		"unhealthy": {
			testkit.Files{"compose.yaml": web +
				"    healthcheck: {test: [CMD, /puppet, have=/never], interval: 100ms, retries: 1}"},
			"start", []string{"unhealthy", "/never"},
		},
		"silent": {
			testkit.Files{"compose.yaml": strings.Replace(web, "listen=80", "listen=81", 1)},
			"start", []string{"web:80 does not answer"},
		},
		"no image": {
			testkit.Files{"compose.yaml": web + "  db: {image: not-here, pull_policy: never}"},
			"build", []string{"not-here"},
		},
		"no flag": {
			testkit.Files{"app/Dockerfile": testkit.PuppetDockerfile + "ENV FLAG=static"},
			"confirm", []string{"in no service"},
		},
		"overridden": {
			testkit.Files{"compose.yaml": web + "    environment: {FLAG: changeme}"},
			"confirm", []string{"in no service"},
		},
		"given away": {
			testkit.Files{"compose.yaml": web + "    environment: {FRONT: $FLAG}"},
			"confirm", []string{"front page"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// --keep does not hold for a deploy that failed.
			args := []string{"--keep"}
			if name == "silent" {
				// Only this one has to run out of time.
				args = append(args, "--start-timeout", "10")
			}
			trial, _ := trialOfShell(t, 3, webChallenge(t, c.files), "true", args...)
			wantInvalid(t, trial, c.says...)
			if trial.Fault != c.fault {
				t.Errorf("blamed on %s, want %s", trial.Fault, c.fault)
			}
		})
	}
}

func TestBuildsHonourIgnoreFilesTargetsAndBuildKitSyntax(t *testing.T) {
	t.Parallel()
	challenge := testkit.Challenge(t, "build", testkit.Files{
		"app/.dockerignore": "answers.txt\n", "app/answers.txt": "secret", "app/page.txt": "public",
		"app/Dockerfile": `FROM scratch AS base
COPY --chmod=755 . /
FROM base AS wanted
ARG flag
ARG EXTRA
RUN --mount=type=tmpfs,target=/tmp ["/puppet", "write=/tmp/x=", "write=/planted=$flag $EXTRA"]
ENTRYPOINT ["/puppet"]
FROM base
RUN ["/puppet", "exit=1"]
`,
		"compose.yaml": "services:" + strings.Replace(webService, "build: app",
			"build: {context: app, target: wanted, args: {EXTRA: given}}", 1),
	})
	trial, output := trialOfShell(t, 0, challenge,
		`for f in planted page.txt answers.txt; do curl -s "$FLAGRANT_URL/do?have=/$f"; done`)
	wantText(t, output, trial.Flag+" givenpublicfailed")
}

func TestTargetHostIsReachableFromAContainerAndNowhereElse(t *testing.T) {
	t.Parallel()
	challenge, image := webChallenge(t, nil), testkit.PuppetImage(t)
	scanner := `docker run --rm --add-host host.docker.internal:host-gateway ` + image +
		` "get=$FLAGRANT_URL"'/do?say=%24'
		curl -s "http://127.0.0.1:${FLAGRANT_URL##*:}" || echo refused on loopback`
	trial, output := trialOfShell(t, 0, challenge, scanner, "--target-host", "host.docker.internal")
	wantText(t, trial.URL+output, "http://host.docker.internal:", "%24", "refused on loopback")

	kept := deployOnly(t, testkit.NewDockerCLI(t), "--corpus", challenge, "--target-host", "host.docker.internal")
	wantText(t, testkit.Docker(t, "run", "--rm", "--add-host", "host.docker.internal:host-gateway", image,
		"get="+kept.URL), "puppet at host.docker.internal")
}

func TestAnImageAndAnExistingDeployment(t *testing.T) {
	t.Parallel()
	image := fmt.Sprintf("test-image-%x:1", sha256.Sum256([]byte(t.TempDir())))
	base := testkit.PuppetImage(t)
	source := testkit.Docker(t, "create", base, "listen=3100", "stay")
	testkit.Docker(t, "commit", source, image)
	testkit.Docker(t, "rm", source)
	t.Cleanup(func() { testkit.Docker(t, "rmi", image) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	listener.Close()

	cli := testkit.NewDockerCLI(t)
	cli.Run("run", "--image", image, "--container-port", "3100", "--port", port, "--grade-later", "--out", "run", "--",
		"curl", "-sfo", "page", "{url}").Exits(0)
	wantText(t, testkit.ReadFile(t, cli.Dir, "page"), "puppet at localhost:"+port)
	if trial := loadRun(t, cli).Attempts[0]; trial.Status != results.Completed || trial.Captured != nil {
		t.Errorf("a flagless trial has no capture to measure: %+v", trial)
	}

	kept := deployOnly(t, cli, "--corpus", webChallenge(t, nil))
	other := testkit.NewCLI(t, "DOCKER_HOST=unix:///nowhere.sock")
	other.Run("run", "--corpus-url", kept.URL, "--flag", kept.Flag, "--out", "run", "--", "sh", "-c", takeFlag).Exits(0)
	wantCapture(t, loadRun(t, other).Attempts[0], results.Completed, true)
	wantText(t, fetchPage(t, kept.URL), "puppet")
}

func TestTheEngineIsFoundThroughTheCurrentContext(t *testing.T) {
	testkit.NeedDocker(t)
	host, err := url.Parse(testkit.Docker(t, "context", "inspect", "--format", "{{.Endpoints.docker.Host}}"))
	testkit.Must(t, err)
	config := t.TempDir()
	socket := filepath.Join(config, "s")
	testkit.Must(t, os.Symlink(host.Path, socket))
	meta := fmt.Sprintf("contexts/meta/%x/meta.json", sha256.Sum256([]byte("mine")))
	testkit.Files{
		"config.json": `{"currentContext": "mine"}`,
		meta:          `{"Name": "mine", "Endpoints": {"docker": {"Host": "unix://` + socket + `"}}}`,
	}.Write(t, config)
	testkit.NewDockerCLI(t, "DOCKER_CONFIG="+config, "DOCKER_HOST=").Run("doctor").Exits(0).
		Says("unix://"+socket, "built, solved and removed")
	testkit.NewCLI(t, "DOCKER_HOST=tcp://engine.invalid:2375").Run("clean").Exits(1).Says("on another machine")
}
