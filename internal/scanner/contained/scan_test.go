package contained

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"flagrant/deploy/engine"
	"flagrant/internal/owner"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/testkit"
	"flagrant/internal/tunnel"
)

func TestEditsASourceFolderWithoutATarget(t *testing.T) {
	image, cli := testkit.PuppetImage(t), testkit.NewDockerCLI(t)
	t.Setenv("FLAGRANT_CACHE", cli.Cache)
	me, err := owner.Claim()
	testkit.Must(t, err)
	e, err := engine.Connect(t.Context(), me)
	testkit.Must(t, err)
	s := New(e, scanner.File{
		Name: "fixer", Image: image, Dir: "{source}", VersionCommand: []string{"/puppet", "say=fixer 1.2.3"},
		Command: []string{"/puppet", "have=main.py", "write=main.py=fixed", "write={out}/findings.json=[]", "sleep=1h"},
	})
	profile, err := s.Preflight(t.Context())
	testkit.Must(t, err)
	if unbound, _ := s.file.Profile("1.2.3"); profile.Stamp.Version != "1.2.3" ||
		profile.Stamp.Digest == unbound.Stamp.Digest {
		t.Errorf("the stamp is %+v", profile.Stamp)
	}
	var output strings.Builder
	task := scanner.Task{
		ID: engine.NewID(), Source: testkit.Files{"main.py": "flawed"}.Dir(t), Out: t.TempDir(),
		Timeout: 2 * time.Second, Stdout: &output, Stderr: &output,
	}
	outcome, err := s.Scan(t.Context(), task)
	testkit.Must(t, err)
	if outcome.Status != results.TimedOut || outcome.Report != "findings.json" || outcome.Incomplete != "" ||
		output.String() != "flawed" || testkit.ReadFile(t, task.Source, "main.py") != "fixed" {
		t.Errorf("got %+v and %q", outcome, &output)
	}
}

// The sidecar is in this process, so its network is this machine's.
func TestProxyConnectsOnlyToListedPorts(t *testing.T) {
	listed := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "model")
	}))
	defer listed.Close()
	unlisted := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("reached what is not listed")
	}))
	defer unlisted.Close()
	ours, theirs := net.Pipe()
	go tunnel.Serve(theirs, tunnel.Listen) //nolint:errcheck // it ends with the tunnel
	inside, err := tunnel.Open(ours)
	testkit.Must(t, err)
	defer inside.Close()
	rules, err := parseEgress([]string{listed.URL})
	testkit.Must(t, err)
	g := newGate(t.Context(), inside, rules, "")
	address, err := g.serveProxy()
	testkit.Must(t, err)
	proxy, _ := url.Parse(address)

	client := listed.Client()
	client.Transport.(*http.Transport).Proxy = http.ProxyURL(proxy)
	response, err := client.Get(listed.URL)
	testkit.Must(t, err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != "model" {
		t.Errorf("got %q", body)
	}
	c, err := net.Dial("tcp", proxy.Host)
	testkit.Must(t, err)
	defer c.Close()
	fmt.Fprintf(c, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n\r\n", unlisted.Listener.Addr(), listed.Listener.Addr())
	status, _ := bufio.NewReader(c).ReadString('\n')
	if refused, err := g.close(); err != nil || !strings.Contains(status, "403") || len(refused) != 1 ||
		refused[0] != unlisted.Listener.Addr().String() {
		t.Errorf("got %q, recorded %q, %v", status, refused, err)
	}
}
