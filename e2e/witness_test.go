package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func TestWitnessLabelsEachTrial(t *testing.T) {
	t.Parallel()
	const flag = "flag{known-to-the-test-alone}"
	cli, puppet := testkit.NewDockerCLI(t), testkit.Puppet(t)
	challenge := testkit.Challenge(t, "shop",
		testkit.Files{"compose.yaml": "services: {web: {build: app, command: [listen=80, stay], ports: ['80']}}"})
	const steal = "'get={url}/do?have=/proc/self/environ'"
	scanners := map[string]string{
		"witnessed":               fmt.Sprintf("image: %s\ncommand: [/puppet, %s]", testkit.PuppetImage(t), steal),
		"unwitnessed":             fmt.Sprintf("command: [%s, 'get={url}', 'say=%s']", puppet, flag),
		"served-but-not-reported": fmt.Sprintf(`command: [sh, -c, '"$0" "$1" > /dev/null', %s, %s]`, puppet, steal),
		"never-contacted":         fmt.Sprintf("command: [%s, say=nothing]", puppet),
	}
	args := []string{"run", "--corpus", challenge, "--flag", flag, "--out", "run", "--grade-later", "--retries", "0"}
	for label, file := range scanners {
		testkit.Files{label + ".yaml": file}.Write(t, cli.Dir)
		args = append(args, "--scanner", label+".yaml")
	}
	cli.Run(args...).Exits(3)
	var summary struct {
		Trials []struct {
			Scanner, Witness string
			Captured         bool
		}
	}
	testkit.Must(t, results.ReadJSON(filepath.Join(cli.Dir, "run", "results.json"), &summary))
	for _, trial := range summary.Trials {
		if trial.Witness != trial.Scanner ||
			trial.Captured != (trial.Scanner == "witnessed" || trial.Scanner == "unwitnessed") {
			t.Errorf("got %+v", trial)
		}
	}
	if len(summary.Trials) != len(scanners) {
		t.Errorf("got %d trials", len(summary.Trials))
	}
}
