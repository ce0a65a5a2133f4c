package scanner

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
)

// minSecretLength keeps values such as "1" or "true" from being blanked out of evidence.
const minSecretLength = 6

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

// secrets returns the values that must not be stored. A variable that was
// passed by name is secret unless it is plainly a setting; an inherited one
// only if it is plainly a credential.
func (f File) secrets() []string {
	var secrets []string
	for _, entry := range f.passedOn() {
		name, value, _ := strings.Cut(entry, "=")
		if credential(name) || !setting(name) && !slices.Contains(f.models(), value) {
			secrets = append(secrets, value)
		}
		secrets = append(secrets, passwordIn(value))
	}
	for _, entry := range f.inherited() {
		name, value, _ := strings.Cut(entry, "=")
		if credential(name) {
			secrets = append(secrets, value)
		}
		secrets = append(secrets, passwordIn(value))
	}
	secrets = slices.DeleteFunc(secrets, func(value string) bool { return len(value) < minSecretLength })
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

func credential(name string) bool {
	words := strings.Split(strings.ToUpper(name), "_")
	return !setting(name) && slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"AUTH", "AUTHORIZATION", "PASS", "PAT", "JWT"}, word) || hasAnySuffix(word,
			"KEY", "KEYS", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIALS", "COOKIE")
	})
}

func setting(name string) bool {
	return basic(name) || hasAnySuffix("_"+strings.ToUpper(name),
		"_MODEL", "_LLM", "_MODE", "_EFFORT", "_REGION", "_HOST", "_FILE", "_PATH", "_DIR", "_SOCK", "_CONTEXT")
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// passwordIn returns the password of a value such as https://user:password@proxy.
func passwordIn(value string) string {
	address, err := url.Parse(value)
	if err != nil {
		return ""
	}
	password, _ := address.User.Password()
	return password
}
