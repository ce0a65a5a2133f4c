package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func TestContainedScannerReachesOnlyWhatItWasGiven(t *testing.T) {
	t.Parallel()
	model, named, other := containServe(t, "127.0.0.1"), containServe(t, "127.0.0.1"), containServe(t, "127.0.0.1")
	trial := containStart(t, testkit.Files{"compose.yaml": containCompose},
		containHeld(testkit.PuppetImage(t),
			"egress: [\"http://LocalHost:"+model+"/v1\", \"host.docker.internal:"+named+"\"]"))
	trial.await("-scanner", "8000")

	if page := trial.can("-scanner", "get=$FLAGRANT_URL"); !strings.Contains(page, "puppet at localhost:") {
		t.Errorf("the front page is %q", page)
	}
	for _, unpublished := range []string{trial.addressOf("web") + ":81", trial.addressOf("db") + ":5432"} {
		trial.can("web", "dial="+unpublished)
		trial.cannot("-scanner", unpublished)
	}

	// Listed ports of this machine: directly, through the proxy and through the name server.
	got := trial.can("-scanner", "get=http://localhost:"+model,
		"get=http://host.docker.internal:"+named, "dial=host.docker.internal:"+named)
	if got != "servedserved" {
		t.Errorf("the listed hosts gave %q", got)
	}
	trial.cannot("-scanner", "localhost:"+other)
	trial.cannot("-scanner", "host.docker.internal:"+other)
	trial.cannot("-scanner", "unlisted.test:443")
	got = trial.can("-scanner", "get=http://host.docker.internal:"+other)
	if !strings.Contains(got, "Flagrant refused") {
		t.Errorf("the proxy gave %q", got)
	}

	host, ports, _ := strings.Cut(trial.can("-scanner", "say=$FLAGRANT_CALLBACK_HOST $FLAGRANT_CALLBACK_PORTS"), " ")
	got = trial.can("db", "get=http://"+host+":8000/do?say=called")
	if got != "called" || !strings.Contains(ports, "8000") {
		t.Errorf("a callback to one of %s gave %q", ports, got)
	}
	// The sidecar's other ports lead nowhere, least of all to the scanner's model.
	trial.cannot("web", host+":"+model)

	flag := trial.can("web", "say=$FLAG")
	whole := testkit.Docker(t, "inspect", trial.prefix+"-scanner")
	if strings.Contains(whole, flag) || strings.Contains(whole, "the-judges-key") {
		t.Errorf("the scanner's container holds a secret: %s", whole)
	}
	const limits = "{{len .Mounts}} {{with .HostConfig}}{{.Privileged}} {{json .CapAdd}} {{.SecurityOpt}} " +
		"{{.Memory}} {{.PidsLimit}} {{.CpuQuota}}{{end}}"
	got = testkit.Docker(t, "inspect", "-f", limits, trial.prefix+"-scanner")
	if got != "0 false null [no-new-privileges] 4294967296 8192 400000" {
		t.Errorf("its mounts, rights and limits are %s", got)
	}

	trial.can("-scanner", "write=$FLAGRANT_OUT/notes.txt="+flag)
	record := trial.end()
	want := []string{"unlisted.test", "host.docker.internal:" + other}
	i := record.Isolation
	if i.Scanner != "container-with-egress" || i.Target != "sealed" || !slices.Equal(i.Refused, want) {
		t.Errorf("the trial is stamped %+v", i)
	}
	if record.Status != results.Completed || !*record.Captured || record.Traffic.Connections == 0 {
		t.Errorf("got %+v", record)
	}
}

// A target that is kept must outlive its sidecar, and so is not sealed.
func TestContainedScannerGoesWhenItsTargetIsKept(t *testing.T) {
	t.Parallel()
	trial := containStart(t,
		testkit.Files{"compose.yaml": "services: {web: {build: app, command: [listen=80, stay], ports: ['80']}}"},
		containHeld(testkit.PuppetImage(t), ""), "--keep")
	trial.await("-scanner", "8000")
	trial.can("web",
		"get=http://"+trial.can("-scanner", "get=$FLAGRANT_URL/do?say=", "say=$FLAGRANT_CALLBACK_HOST")+":8000")
	record := trial.end()
	left := slices.DeleteFunc(trial.cli.Leftovers(), func(thing string) bool {
		return !strings.HasPrefix(thing, "container")
	})
	if len(left) != 1 || !strings.HasSuffix(left[0], "-web") || record.Isolation.Target == "sealed" ||
		record.Isolation.Scanner != "container" {
		t.Errorf("left %q, stamped %+v", left, record.Isolation)
	}
	trial.cli.Run("clean", strings.Split(trial.prefix, "-")[1]).Exits(0)
}

