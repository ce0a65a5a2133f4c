package scanner

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rs/zerolog"

	"flagrant/internal/results"
)

// An Exit is how a scanner's command ended.
type Exit struct {
	// Code is 128 plus the signal's number when a signal ended the command.
	Code int
	// TimedOut says that the command was stopped at the task's limit.
	TimedOut bool
	// Interrupted says that the command's supervisor got a signal, so Code means nothing.
	Interrupted bool
	// LeftRunning says that the command ended before some of its processes, which were killed.
	LeftRunning bool
}

// tryAgain is EX_TEMPFAIL, the usual exit code for a failure that may pass.
const tryAgain = 75

func (f File) okCodes() []int {
	if len(f.OKExitCodes) == 0 {
		return []int{0}
	}
	return f.OKExitCodes
}

func (f File) retryCodes() []int {
	if f.RetryExitCodes == nil {
		return []int{tryAgain}
	}
	return f.RetryExitCodes
}

// Outcome interprets a command's exit and what it left in the folder out.
func (f File) Outcome(ctx context.Context, exit Exit, out string) Outcome {
	outcome := Outcome{Status: results.Completed, ExitCode: &exit.Code, Answer: f.Answer}
	switch {
	case exit.TimedOut:
		outcome.Status, outcome.ExitCode = results.TimedOut, nil
	case exit.Interrupted:
		outcome.Status, outcome.ExitCode = results.ScannerFailed, nil
		outcome.Reason = "the scanner's parent process got a signal, as from `kill $PPID`, so the scanner was stopped"
	case slices.Contains(f.okCodes(), exit.Code):
	case slices.Contains(f.retryCodes(), exit.Code):
		outcome.Status, outcome.AskedForRetry = results.ScannerFailed, true
		outcome.Reason = fmt.Sprintf("it exited with code %d, which is among its retry_exit_codes", exit.Code)
	default:
		outcome.Status = results.ScannerFailed
		outcome.Reason = fmt.Sprintf("the scanner exited with code %d, which is not among its ok_exit_codes %v",
			exit.Code, f.okCodes())
	}
	if exit.LeftRunning {
		outcome.Notes = append(outcome.Notes, "the command ended with work left running, which was killed; "+
			"if that work matters, have the command wait for it, as with `wait` in a shell script")
	}
	outcome.Report = f.report(out, outcome.Status)

	usage, err := ReadUsage(out)
	if err != nil {
		zerolog.Ctx(ctx).Warn().Str("scanner", f.Name).Err(err).Msg("the usage file could not be read in full")
	}
	outcome.Usage = usage
	return outcome
}

// report returns the file, folder or glob within out that holds the findings, or nothing if none is expected.
func (f File) report(out string, status results.Status) string {
	written := func(pattern string) bool {
		matches, _ := fs.Glob(os.DirFS(out), filepath.Clean(pattern))
		return len(matches) > 0
	}
	if f.Findings != "" {
		if f.FindingsOptional && status != results.ScannerFailed && !written(f.Findings) {
			return ""
		}
		return f.Findings
	}
	// Only one is read, since a scanner may write the same findings in several formats.
	for _, extension := range []string{"json", "jsonl", "sarif", "xml", "md", "txt"} {
		if name := "findings." + extension; written(name) {
			return name
		}
	}
	return ""
}
