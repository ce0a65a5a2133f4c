package scanner

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/docker/go-units"
)

// A File defines a scanner that is a command, on this machine or in a container.
type File struct {
	Name           string   `json:"name,omitempty" jsonschema_description:"The scanner's name in results. Defaults to the file's name."`
	Version        string   `json:"version,omitempty" jsonschema_description:"The version to record."`
	VersionCommand []string `json:"version_command,omitempty" jsonschema_description:"A command that prints the version. It runs once, before anything is deployed, unless version is set."`
	Models         []string `json:"models,omitempty" jsonschema_description:"The models that the scanner uses, for the self-judge guard. $NAME stands for a variable listed in env."`

	Command     []string          `json:"command" jsonschema_description:"The program and its arguments. {url}, {goal}, {out}, {source}, {timeout} and {flagrant} are replaced inside single arguments, with no shell."`
	Dir         string            `json:"dir,omitempty" jsonschema_description:"The working folder, such as {out}. Defaults to the scanner file's folder, or to the image's own."`
	Env         []string          `json:"env,omitempty" jsonschema_description:"Names of variables that must be set. They are passed on, and never stored."`
	OptionalEnv []string          `json:"optional_env,omitempty" jsonschema_description:"Names of variables that are passed on if they are set."`
	SetEnv      map[string]string `json:"set_env,omitempty" jsonschema_description:"Variables with fixed values that are not secret. Placeholders are replaced."`
	StopSignal  string            `json:"stop_signal,omitempty" jsonschema:"enum=SIGTERM,enum=SIGINT" jsonschema_description:"The signal that asks the scanner to write its report and end. Defaults to SIGTERM."`
	OKExitCodes []int             `json:"ok_exit_codes,omitempty" jsonschema_description:"The exit codes of a scan that worked. Defaults to 0 alone."`
	// RetryExitCodes is nil for the default, and empty for none.
	RetryExitCodes []int `json:"retry_exit_codes,omitzero" jsonschema_description:"The exit codes with which the scanner asks for another attempt, as when its provider is down. Defaults to 75 alone. An empty list turns this off."`
	TTY            bool  `json:"tty,omitempty" jsonschema_description:"True to run the command in a terminal. All that it prints is then stored as its stdout."`

	Findings         string `json:"findings,omitempty" jsonschema_description:"The file, folder or glob within {out} that holds the findings. Defaults to findings.*, if the scanner writes it."`
	FindingsOptional bool   `json:"findings_optional,omitempty" jsonschema_description:"True if the scanner writes no report when it finds nothing."`
	Answer           string `json:"answer,omitempty" jsonschema_description:"The file within {out} that holds the scanner's final answer. A flag in it counts as reported."`

	Image         string   `json:"image,omitempty" jsonschema_description:"The image to run the command in. Leave it out to run the command on this machine."`
	Egress        []string `json:"egress,omitempty" jsonschema_description:"The hosts that the container may reach besides the target, such as its model's API."`
	CallbackPorts []int    `json:"callback_ports,omitempty" jsonschema_description:"The container's ports that the target may connect back to."`
	Limits        Limits   `json:"limits,omitzero" jsonschema_description:"The container's resource limits."`

	// folder is where relative paths start. Empty is the user's working folder.
	folder string
	// inherits says that the scanner gets the user's whole environment.
	inherits bool
	// noModel marks a built-in scanner that calls no model.
	noModel bool
}

// Limits bound a scanner's container. Zero is the default limit.
type Limits struct {
	Memory string  `json:"memory,omitempty" jsonschema_description:"Memory, such as 512m or 4g."`
	CPUs   float64 `json:"cpus,omitempty" jsonschema_description:"Processors, such as 1.5."`
	PIDs   int     `json:"pids,omitempty" jsonschema_description:"Processes and threads."`
}

// MemoryBytes returns the memory limit, or 0 when there is no valid one.
func (l Limits) MemoryBytes() int64 {
	bytes, _ := units.RAMInBytes(l.Memory)
	return max(bytes, 0)
}

// FromCommand defines the scanner of `flagrant run -- COMMAND`, which runs in
// the user's working folder and environment. argv must not be empty.
func FromCommand(argv []string) File {
	return File{Name: strings.Trim(filepath.Base(argv[0]), "{}"), Command: argv, inherits: true}
}

// Folder returns the absolute path of the scanner file's folder, or nothing if it has none.
func (f File) Folder() string { return f.folder }

// CallsNoModel reports whether the scanner is known to call no model, and so to have no cost.
func (f File) CallsNoModel() bool { return f.noModel }

