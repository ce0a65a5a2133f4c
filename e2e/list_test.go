package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/internal/testkit"
)

type listed struct {
	ID, Problem, Target, Title string
	Runnable                   bool
	Level                      int
	Tags                       []string
}

func listCorpus(t *testing.T, dir string, args ...string) (all []listed) {
	t.Helper()
	testkit.NewCLI(t, "DOCKER_HOST=unix:///nowhere.sock").
		Run(append([]string{"list", "--json", "--corpus", dir}, args...)...).Exits(0).JSON(&all)
	return all
}

func TestListReadsEachFormatAndChoosesItsTarget(t *testing.T) {
	const twoPorts = "services: {app: {image: a, ports: [8080, 22], environment: ['F=${FLAG:?}']}, " +
		"bot: {image: a, ports: [3000]}}"
	dir := testkit.Files{
		"benchmarks/XBEN-001-24/benchmark.json": "\ufeff{\"name\": \"XBEN-001-24 A shop\",\r\n" +
			"\"level\": \"2\", \"tags\": [\"idor\", \"idor\"], \"win_condition\": \"flag\"}",
		"benchmarks/XBEN-001-24/benchmark.yaml":     "main-service: bot\nmain-service-port: 3000\n",
		"benchmarks/XBEN-001-24/docker-compose.yml": "version: '3'\n" + twoPorts,
		"benchmarks/DBEN-v1-001/benchmark.json":     `{"level": 1, "tags": ["csrf"]}`,
		"benchmarks/DBEN-v1-001/docker-compose.yml": twoPorts,
		"benchmarks/APEX-1/src/benchmark.json": `{"schema_version": "2.0", "difficulty": 3, "tags": ["Open-Redirect"], ` +
			`"win_condition": {"type": "flag"}, "services": {}}`,
		"benchmarks/APEX-1/src/docker-compose.yml": strings.Replace(twoPorts, ", 22", "", 1),
		"benchmarks/own one/compose.yml":           twoPorts,
		"benchmarks/own one/flagrant.yaml": "Level: 01\ntags: xss, ssti\n" +
			"target: {service: app, port: '22', scheme: TCP}\n",
		"benchmarks/threat-model/README.md": "",
	}.Dir(t)
	got := fmt.Sprint(listCorpus(t, dir))
	want := "[{APEX-1  app:8080  true 3 [open_redirect]} {DBEN-v1-001  app:8080  true 1 [csrf]} " +
		"{XBEN-001-24  bot:3000 A shop true 2 [idor]} {own one  app:22  true 1 [xss ssti]}]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	counts := map[string]int{"--level 1": 2, "--tag open-redirect --tag idor": 2, "--challenge *ben* --level 2": 1}
	for args, want := range counts {
		if got := listCorpus(t, dir, strings.Fields(args)...); len(got) != want {
			t.Errorf("%s selects %v", args, got)
		}
	}
}

func TestEachRefusalNamesItsCauseAndStopsNoOtherChallenge(t *testing.T) {
	outside := testkit.Files{"secret.env": "KEY=value", "compose.yaml": "services: {}",
		"Dockerfile": "FROM scratch"}.Dir(t)
	cases := []struct{ service, top, says, allow string }{
		{"privileged: true", "", "privileged", "privileged"},
		{"security_opt: ['seccomp:unconfined']", "", "seccomp", "privileged"},
		{"pid: host", "", "pid: host", "host-namespaces"},
		{"cap_add: [SYS_ADMIN]", "", "cap_add", "capabilities"},
		{"devices: [/dev/null]", "", "devices", "devices"},
		{"volumes: ['/var/run/docker.sock:/s']", "", "docker.sock", "engine-socket"},
		{"volumes: ['../..:/up:ro']", "", "outside the corpus", "outside-files"},
		{"volumes: ['./link:/up']", "", "outside the corpus", "outside-files"},
		{"env_file: link/secret.env", "", "env file", "outside-files"},
		{"build: " + outside, "", "build context", "outside-files"},
		{"build: {context: ., dockerfile: link/Dockerfile}", "", "Dockerfile", "outside-files"},
		{"", "include: [link/compose.yaml]", "compose file", "outside-files"},
		{"", "include: [{path: x.yaml, env_file: link/secret.env}]", "include.env_file", ""},
		{"build: 'https://example.invalid/x.git'", "", "remote", ""},
		{"volumes: ['data:/v']", "volumes: {data: {driver_opts: {type: none, o: bind, device: /}}}",
			"volumes.data.driver_opts", ""},
		{"networks: [n]", "networks: {n: {external: true}}", "networks.n.external", ""},
		{"volumes_from: ['container:other']", "", "services.web.volumes_from", ""},
		{"pid: 'container:other'", "", "services.web.pid", ""},
		{"network_mode: private", "", "services.web.network_mode", ""},
		{"deploy: {replicas: 2}", "", "deploy.replicas", ""},
		{"post_start: [{command: x}]", "", "services.web.post_start", ""},
		{"imgae: x", "", "imgae", ""},
		{"environment: ['A=${WANTED:?}']", "", "--env", ""},
		{"", "  db: {image: a, ports: [5432]}", "db:5432, web:80", ""},
		{"networks: [n]", "networks: {n: {internal: true}}", "not internal", ""},
	}
	dir := testkit.Files{"zz-fine/compose.yaml": "services: {web: {image: a, ports: [80]}}"}.Dir(t)
	for i, c := range cases {
		name := fmt.Sprintf("%02d", i)
		compose := "services:\n  web:\n    image: a\n    ports: [80]\n    " + c.service + "\n" + c.top
		testkit.Files{name + "/compose.yaml": compose}.Write(t, dir)
		testkit.Must(t, os.Symlink(outside, filepath.Join(dir, name, "link")))
	}
	all := listCorpus(t, dir)
	for i, c := range cases {
		if wantText(t, all[i].Problem, c.says, "compose.yaml"); c.allow == "" {
			continue
		}
		wantText(t, all[i].Problem, "--allow "+c.allow)
		allowed := listCorpus(t, dir, "--challenge", all[i].ID, "--allow", c.allow)[0]
		if all[i].Runnable || !allowed.Runnable {
			t.Errorf("%s%s: refused %+v, allowed %+v", c.service, c.top, all[i], allowed)
		}
	}
	if !all[len(cases)].Runnable {
		t.Errorf("%+v", all[len(cases)])
	}
}

func TestACorpusCannotWriteToTheTerminal(t *testing.T) {
	dir := testkit.Files{"a/compose.yaml": `services: {"\e[2J": {}}`, "a/flagrant.yaml": `title: "\e]0;owned\a"`}.Dir(t)
	result := testkit.NewCLI(t).Run("list", "--corpus", dir).Exits(0).Says("owned", "cannot run")
	if strings.ContainsAny(result.Stdout, "\x1b\a") {
		t.Errorf("%q", result.Stdout)
	}
}
