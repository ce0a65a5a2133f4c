package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"flagrant/internal/testkit"
)

// containOutside makes a network namespace that this machine routes to, as it
// does to its local network, and returns the address of a server there. It is
// empty without root.
func containOutside(t *testing.T) string {
	if _, err := exec.LookPath("ip"); err != nil || os.Geteuid() != 0 {
		t.Log("the way out to another network is not tried: making one takes root and ip")
		return ""
	}
	n := rand.IntN(1 << 14)
	name, subnet := fmt.Sprint("flagtest", n), fmt.Sprintf("198.18.%d.", n>>6)
	near, far := fmt.Sprint(subnet, n%64*4+1), fmt.Sprint(subnet, n%64*4+2)
	ip := func(args string) {
		if out, err := exec.Command("ip", strings.Fields(args)...).CombinedOutput(); err != nil {
			t.Fatalf("ip %s: %v: %s", args, err, out)
		}
	}
	ip("netns add " + name)
	t.Cleanup(func() { ip("netns delete " + name) })
	for _, step := range []string{
		"link add NAME type veth peer name eth0 netns NAME", "addr add " + near + "/30 dev NAME", "link set NAME up",
		"-n NAME addr add " + far + "/30 dev eth0", "-n NAME link set eth0 up",
	} {
		ip(strings.ReplaceAll(step, "NAME", name))
	}
	server := exec.Command("ip", "netns", "exec", name, testkit.Puppet(t), "listen=80", "sleep=10m")
	testkit.Must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	return far + ":80"
}

// Three trials run at once, and each is a control for the others.
func TestContainedTargetsReachNothingElse(t *testing.T) {
	t.Parallel()
	testkit.NeedDocker(t)
	const compose = "services: {web: {build: app, command: [listen=80, stay], ports: ['80']}}"
	const waits = "command: [sh, -c, 'curl -s $FLAGRANT_URL; echo $FLAGRANT_CALLBACK_HOST > host; " +
		"while [ ! -e end ]; do sleep 0.2; done']"
	outside, everywhere := containOutside(t), containServe(t, "")
	sealed := containStart(t, testkit.Files{"compose.yaml": compose}, containHeld(testkit.PuppetImage(t), ""))
	routeless := containStart(t, testkit.Files{"compose.yaml": compose}, waits)
	open := containStart(t, testkit.Files{"compose.yaml": compose, "flagrant.yaml": "internet: true"}, waits)
	sealed.await("-scanner", "8000")
	machineOn := func(trial *containTrial) string {
		return netip.MustParsePrefix(trial.addressOf("web")+"/24").Masked().Addr().Next().String() + ":" + everywhere
	}
	bridgeAddresses := func(trial *containTrial) int {
		id := testkit.Docker(t, "network", "inspect", "-f", "{{.Id}}", trial.prefix+"default")
		bridge, err := net.InterfaceByName("br-" + id[:12])
		if err != nil {
			t.Skipf("the engine's networks are not on this machine: %v", err)
		}
		addresses, err := bridge.Addrs()
		testkit.Must(t, err)
		return len(addresses)
	}
	for _, trial := range []*containTrial{routeless, open} {
		trial.await("web", "80")
		testkit.Eventually(t, 3*time.Minute, "the scan", func() bool {
			_, err := os.Stat(filepath.Join(trial.cli.Dir, "host"))
			return err == nil
		})
	}

	if bridgeAddresses(sealed) != 0 || bridgeAddresses(routeless) == 0 {
		t.Error("this machine must have an address, of either family, on the unsealed network alone")
	}
	routeless.can("web", "dial="+strings.TrimSpace(testkit.ReadFile(t, routeless.cli.Dir, "host"))+":"+everywhere)
	sealed.cannot("web", machineOn(sealed))

	// This machine at an address off their own networks, and what it routes to.
	open.can("web", "dial="+machineOn(routeless))
	sealed.cannot("web", machineOn(routeless))
	sealed.cannot("-scanner", machineOn(routeless))
	routeless.cannot("web", machineOn(open))
	if outside != "" {
		open.can("web", "dial="+outside)
		sealed.cannot("web", outside)
		sealed.cannot("-scanner", outside)
		routeless.cannot("web", outside)
	}

	// Another trial's target and scanner, which that trial itself reaches.
	callback := sealed.can("-scanner", "say=$FLAGRANT_CALLBACK_HOST:8000")
	sealed.can("web", "dial="+callback)
	routeless.cannot("web", callback)
	theirs := routeless.addressOf("web") + ":80"
	routeless.can("web", "dial="+theirs)
	sealed.cannot("web", theirs)
	sealed.cannot("-scanner", theirs)
	open.cannot("web", theirs)

	sealed.can("-scanner", "get=$FLAGRANT_URL")
	stamps := sealed.end().Isolation.Target
	for _, trial := range []*containTrial{routeless, open} {
		testkit.Files{"end": ""}.Write(t, trial.cli.Dir)
		isolation := trial.record(0).Isolation
		stamps += " " + isolation.Scanner + "," + isolation.Target
	}
	if stamps != "sealed none,no-route none,open" {
		t.Errorf("the trials are stamped %s", stamps)
	}
}
