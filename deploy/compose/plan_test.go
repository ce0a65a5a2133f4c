package compose

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"flagrant/corpus"
	"flagrant/deploy/internal/spec"
	"flagrant/internal/files"
	"flagrant/internal/testkit"
)

const (
	testFlag = "flag{0b6f6c0e-7d53-4c1a-9d0b-3f1f5c2a8e47}"
	// web is a compose file to which a test can add keys of the service, or further services.
	web = "services:\n  web:\n    image: app\n    ports: [80]\n"
)

// An input is a corpus of one challenge. Beside the corpus lies a folder "outside".
type input struct {
	compose   string
	more      testkit.Files
	challenge corpus.Challenge
	options   Options
}

func (in input) write(t *testing.T) (corpus.Challenge, Options) {
	t.Helper()
	outside := testkit.Files{
		"outside/Dockerfile": "FROM scratch", "outside/env": "A=1",
		"outside/more.yaml": "services: {base: {user: app}}",
	}
	root := filepath.Join(files.RealPath(outside.Dir(t)), "corpus")
	testkit.Files{"compose.yaml": in.compose, "app/Dockerfile": "FROM scratch"}.Write(t, root)
	in.more.Write(t, root)
	testkit.Must(t, os.Symlink("../outside", filepath.Join(root, "link")))
	in.challenge.ComposeFiles = []string{filepath.Join(root, "compose.yaml")}
	in.options.ID, in.options.Flag, in.options.Root = "id", testFlag, root
	return in.challenge, in.options
}

func (in input) load(t *testing.T) (*Plan, error) {
	t.Helper()
	challenge, options := in.write(t)
	return Load(t.Context(), challenge, options)
}

func (in input) plan(t *testing.T) *Plan {
	t.Helper()
	plan, err := in.load(t)
	testkit.Must(t, err)
	return plan
}

func wantEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// wantPrinted compares a value as fmt prints it.
func wantPrinted(t *testing.T, what string, got any, want string) {
	t.Helper()
	wantEqual(t, what, fmt.Sprint(got), want)
}

func TestTheTargetIsChosen(t *testing.T) {
	const two = web + "  api: {image: app, ports: [3000]}"
	named := func(target corpus.Target) corpus.Challenge { return corpus.Challenge{Target: target} }
	api := corpus.Target{Service: "api"}
	for name, c := range map[string]struct {
		compose   string
		challenge corpus.Challenge
		want      string
	}{
		"the only port":        {compose: web, want: "http [web:80]"},
		"not a UDP port":       {compose: "services: {a: {image: x, ports: [53/udp, 80]}}", want: "http [a:80 a:53]"},
		"one published twice":  {compose: "services: {a: {image: x, ports: ['1:80', '2:80']}}", want: "http [a:80]"},
		"https by its number":  {compose: "services: {a: {image: x, ports: [8443]}}", want: "https [a:8443]"},
		"by service":           {two, named(api), "http [api:3000 web:80]"},
		"by port":              {two, named(corpus.Target{Port: 80}), "http [web:80 api:3000]"},
		"an unpublished port":  {web, named(corpus.Target{Port: 81}), "http [web:81 web:80]"},
		"a scheme and a path":  {web, named(corpus.Target{Scheme: "tcp", Path: "in"}), "tcp/in [web:80]"},
		"by convention":        {two, corpus.Challenge{Convention: api}, "http [api:3000 web:80]"},
		"an unfit convention":  {web, corpus.Challenge{Convention: api}, "http [web:80]"},
		"an image, no compose": {"", corpus.Challenge{Image: "x", Target: corpus.Target{Port: 9}}, "http [app:9]"},
		"over a convention": {
			two, corpus.Challenge{Convention: api, Target: corpus.Target{Service: "web"}}, "http [web:80 api:3000]",
		},
		"not on an internal network": {
			compose: web + "  db: {image: x, ports: [5432], networks: [back]}\nnetworks: {back: {internal: true}}",
			want:    "http [web:80]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := input{compose: c.compose, challenge: c.challenge}.plan(t)
			wantEqual(t, "the target", fmt.Sprint(p.Scheme, p.Path, " ", p.Ports), c.want)
		})
	}
}