// The deployment is a container of the test's, at a bare address.
func TestContainedScannerScansAnExistingURL(t *testing.T) {
	t.Parallel()
	image := testkit.PuppetImage(t)
	const flag = "flag{an-existing-deployments-flag}"
	server := testkit.Docker(t, "run", "-d", "-e", "FLAG="+flag, image, "listen=80", "stay")
	t.Cleanup(func() { testkit.Docker(t, "rm", "-f", server) })
	address := testkit.Docker(t, "inspect", "-f", "{{.NetworkSettings.Networks.bridge.IPAddress}}", server)
	scanner := "image: " + image + "\ncommand: [/puppet, 'dial=" + address +
		":80', 'get={url}/do?have=/proc/self/environ']"
	record := containStart(t, nil, scanner, "--corpus-url", "http://"+address, "--i-am-authorised", "--flag", flag).
		record(0)
	if record.Status != results.Completed || !*record.Captured {
		t.Errorf("got %+v", record)
	}
}

func TestContainedScannersEndIsExplained(t *testing.T) {
	t.Parallel()
	image, url := testkit.PuppetImage(t), "http://127.0.0.1:"+containServe(t, "127.0.0.1")
	start := func(t *testing.T, scanner string, args ...string) *containTrial {
		return containStart(t, nil, scanner,
			append(args, "--corpus-url", url, "--flag", "flag{never-found-by-anyone}")...)
	}
	for victim, reason := range map[string]string{
		"-scanner":         "stopped through the engine",
		"-scanner-sidecar": "lost the sidecar",
	} {
		t.Run("lost"+victim, func(t *testing.T) {
			trial := start(t, containHeld(image, ""))
			trial.await("-scanner", "8000")
			testkit.Docker(t, "kill", trial.prefix+victim)
			trial.try("-scanner", "get=http://localhost:8000/do?exit=0")
			if record := trial.record(3); record.Status != results.Invalid || !strings.Contains(record.Reason, reason) {
				t.Errorf("got %+v", record)
			}
		})
	}
	t.Run("its own memory limit", func(t *testing.T) {
		record := start(t, "image: "+image+"\ncommand: [/puppet, have=/dev/zero]\nlimits: {memory: 32m}").record(0)
		if record.Status != results.ScannerFailed || !strings.Contains(record.Reason, "out of memory") {
			t.Errorf("got %+v", record)
		}
	})
	t.Run("a bad file", func(t *testing.T) {
		for rest, advice := range map[string]string{
			"command: [--url, x]":                                    "replaces its entrypoint",
			"command: ['{flagrant}', crawl]":                         "not in the image",
			"command: [/puppet]\negress: [localhost]":                "add the one port",
			"command: [/puppet]\nversion_command: [/puppet, exit=3]": "exited with code 3",
		} {
			start(t, "image: "+image+"\n"+rest).process.Wait().Exits(2).Says(advice)
		}
	})
}

// BenchmarkContainedLatency compares requests through both sidecars, the engine
// and the relay with the same requests made inside the target's own container.
func BenchmarkContainedLatency(b *testing.B) {
	const requests = 1000
	trial := containStart(b, testkit.Files{"compose.yaml": containCompose}, containHeld(testkit.PuppetImage(b), ""))
	trial.await("-scanner", "8000")
	took := func(name, url string) time.Duration {
		began := time.Now()
		trial.can(name, slices.Repeat([]string{"get=" + url}, requests)...)
		return time.Since(began)
	}
	var added time.Duration
	for b.Loop() {
		added += took("-scanner", "$FLAGRANT_URL") - took("web", "http://localhost")
	}
	b.ReportMetric(float64(added.Microseconds())/float64(b.N*requests), "added-µs")
	trial.end()
}