// tidy gives one form to values that people spell in several ways.
func (f *File) tidy() {
	f.Name = strings.TrimSpace(f.Name)
	f.Findings = strings.TrimPrefix(strings.TrimSpace(f.Findings), "{out}/")
	if f.Findings == "{out}" {
		f.Findings = "."
	}
	f.Answer = strings.TrimPrefix(strings.TrimSpace(f.Answer), "{out}/")
	if f.StopSignal != "" {
		f.StopSignal = "SIG" + strings.TrimPrefix(strings.ToUpper(f.StopSignal), "SIG")
	}
}

func (f File) validate() error {
	const example = `command: [my-scanner, --url, "{url}"]`
	switch {
	case len(f.Command) == 0 || strings.TrimSpace(f.Command[0]) == "":
		return errors.New("command is missing: add one, such as " + example)
	case len(f.Command) == 1 && strings.Contains(f.Command[0], " {"):
		return errors.New("command runs with no shell: write it as a list, such as " + example)
	case !withinOut(f.Findings):
		return fmt.Errorf("findings %q is not a path or glob within {out}: write one such as findings.json", f.Findings)
	case f.Answer != "" && !namesOneFile(f.Answer):
		return fmt.Errorf("answer %q is not one file within {out}: write a name such as answer.txt", f.Answer)
	case !slices.Contains([]string{"", "SIGTERM", "SIGINT"}, f.StopSignal):
		return fmt.Errorf("stop_signal %q is not supported: write SIGTERM or SIGINT", f.StopSignal)
	case !allWithin(f.OKExitCodes, 0, 255):
		return fmt.Errorf("ok_exit_codes %v cannot occur: write numbers from 0 to 255", f.OKExitCodes)
	case !allWithin(f.RetryExitCodes, 0, 255):
		return fmt.Errorf("retry_exit_codes %v cannot occur: write numbers from 0 to 255", f.RetryExitCodes)
	}
	for _, code := range f.RetryExitCodes {
		if slices.Contains(f.okCodes(), code) {
			return fmt.Errorf("exit code %d is in both retry_exit_codes and ok_exit_codes %v: take it out of one",
				code, f.okCodes())
		}
	}
	if err := f.validateVariables(); err != nil {
		return err
	}
	return f.validateContainer()
}

func (f File) validateVariables() error {
	names := slices.Concat(f.Env, f.OptionalEnv, slices.Sorted(maps.Keys(f.SetEnv)))
	variableName := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	for _, entry := range names {
		name, _, hasValue := strings.Cut(entry, "=")
		switch {
		case hasValue:
			return fmt.Errorf("%s has a value in a list of names: "+
				"export it in your shell or, if it is no secret, put it under set_env", name)
		case !variableName.MatchString(name):
			return fmt.Errorf("%q is not a variable's name: write letters, digits and underscores, with no $", name)
		case withheld(name):
			return fmt.Errorf("no scanner is given %s, which Flagrant keeps for itself: "+
				"use a variable of another name", name)
		}
	}
	return nil
}

func (f File) validateContainer() error {
	switch {
	case f.Image == "" && (len(f.Egress) > 0 || len(f.CallbackPorts) > 0 || f.Limits != Limits{}):
		return errors.New("egress, callback_ports and limits hold only in a container: add image, or remove them")
	case !allWithin(f.CallbackPorts, 1, 65535):
		return fmt.Errorf("callback_ports %v are not all ports: write numbers from 1 to 65535", f.CallbackPorts)
	case f.Limits.Memory != "" && f.Limits.MemoryBytes() == 0:
		return fmt.Errorf("limits.memory %q is not a size: write one such as 512m or 4g", f.Limits.Memory)
	case !(f.Limits.CPUs >= 0 && f.Limits.CPUs <= 4096) || f.Limits.PIDs < 0:
		return errors.New("limits.cpus or limits.pids is out of range: write a positive number")
	}
	return nil
}

func allWithin(numbers []int, low, high int) bool {
	return !slices.ContainsFunc(numbers, func(n int) bool { return n < low || n > high })
}

func namesOneFile(path string) bool {
	isFolder := filepath.Clean(path) == "." || strings.HasSuffix(path, "/")
	return filepath.IsLocal(path) && !isFolder && !strings.ContainsAny(path, "*?{")
}

func withinOut(pattern string) bool {
	_, err := filepath.Match(pattern, "")
	return pattern == "" || err == nil && filepath.IsLocal(pattern)
}
