package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"

	"flagrant/internal/testkit"
)

// A composeProject is a challenge under real Docker Compose.
type composeProject struct {
	tb              testing.TB
	dir, name, flag string
}

func newComposeProject(tb testing.TB, dir string) composeProject {
	tb.Helper()
	if exec.Command("docker", "compose", "version").Run() != nil {
		testkit.Missing(tb, "`docker compose` is not installed; .ci/run shows how to build it")
	}
	return composeProject{tb, dir, "test-" + uuid.NewString()[:8], "flag{" + uuid.NewString() + "}"}
}

func (p composeProject) do(args ...string) {
	p.tb.Helper()
	var stderr strings.Builder
	cmd := exec.Command("docker", append([]string{"compose", "-p", p.name}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, append(os.Environ(), "FLAG="+p.flag), &stderr
	if err := cmd.Run(); err != nil {
		p.tb.Errorf("docker compose %q: %v\n%s", args, err, &stderr)
	}
}

// removeImages removes those that `down --rmi local` leaves when there is no buildx.
func (p composeProject) removeImages() {
	for _, image := range strings.Fields(testkit.Docker(p.tb, "images", "--format", "{{.Repository}}", p.name+"-*")) {
		testkit.Docker(p.tb, "rmi", image)
	}
}

type mountView struct {
	Type, Destination string
	RW                bool
}

// containerView is what can make a difference to a program in a container.
type containerView struct {
	Config struct {
		Cmd, Entrypoint, Env                     []string
		User, WorkingDir, Domainname, StopSignal string
		Tty, OpenStdin                           bool
		StopTimeout                              *int
		ExposedPorts                             map[string]struct{}
		Healthcheck                              *struct {
			Test                                    []string
			Interval, Timeout, StartPeriod, Retries int64
		}
		Labels struct{ Team string }
	}
	HostConfig struct {
		CapAdd, CapDrop, SecurityOpt, GroupAdd, ExtraHosts, DNSSearch       []string
		Privileged, ReadonlyRootfs                                          bool
		Init                                                                *bool
		PidsLimit                                                           *int64
		Memory, MemoryReservation, MemorySwap, NanoCpus, CPUShares, ShmSize int64
		Sysctls, Tmpfs                                                      map[string]string
		PortBindings                                                        map[string][]struct{}
		Ulimits                                                             []struct {
			Name       string
			Soft, Hard int64
		}
		RestartPolicy struct {
			Name              string
			MaximumRetryCount int
		}
	}
	Mounts          []mountView
	NetworkSettings struct {
		Networks map[string]struct{ Aliases []string }
	}
	ID string
}

// viewContainer leaves out the names that Compose and Flagrant make up.
func viewContainer(t *testing.T, name, prefix string) (view containerView) {
	testkit.Must(t, json.Unmarshal([]byte(testkit.Docker(t, "inspect", "--format", "{{json .}}", name)), &view))
	networks := view.NetworkSettings.Networks
	view.NetworkSettings.Networks = map[string]struct{ Aliases []string }{}
	for network, endpoint := range networks {
		endpoint.Aliases = slices.DeleteFunc(endpoint.Aliases, func(alias string) bool {
			return strings.HasPrefix(alias, prefix) || strings.HasPrefix(view.ID, alias) && len(alias) == 12
		})
		view.NetworkSettings.Networks[network[len(prefix)+1:]] = endpoint
	}
	slices.SortFunc(view.Mounts, func(a, b mountView) int { return strings.Compare(a.Destination, b.Destination) })
	view.ID = ""
	view.HostConfig.RestartPolicy.Name = strings.TrimSuffix(view.HostConfig.RestartPolicy.Name, "no")
	return view
}

func TestContainersAreEquivalentToComposes(t *testing.T) {
	t.Parallel()
	dir := testkit.Challenge(t, "same", testkit.Files{
		".env": "GREETING=from dotenv\n", "web.env": "A=file\nB='quoted $x'\nC=${GREETING}\n", "conf/x": "",
		"base.yaml":             "services: {base: {user: '1000:1000', labels: {team: red}}}",
		"compose.override.yaml": "services: {web: {environment: {LATER: override}}}",
		"compose.yaml": fmt.Sprintf(`
services:
  web:
    extends: {file: base.yaml, service: base}
    build: {context: app, args: [FLAG]}
    entrypoint: /puppet say=hello
    command: listen=8000 "say=two words" stay
    working_dir: /srv
    domainname: example.test
    env_file: web.env
    environment: [A=wins, EMPTY=, "G=${GREETING}", "D=${NOT_SET:-fallback}", "DOLLAR=$$5"]
    ports: ["127.0.0.1::8000", "127.0.0.1::53/udp"]
    expose: [9000-9001]
    networks: {front: {aliases: [www]}, back: {}}
    volumes: ["data:/data", "./conf:/conf:ro", /cache, {type: tmpfs, target: /scratch}]
    tmpfs: ["/run:size=1m"]
    healthcheck: {test: [CMD, /puppet, "dial=localhost:8000"], interval: 200ms, timeout: 5s,
      retries: 50, start_period: 1s}
    depends_on: {db: {condition: service_started}}
    restart: on-failure:3
    read_only: true
    init: true
    cap_drop: [NET_RAW]
    security_opt: [no-new-privileges]
    group_add: ["44"]
    extra_hosts: ["old.test=127.0.0.2"]
    dns_search: [example.test]
    sysctls: {net.core.somaxconn: 99}
    ulimits: {nofile: {soft: 1000, hard: 2000}}
    shm_size: 8m
    stop_signal: SIGINT
    stop_grace_period: 3s
    mem_limit: 200m
    cpus: 0.5
    cpu_shares: 512
    pids_limit: 99
  db:
    image: %s
    platform: linux
    command: [listen=5432, stay]
    tty: true
    stdin_open: true
    networks: [back]
    healthcheck: {disable: true}
    deploy:
      resources: {limits: {cpus: "0.25", memory: 100M}, reservations: {memory: 20M}}
      restart_policy: {condition: any}
  unused: {image: none, profiles: [debug]}
networks: {front: {}, back: {internal: true}}
volumes: {data: {}}
`, testkit.PuppetImage(t))})
	project := newComposeProject(t, dir)
	t.Cleanup(func() {
		project.do("down", "-v", "-t", "0")
		project.removeImages()
	})
	project.do("up", "--build", "--wait")
	kept := deployOnly(t, testkit.NewDockerCLI(t), "--corpus", dir, "--flag", project.flag)
	for _, service := range []string{"web", "db"} {
		theirs := viewContainer(t, project.name+"-"+service+"-1", project.name)
		ours := viewContainer(t, "flagrant-"+kept.ID+"-"+service, "flagrant-"+kept.ID)
		// The order of most lists means nothing.
		diff := cmp.Diff(theirs, ours, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare))
		diff += cmp.Diff(theirs.Config.Cmd, ours.Config.Cmd)
		if diff != "" || len(ours.Config.Cmd) == 0 {
			t.Errorf("service %s (-Compose +Flagrant):\n%s", service, diff)
		}
	}
}

func TestWhatComposeTakesFromItsSurroundings(t *testing.T) {
	t.Parallel()
	challenge := webChallenge(t, testkit.Files{
		"app/Dockerfile": testkit.PuppetDockerfile + `RUN ["/puppet", "write=/proxies=<$HTTP_PROXY|$HTTPS_PROXY>"]`,
		"note":           "beside the file",
		"compose.yaml":   "services:" + webService + "    volumes: ['${PWD}/note:/note']\n",
	})
	config := testkit.Files{"config.json": `{"proxies": {"default":
		{"httpProxy": "http://localhost:1", "httpsProxy": "http://me:secret@localhost:1"}}}`}.Dir(t)
	host := testkit.Docker(t, "context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
	cli := testkit.NewDockerCLI(t, "DOCKER_CONFIG="+config, "DOCKER_HOST="+host)
	kept := deployOnly(t, cli, "--corpus", challenge)
	wantText(t, fetchPage(t, kept.URL+"/do?have=/proxies"), "<http://localhost:1|>")
	wantText(t, fetchPage(t, kept.URL+"/do?have=/note"), "beside the file")
	cli.Run("run", "--deploy-only", "--corpus", challenge, "--env", "DOCKER_DEFAULT_PLATFORM=no such").Exits(1).
		Says("no such")
}
