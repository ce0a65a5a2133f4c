package scanner

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// An Invocation is a scanner file's command, made ready for one task.
type Invocation struct {
	Args []string
	// Dir is empty when the file names no working folder.
	Dir string
	// Env holds the variables that the file passes on or sets, and the
	// FLAGRANT_ ones, as NAME=value. Later entries win.
	Env []string
	// Terminal says that the command runs in one.
	Terminal bool
}

// Invocation replaces the placeholders in the file's command. The task's paths,
// and the path of Flagrant's executable, must be the ones that the scanner sees.
func (f File) Invocation(task Task, flagrant string) Invocation {
	invocation := f.invocation(f.Command, task, flagrant)
	invocation.Terminal = f.TTY
	return invocation
}

// VersionInvocation is the Invocation of the file's version command. Its Args
// are empty when nothing needs to be run. out is a scratch folder.
func (f File) VersionInvocation(out, flagrant string) Invocation {
	if f.Version != "" {
		return Invocation{}
	}
	return f.invocation(f.VersionCommand, Task{Out: out}, flagrant)
}

func (f File) invocation(command []string, task Task, flagrant string) Invocation {
	values := [][2]string{
		{"url", task.URL}, {"goal", task.Goal}, {"out", task.Out}, {"source", task.Source},
		{"timeout", strconv.Itoa(int(math.Ceil(task.Timeout.Seconds())))},
	}
	placeholders := []string{"{flagrant}", flagrant}
	variables := []string{"FLAGRANT_PORTS=" + portList(task.Ports), "FLAGRANT_CALLBACK_HOST=" + task.CallbackHost}
	for _, pair := range values {
		name, value := pair[0], pair[1]
		// ${url} is a variable of the scanner's own shell, and stays as it is.
		placeholders = append(placeholders, "${"+name+"}", "${"+name+"}", "{"+name+"}", value)
		variables = append(variables, "FLAGRANT_"+strings.ToUpper(name)+"="+value)
	}
	// A single pass keeps a placeholder inside a corpus's text from being replaced.
	expand := strings.NewReplacer(placeholders...).Replace

	invocation := Invocation{Dir: expand(f.Dir), Env: f.passedOn()}
	for _, arg := range command {
		invocation.Args = append(invocation.Args, expand(arg))
	}
	for _, name := range slices.Sorted(maps.Keys(f.SetEnv)) {
		invocation.Env = append(invocation.Env, name+"="+expand(f.SetEnv[name]))
	}
	invocation.Env = append(invocation.Env, variables...)
	return invocation
}

// portList gives "80/tcp=localhost:49153 53/udp=localhost:49154".
func portList(ports []Port) string {
	entries := make([]string, len(ports))
	for i, port := range ports {
		entries[i] = strconv.Itoa(port.ContainerPort) + "/" + port.Protocol + "=" + port.Address
	}
	return strings.Join(entries, " ")
}

// checkPlaceholders refuses a misspelt placeholder, such as {URL} or {target}.
// The scanner would never learn of the target, and be scored a miss. Other
// braces are left alone, as scripts and payloads are full of them.
func (f File) checkPlaceholders() error {
	known := []string{"url", "goal", "out", "source", "timeout", "flagrant"}
	slips := []string{"target", "target_url", "uri", "host", "output", "outdir", "out_dir", "src"}
	for _, arg := range f.Command {
		_, value := cutOption(arg)
		inside, opened := strings.CutPrefix(value, "{")
		name, _, closed := strings.Cut(inside, "}")
		if !opened || !closed || slices.Contains(known, name) {
			continue
		}
		plain := strings.ToLower(strings.Trim(name, "{ "))
		if slices.Contains(known, plain) || slices.Contains(slips, plain) {
			return fmt.Errorf("scanner %s: %s holds no placeholder: write {url}, {goal}, {out}, {source} or {timeout}",
				f.Name, value)
		}
	}
	return nil
}

// cutOption splits "--name=value" into "--name=" and "value". Any other argument is all value.
func cutOption(arg string) (option, value string) {
	if name, value, found := strings.Cut(arg, "="); found && strings.HasPrefix(name, "-") {
		return name + "=", value
	}
	return "", arg
}
