package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"flagrant/internal/files"

	"github.com/google/uuid"
)

// Docker runs the docker command, and returns what it prints.
func Docker(tb testing.TB, args ...string) string {
	tb.Helper()
	var stderr strings.Builder
	cmd := exec.Command("docker", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("docker %q: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Puppet returns the path of the puppet program, built for containers.
func Puppet(tb testing.TB) string {
	tb.Helper()
	return Build(tb, "flagrant/internal/testkit/puppet", "CGO_ENABLED=0", "GOOS=linux")
}

// PuppetDockerfile builds the puppet, with the flag in its environment.
const PuppetDockerfile = "FROM scratch\nCOPY puppet /puppet\nENTRYPOINT [\"/puppet\"]\nARG FLAG\nENV FLAG=$FLAG\n"

// Challenge writes files into a new folder called id, with the puppet in app/
// and, unless the files have one there, PuppetDockerfile. It needs Docker.
func Challenge(tb testing.TB, id string, files Files) string {
	tb.Helper()
	return ChallengeIn(tb, tb.TempDir(), id, files)
}

// ChallengeIn is Challenge within a corpus's folder.
func ChallengeIn(tb testing.TB, corpus, id string, files Files) string {
	tb.Helper()
	NeedDocker(tb)
	dir := files.Write(tb, Files{"app/Dockerfile": PuppetDockerfile}.Write(tb, filepath.Join(corpus, id)))
	Must(tb, os.Link(Puppet(tb), filepath.Join(dir, "app", "puppet")))
	return dir
}

// PuppetImage makes an image whose entrypoint is /puppet, for the length of a test.
func PuppetImage(tb testing.TB) string {
	tb.Helper()
	NeedDocker(tb)
	name := "test-puppet-" + uuid.NewString()[:8]
	// tar fails on a file that changes while it reads, as the puppet does when another test links to it.
	dir := tb.TempDir()
	Must(tb, files.Copy(Puppet(tb), filepath.Join(dir, "puppet")))
	Must(tb, os.Chmod(filepath.Join(dir, "puppet"), 0o755))
	archive := filepath.Join(dir, "image.tar")
	Must(tb, exec.Command("tar", "-C", dir, "-cf", archive, "puppet").Run())
	Docker(tb, "import", "--change", `ENTRYPOINT ["/puppet"]`, archive, name)
	tb.Cleanup(func() { _ = exec.Command("docker", "rmi", name).Run() })
	return name
}

// Leftovers lists what the CLI's processes have on the engine. They are told
// from others' by their cache folder, which is part of their owner label.
func (c *CLI) Leftovers() (things []string) {
	c.tb.Helper()
	const owner = `{{.Label "flagrant.owner"}}`
	listing := Docker(c.tb, "ps", "-a", "--format", "container {{.Names}} "+owner) + "\n" +
		Docker(c.tb, "network", "ls", "--format", "network {{.Name}} "+owner) + "\n" +
		Docker(c.tb, "volume", "ls", "--format", "volume {{.Name}} "+owner) + "\n"
	var ids []byte
	// The containerd store fails to list images while another test's is being removed.
	Eventually(c.tb, time.Minute, "the engine to list its images", func() bool {
		var err error
		ids, err = exec.Command("docker", "images", "-aq", "--filter", "label=flagrant.owner").Output()
		return err == nil
	})
	if images := strings.Fields(string(ids)); len(images) > 0 {
		// Another test's image may go between the two commands.
		out, _ := exec.Command("docker", append([]string{"image", "inspect", "--format", `image {{.RepoTags}} {{index .Config.Labels "flagrant.owner"}}`}, images...)...).Output()
		listing += string(out)
	}
	for line := range strings.Lines(listing) {
		if strings.Contains(line, c.Cache+string(filepath.Separator)) {
			things = append(things, strings.Join(strings.Fields(line)[:2], " "))
		}
	}
	return things
}

// LeftNothing fails the test if there are any Leftovers.
func (c *CLI) LeftNothing() {
	c.tb.Helper()
	if things := c.Leftovers(); len(things) > 0 {
		c.tb.Fatalf("left on the engine: %q", things)
	}
}

// NewDockerCLI returns a CLI for a test that deploys. The test fails if it
// leaves anything on the engine, and its build cache is removed.
func NewDockerCLI(tb testing.TB, env ...string) *CLI {
	tb.Helper()
	NeedDocker(tb)
	c := NewCLI(tb, env...)
	// A reaper may still be using it when the test ends.
	c.Cache = filepath.Join(scratch, uuid.NewString())
	c.Env = append(c.Env, "FLAGRANT_CACHE="+c.Cache)
	tb.Cleanup(func() {
		defer c.removeBuildCache()
		c.LeftNothing()
	})
	return c
}

// removeBuildCache does not use `clean --all`, which would take other people's kept targets.
func (c *CLI) removeBuildCache() {
	records, _ := os.ReadFile(filepath.Join(c.Cache, "layers", "shared"))
	if ids := strings.Fields(string(records)); len(ids) > 0 {
		_ = exec.Command("docker", "builder", "prune", "--force", "--filter", "id=^("+strings.Join(ids, "|")+")$").Run()
	}
}