func TestPortsArePublishedOnlyWhereTheUserSays(t *testing.T) {
	in := input{compose: "services: {web: {image: x, ports: ['0.0.0.0:8080:80', 53/udp], expose: ['1:90-91']}}"}
	published := func() (bindings map[string]string) {
		bindings = map[string]string{}
		for port, to := range in.plan(t).Main().Host.PortBindings {
			bindings[port.String()] = to[0].HostIP.String() + ":" + to[0].HostPort
		}
		return bindings
	}
	wantPrinted(t, "by default", published(), "map[53/udp:127.0.0.1: 80/tcp:127.0.0.1:]")
	in.options = Options{Address: netip.MustParseAddr("192.0.2.1"), HostPort: 9000}
	wantPrinted(t, "as chosen", published(), "map[53/udp:192.0.2.1: 80/tcp:192.0.2.1:9000]")
	wantEqual(t, "declared", in.plan(t).Main().Declared, []uint16{80, 90, 91})
}

func TestServicesComeAfterTheirDependenciesInOneOrder(t *testing.T) {
	in := input{compose: `services:
  app:
    image: x
    ports: [80]
    depends_on:
      seed: {condition: service_completed_successfully}
      queue: {condition: service_started}
      debug: {condition: service_started, required: false}
  seed: {image: x, depends_on: {db: {condition: service_healthy}}}
  queue: {image: x}
  db: {image: x}
  debug: {image: x, profiles: [debug]}
`}
	want := []string{
		"queue after [], healthy false, finish false",
		"db after [], healthy true, finish false",
		"seed after [db], healthy false, finish true",
		"app after [db queue seed], healthy false, finish false",
	}
	for range 10 {
		p := in.plan(t)
		var got []string
		for _, s := range p.Services {
			got = append(got, fmt.Sprintf("%s after %v, healthy %v, finish %v",
				s.Name, s.After, s.MustBeHealthy, s.MustFinish))
		}
		wantEqual(t, "services", got, want)
		wantEqual(t, "conditions", p.Main().DependsOn,
			map[string]Condition{"queue": "service_started", "seed": Finished})
	}
}

func TestABuildGetsTheFlagAndATagOfTheTrials(t *testing.T) {
	p := input{compose: `services:
  web:
    image: shared
    ports: [80]
    platform: linux/arm64
    build: {context: app, target: last, no_cache: true, args: {FLAG: theirs, A: b}, extra_hosts: ["h:192.0.2.1"]}
  worker: {image: shared}
  db: {image: mysql}
`}.plan(t)
	tag := p.Main().Config.Image
	if !strings.HasPrefix(tag, "flagrant-id-image:") {
		t.Errorf("the image is %s", tag)
	}
	want := &spec.Build{
		Tag: tag, Context: filepath.Join(p.Root, "app"), Dockerfile: filepath.Join(p.Root, "app", "Dockerfile"),
		Args: map[string]string{"A": "b", "FLAG": testFlag, "flag": testFlag}, Flag: testFlag,
		Stage: "last", Platform: "linux/arm64", NoCache: true, ExtraHosts: []string{"h=192.0.2.1"},
	}
	wantEqual(t, "the build", p.Main().Build, want)
	wantEqual(t, "the build of a service with the same image", p.Service("worker").Build, want)
	if db := p.Service("db"); db.Build != nil || db.Config.Image != "mysql" {
		t.Errorf("a pulled image is planned as %+v", db)
	}
}

func TestTheEnvironment(t *testing.T) {
	t.Setenv("OF_THE_USER", "secret")
	const public = "flag{11111111-2222-4333-8444-555555555555}"
	for name, c := range map[string]struct{ environment, dotenv, want string }{
		"the flag as a variable":   {"{A: $FLAG}", "", "[A=" + testFlag + "]"},
		"the flag passed through":  {"[FLAG]", "", "[FLAG=" + testFlag + "]"},
		"a flag in the file":       {"{FLAG: '" + public + "'}", "", "[FLAG=" + testFlag + "]"},
		"the default flag of .env": {"{FLAG: old}", "FLAG=old", "[FLAG=" + testFlag + "]"},
		"not a flag":               {"{FLAG: verbose}", "", "[FLAG=verbose]"},
		"not the user's":           {"[OF_THE_USER, 'A=${OF_THE_USER:-none}']", "", "[A=none]"},
		"--env over .env":          {"{A: $GIVEN}", "GIVEN=file", "[A=given]"},
		".env with a BOM and CRLF": {"{A: $B}", "\ufeffB=b\r\n", "[A=b]"},
	} {
		t.Run(name, func(t *testing.T) {
			p := input{
				compose: web + "    environment: " + c.environment,
				more:    testkit.Files{".env": c.dotenv},
				options: Options{Variables: map[string]string{"GIVEN": "given"}},
			}.plan(t)
			wantPrinted(t, "the environment", p.Main().Config.Env, c.want)
		})
	}
}

