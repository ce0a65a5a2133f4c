package engine

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
)

// A stepID names a step as BuildKit shows it.
type stepID struct {
	stage  string
	number int
}

// A runStep is a RUN instruction.
type runStep struct {
	command string
	// flagged says that it runs with the flag in its environment.
	flagged bool
}

// runSteps reads a Dockerfile's RUN instructions. One that cannot be parsed has
// none: its build fails, or uses a frontend of its own.
func runSteps(dockerfile string, args map[string]string, flag string) map[stepID]runStep {
	file, err := os.Open(dockerfile)
	if err != nil {
		return nil
	}
	defer file.Close()
	parsed, err := parser.Parse(file)
	if err != nil {
		return nil
	}
	stages, _, err := instructions.Parse(parsed.AST, nil)
	if err != nil {
		return nil
	}
	carriesFlag := func(arg instructions.KeyValuePairOptional) bool {
		return holdsFlag(args[arg.Key], flag)
	}
	steps, inScope := map[stepID]runStep{}, map[string]bool{}
	for i, stage := range stages {
		name, step := stage.Name, 0
		if name == "" || len(stages) == 1 {
			name = fmt.Sprint("stage-", i)
		}
		inherited, onStage := inScope[strings.ToLower(stage.BaseName)]
		if inScope[name] = inherited; !onStage && stage.BaseName != "scratch" {
			step++ // FROM is a step only when it loads an image
		}
		for _, command := range stage.Commands {
			switch command := command.(type) {
			case *instructions.ArgCommand:
				inScope[name] = inScope[name] || slices.ContainsFunc(command.Args, carriesFlag)
			case *instructions.CopyCommand, *instructions.AddCommand, *instructions.WorkdirCommand:
				step++
			case *instructions.RunCommand:
				step++
				run := runStep{flagged: inScope[name]}
				if len(command.Files) == 0 { // a here-document is not run as it is written
					run.command = strings.Join(command.CmdLine, " ")
				}
				steps[stepID{name, step}] = run
			}
		}
	}
	return steps
}

// holdsFlag is false for a build that has no flag.
func holdsFlag(text, flag string) bool { return flag != "" && strings.Contains(text, flag) }
