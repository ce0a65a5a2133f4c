package scanner

import "fmt"

// The size of the terminal that a file asks for with tty. It is wide so that programs do not fold their lines.
const (
	TerminalRows    = 50
	TerminalColumns = 1000
)

// OutputDefaults returns variables, as NAME=value, that keep a scanner's output
// whole. Any value that the user or the image gives them wins.
func (f File) OutputDefaults() []string {
	// Python and Perl hold back what they print to a file, and lose it when a signal ends them.
	defaults := []string{"PYTHONUNBUFFERED=1", "PERL5OPT=-M5;$|=1"}
	if f.TTY {
		defaults = append(defaults,
			"TERM=xterm", fmt.Sprint("LINES=", TerminalRows), fmt.Sprint("COLUMNS=", TerminalColumns))
	}
	return defaults
}