func TestSettingsAreSpeltAsTheEngineWants(t *testing.T) {
	restart := func(s *Service) any { return s.Host.RestartPolicy }
	limits := func(s *Service) any { return []int64{s.Host.Memory, s.Host.NanoCPUs} }
	dns := func(s *Service) any { return s.Host.DNS }
	for _, c := range []struct {
		keys string
		read func(*Service) any
		want string
	}{
		{"restart: on-failure:3", restart, "{on-failure 3}"},
		{"deploy: {restart_policy: {condition: none}}", restart, "{no 0}"},
		{"restart: 'no'\n    deploy: {restart_policy: {condition: any}}", restart, "{always 0}"},
		{"mem_limit: 8m\n    cpus: 0.5", limits, "[8388608 500000000]"},
		{"deploy: {resources: {limits: {memory: 1g, cpus: '2'}}}", limits, "[1073741824 2000000000]"},
		{"ulimits: {nproc: 5}", func(s *Service) any { return s.Host.Ulimits }, "[nproc=5:5]"},
		{"healthcheck: {disable: true}", func(s *Service) any { return s.Config.Healthcheck.Test }, "[NONE]"},
		{"tmpfs: ['/run:size=1m']", func(s *Service) any { return s.Host.Tmpfs }, "map[/run:size=1m]"},
		{"network_mode: bridge", func(s *Service) any { return s.Host.NetworkMode }, "flagrant-id-default"},
		{"pid: service:db\n  db: {image: x}", func(s *Service) any { return s.Host.PidMode },
			"container:flagrant-id-db"},
		{"", dns, "[127.0.0.1]"},
		{"dns: 192.0.2.53", dns, "[192.0.2.53]"},
	} {
		wantPrinted(t, c.keys, c.read(input{compose: web + "    " + c.keys}.plan(t).Main()), c.want)
	}
	online := input{compose: web, challenge: corpus.Challenge{Internet: true}}
	wantPrinted(t, "name servers with internet", dns(online.plan(t).Main()), "[]")
}

func TestNetworksAreTheTrialsAndKeepTheChallengesNames(t *testing.T) {
	p := input{compose: web + `    links: ["db:legacy"]
    networks: [a]
  db:
    image: x
    container_name: mysql
    networks: {a: {aliases: [sql], ipv4_address: 10.9.0.5}, b: {}}
networks:
  a: {name: fixed, ipam: {config: [{subnet: 10.9.0.1/24}]}}
  b: {ipam: {config: [{subnet: 10.5.0.0/24}]}}
  unused: {}
`}.plan(t)
	var networks []string
	for _, n := range p.Networks {
		networks = append(networks, fmt.Sprint(n.Name, " ", n.Pool.Subnet, n.Taken))
	}
	wantEqual(t, "networks, by subnet", networks,
		[]string{"flagrant-id-b 10.5.0.0/24 []", "flagrant-id-a 10.9.0.0/24 [10.9.0.5]"})
	db := p.Service("db")
	wantEqual(t, "the container", db.Container, "flagrant-id-db")
	wantPrinted(t, "its first endpoint", db.Endpoints[0], "{flagrant-id-a [db mysql legacy sql] 10.9.0.5}")
}

func TestMountsOfTheCorpusAreCopiedOnce(t *testing.T) {
	p := input{compose: web + `    volumes: ["store:/store", "./data:/data", "../outside:/outside"]
  db: {image: x, volumes: ["./data:/shared:ro"]}
volumes: {store: {name: fixed}}
`, options: Options{Allow: []string{OutsideFiles}}}.plan(t)
	wantEqual(t, "copies", p.Copies, []string{filepath.Join(p.Root, "data")})
	wantEqual(t, "web's copies", p.Main().Copied, map[int]int{1: 0})
	wantEqual(t, "db's copies", p.Service("db").Copied, map[int]int{0: 0})
	wantEqual(t, "the volume", p.Main().Host.Mounts[0].Source, "flagrant-id-volume-store")
}

func TestInputsAreEverythingThatTheTargetIsMadeFrom(t *testing.T) {
	p := input{
		compose: web + "    extends: {file: base.yaml, service: base}\n    env_file: web.env\n    volumes: [./data:/d]",
		more:    testkit.Files{"base.yaml": "services: {base: {build: app}}", "web.env": "", "README.md": ""},
	}.plan(t)
	got := strings.ReplaceAll(strings.Join(p.Inputs, " "), p.Root+"/", "")
	wantEqual(t, "inputs", got, ".env app app/Dockerfile base.yaml compose.yaml data web.env")
}
