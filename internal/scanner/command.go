package scanner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"flagrant/internal/files"
	"flagrant/internal/redact"
	"flagrant/internal/scanner/supervise"
)

const versionTimeout = time.Minute

// A Command is a scanner that runs on this machine. It runs under this
// executable's `supervise` command, so it works only in the flagrant binary.
type Command struct{ file File }

// NewCommand returns the scanner that a file without an image defines.
func NewCommand(file File) *Command { return &Command{file} }

// Preflight checks the program and its variables, and asks for its version.
func (c *Command) Preflight(ctx context.Context) (Profile, error) {
	if c.file.Image != "" {
		return Profile{}, fmt.Errorf("scanner %s names an image, so it must run in a container", c.file.Name)
	}
	if err := c.file.Check(); err != nil {
		return Profile{}, err
	}
	version, err := c.probe(ctx)
	if err != nil {
		return Profile{}, fmt.Errorf("scanner %s: %w", c.file.Name, err)
	}
	profile, err := c.file.Profile(version)
	profile.Stamp.NoModel = c.file.CallsNoModel()
	return profile, err
}

// probe checks that the command could start, and returns what the version command prints.
func (c *Command) probe(ctx context.Context) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp("", "flagrant-version-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if _, err := c.job(c.file.Invocation(Task{Out: scratch, Source: scratch}, self)); err != nil {
		return "", err
	}
	invocation := c.file.VersionInvocation(scratch, self)
	if len(invocation.Args) == 0 {
		return "", nil
	}
	var stdout, stderr bytes.Buffer
	exit, err := c.run(ctx, invocation, versionTimeout, &stdout, &stderr)
	output := redact.Redactor{}.Secrets(c.file.secrets()...).String(stdout.String() + stderr.String())
	switch {
	case err != nil:
		return "", err
	case exit.TimedOut:
		return "", fmt.Errorf("version_command %q did not end within %s: repair it, or set version",
			invocation.Args, versionTimeout)
	case exit.Code != 0 || exit.Interrupted:
		return "", fmt.Errorf(
			"version_command %q exited with code %d: repair the installation, or set version\n%.2000s",
			invocation.Args, exit.Code, output)
	}
	return output, nil
}

// Scan runs the command, and returns once none of its processes is left.
func (c *Command) Scan(ctx context.Context, task Task) (Outcome, error) {
	self, err := os.Executable()
	if err != nil {
		return Outcome{}, err
	}
	// The command runs in another working folder, where a relative path would mean something else.
	for _, path := range []*string{&task.Out, &task.Source} {
		if *path == "" {
			continue
		}
		*path, err = filepath.Abs(*path)
		if err != nil {
			return Outcome{}, err
		}
	}
	exit, err := c.run(ctx, c.file.Invocation(task, self), task.Timeout, task.Stdout, task.Stderr)
	if err != nil {
		return Outcome{}, err
	}
	outcome := c.file.Outcome(ctx, exit, task.Out)
	outcome.Isolation = "none"
	return outcome, nil
}

func (c *Command) run(
	ctx context.Context, invocation Invocation, timeout time.Duration, stdout, stderr io.Writer,
) (Exit, error) {
	job, err := c.job(invocation)
	if err != nil {
		return Exit{}, err
	}
	job.Timeout = timeout
	result, err := supervise.Run(ctx, job, stdout, stderr)
	return Exit(result), err
}

func (c *Command) job(invocation Invocation) (supervise.Job, error) {
	program, err := c.file.findProgram(invocation.Args[0])
	if err != nil {
		return supervise.Job{}, err
	}
	dir := c.file.resolve(invocation.Dir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return supervise.Job{}, fmt.Errorf("the working folder %s does not exist: create it, or change dir", dir)
	}
	job := supervise.Job{
		Args: append([]string{program}, invocation.Args[1:]...), Dir: dir,
		Env: slices.Concat(c.file.OutputDefaults(), c.file.inherited(), invocation.Env), Stop: syscall.SIGTERM,
	}
	if invocation.Terminal {
		job.Terminal = supervise.Size{Rows: TerminalRows, Columns: TerminalColumns}
	}
	if c.file.StopSignal == "SIGINT" {
		job.Stop = syscall.SIGINT
	}
	return job, nil
}

// findProgram looks for a bare name on the PATH, and otherwise beside the scanner file.
func (f File) findProgram(name string) (string, error) {
	bare := !strings.Contains(name, "/")
	if bare {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	path, err := exec.LookPath(f.resolve(name))
	switch {
	case err == nil && (!bare || f.folder != ""):
		return path, nil
	case errors.Is(err, os.ErrPermission):
		return "", fmt.Errorf("%s is not executable: run chmod +x on it, or name its interpreter first",
			f.resolve(name))
	case strings.Contains(name, " "):
		return "", fmt.Errorf(
			"no program %q: no shell splits the command, so give the program and each argument separately", name)
	case bare:
		return "", fmt.Errorf("the program %s is not on the PATH: install it, or give its path", name)
	}
	return "", fmt.Errorf("no program at %s: correct its path", f.resolve(name))
}

// resolve makes a path in the file absolute.
func (f File) resolve(path string) string {
	absolute, _ := filepath.Abs(files.Resolve(f.folder, path))
	return absolute
}
