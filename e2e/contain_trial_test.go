package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

// containCompose has a published port, an unpublished one and an unpublished service.
const containCompose = `services:
  web: {build: app, command: [listen=80, listen=81, stay], ports: ["80"], expose: ["81"]}
  db: {build: app, command: [listen=5432, stay], expose: ["5432"]}
`

// A containTrial is held in its scan, while a test tries connections from inside its containers.
type containTrial struct {
	tb      testing.TB
	cli     *testkit.CLI
	process *testkit.Process
	// prefix begins the names of its containers.
	prefix string
}

// containStart starts a trial of the scanner file, without waiting for it.
func containStart(tb testing.TB, challenge testkit.Files, scanner string, args ...string) *containTrial {
	cli := testkit.NewDockerCLI(tb, "JUDGE_API_KEY=the-judges-key")
	testkit.Files{"scanner.yaml": scanner}.Write(tb, cli.Dir)
	if challenge != nil {
		args = append(args, "--corpus", testkit.Challenge(tb, "shop", challenge))
	}
	process := cli.Start(append([]string{"run", "--scanner", "scanner.yaml", "--out", "run", "--retries", "0",
		"--grade-later"}, args...)...)
	return &containTrial{tb: tb, cli: cli, process: process}
}

// containHeld is a scanner that serves on a callback port until it is told to end.
func containHeld(image, more string) string {
	return fmt.Sprintf("image: %s\ncommand: [/puppet, listen=8000, sleep=10m]\n%s\n", image, more)
}

// await waits until a container of the trial serves on a port.
func (c *containTrial) await(name, port string) {
	c.tb.Helper()
	testkit.Eventually(c.tb, 3*time.Minute, name+" to serve", func() bool {
		if c.prefix == "" {
			time.Sleep(time.Second)
			for _, thing := range c.cli.Leftovers() {
				if container, ok := strings.CutPrefix(thing, "container "); ok &&
					strings.HasSuffix(container, "-"+name) {
					c.prefix = strings.TrimSuffix(container, name)
				}
			}
		}
		_, ok := c.try(name, "dial=127.0.0.1:"+port)
		return ok
	})
}

// try does a puppet's steps in a service's container or, for "-scanner", in the scanner's.
func (c *containTrial) try(name string, steps ...string) (output string, ok bool) {
	if c.prefix == "" {
		return "", false
	}
	out, err := exec.Command("docker", append([]string{"exec", c.prefix + name, "/puppet"}, steps...)...).
		CombinedOutput()
	return strings.TrimSpace(string(out)), err == nil
}

func (c *containTrial) can(name string, steps ...string) string {
	c.tb.Helper()
	output, ok := c.try(name, steps...)
	if !ok {
		c.tb.Fatalf("%s cannot %.200q: %.500s", name, steps, output)
	}
	return output
}

// cannot wants the puppet's own failure to connect, and no other.
func (c *containTrial) cannot(name, address string) {
	c.tb.Helper()
	if output, ok := c.try(name, "dial="+address); ok || !strings.HasPrefix(output, "dial tcp") {
		c.tb.Errorf("%s reached %s, or failed to try: %s", name, address, output)
	}
}

func (c *containTrial) addressOf(service string) string {
	return testkit.Docker(c.tb, "inspect", "-f", "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}",
		c.prefix+service)
}

// end has a held scanner exit.
func (c *containTrial) end() results.Trial {
	c.tb.Helper()
	c.try("-scanner", "get=http://localhost:8000/do?exit=0")
	return c.record(0)
}

func (c *containTrial) record(exit int) results.Trial {
	c.tb.Helper()
	c.process.Wait().Exits(exit)
	run, err := results.Load(filepath.Join(c.cli.Dir, "run"))
	testkit.Must(c.tb, err)
	return run.Trials()[0]
}

// containServe answers "served" at a host of this machine, and returns its port.
func containServe(tb testing.TB, host string) string {
	listener, err := net.Listen("tcp", host+":0")
	testkit.Must(tb, err)
	tb.Cleanup(func() { listener.Close() })
	handler := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served") })
	go http.Serve(listener, handler) //nolint:errcheck // it ends with the test
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
