package contained

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"flagrant/deploy/sandbox"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/testkit"
	"flagrant/internal/tunnel"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestEgressAsPeopleWriteIt(t *testing.T) {
	for entry, want := range map[string]string{
		" API.Example.com. ": "api.example.com [443 80]", "https://api.example.com/v1": "api.example.com [443 80]",
		"*.example.com:8443": "*.example.com [8443]", "http://localhost:11434/v1": "localhost [11434]",
		"[2001:db8::1]:81": "2001:db8::1 [81]",
		"":                 "", "*": "", "a b": "", "a.*.com": "", "10.0.0.0/8": "", "a.com:0": "", "a.com:70000": "",
		"a.com,b.com": "",
		"localhost":   "", "127.0.0.1": "", "host.docker.internal": "",
	} {
		got := ""
		if rules, err := parseEgress([]string{entry}); err == nil {
			got = fmt.Sprint(rules[0].host, " ", rules[0].ports())
		}
		if got != want {
			t.Errorf("%q is read as %q, want %q", entry, got, want)
		}
	}
}

func TestAWildcardNamesOnlySubdomains(t *testing.T) {
	r := newRule("*.example.com", 0, "tcp")
	for host, want := range map[string]bool{
		"a.example.com": true, "a.b.example.com": true,
		"example.com": false, "badexample.com": false, "a.example.com.test": false,
	} {
		if r.names(host) != want {
			t.Errorf("%s: want %v", host, want)
		}
	}
}

// Nothing is dialled here.
func TestWhatIsNearMustBeAskedForPrecisely(t *testing.T) {
	for address, want := range map[string]place{
		"127.9.9.9": here, "::ffff:127.0.0.1": here, "0.0.0.0": here, "::": here,
		"169.254.7.7": beside, "203.0.113.9": elsewhere,
	} {
		if got, err := locate(netip.MustParseAddr(address)); err != nil || got != want {
			t.Errorf("%s is at %v, %v", address, got, err)
		}
	}
	for entry, want := range map[string][3]bool{
		"example.com": {true, false, false}, "*.example.com:81": {true, false, false},
		"example.com:81": {true, true, false}, "10.1.2.3:81": {true, true, true},
	} {
		rules, err := parseEgress([]string{entry})
		testkit.Must(t, err)
		if got := [3]bool{rules[0].admits(elsewhere), rules[0].admits(here), rules[0].admits(beside)}; got != want {
			t.Errorf("%s admits %v", entry, got)
		}
	}
}

// The host localhost stands for any listed name that resolves to this machine.
func TestAListedHostIsNoWayToThisMachineOrTheEngine(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer listener.Close()
	port := tunnel.Port(listener)
	for _, c := range []struct {
		listed, engine string
		refused        bool
	}{
		{"example.com", "unix:///sock", false},
		{"*.example.com", "unix:///sock", true},
		{"example.com", "tcp://" + listener.Addr().String(), true},
	} {
		g := newGate(t.Context(), nil, nil, c.engine)
		conn, err := g.dial(t.Context(), newRule(c.listed, port, "tcp"), "localhost", port)
		if err == nil {
			conn.Close()
		}
		recorded := slices.Contains(g.refused, fmt.Sprint("localhost:", port))
		if (err != nil) != c.refused || errors.Is(err, errRefused) != c.refused || recorded != c.refused {
			t.Errorf("%+v: got %v, and recorded %q", c, err, g.refused)
		}
	}
}

func TestOnlyTheEngineSaysThatMemoryRanOut(t *testing.T) {
	s := New(nil, scanner.File{})
	killed := s.outcome(t.Context(), sandbox.Exit{Code: 137, OutOfMemory: true}, t.TempDir(), nil)
	if killed.Status != results.ScannerFailed || !strings.Contains(killed.Reason, "memory under its limit of 4GiB") {
		t.Errorf("got %+v", killed)
	}
	survived := s.outcome(t.Context(), sandbox.Exit{OutOfMemory: true}, t.TempDir(), nil)
	if survived.Status != results.Completed || len(survived.Notes) != 1 {
		t.Errorf("got %+v", survived)
	}
}
