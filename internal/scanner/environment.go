package scanner

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// withheld reports whether a variable can hold a flag, the way to the answers,
// or a credential of Flagrant's own.
func withheld(name string) bool {
	name = strings.ToUpper(name)
	return slices.Contains([]string{"FLAG", "FLAGRANT_QUEUE", "DROST_REPO"}, name) ||
		strings.HasPrefix(name, "JUDGE_") || strings.HasPrefix(name, "MODEL_API_KEY") ||
		strings.HasPrefix(name, "PG") && !strings.Contains(name, "_")
}

// basic reports whether ordinary programs need a variable. Proxy settings are
// left out: they would send the scanner's traffic somewhere else.
func basic(name string) bool {
	return strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "XDG_") || slices.Contains([]string{
		"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TZ", "TMPDIR",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "JAVA_HOME", "VIRTUAL_ENV",
	}, name)
}

// inherited returns what a command on this machine gets without asking for it.
func (f File) inherited() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return withheld(name) || !f.inherits && !basic(name)
	})
}

// passedOn returns the variables that the file names.
func (f File) passedOn() []string {
	var entries []string
	for _, name := range slices.Concat(f.Env, f.OptionalEnv) {
		if value, set := os.LookupEnv(name); set && !withheld(name) {
			entries = append(entries, name+"="+value)
		}
	}
	return entries
}

// Check fails when a variable that the file requires is unset or empty, or a placeholder is misspelt.
func (f File) Check() error {
	missing := slices.DeleteFunc(slices.Clone(f.Env), func(name string) bool { return os.Getenv(name) != "" })
	if len(missing) > 0 {
		return fmt.Errorf("scanner %s needs %s: export a value first", f.Name, strings.Join(missing, " and "))
	}
	return f.checkPlaceholders()
}
