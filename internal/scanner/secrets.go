package scanner

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// minSecretLength keeps values such as "1" or "true" from being blanked out of evidence.
const minSecretLength = 6

// secrets returns the values that must not be stored.
func (f File) secrets() []string {
	secrets := f.argumentSecrets()
	f.eachVariable(func(name, value string, private bool) {
		if private && !plainSetting(name, value) {
			secrets = append(secrets, value)
		}
		secrets = append(secrets, secretsInText(value)...)
	})
	return longEnough(secrets)
}

// privateValues returns the values of variables that are cut out of the command before it is digested.
func (f File) privateValues() []string {
	var values []string
	f.eachVariable(func(_, value string, private bool) {
		if private {
			values = append(values, value)
		}
		values = append(values, secretsInText(value)...)
	})
	return longEnough(values)
}

// eachVariable visits the variables that the scanner gets, and says which are
// private to judge by their names. One that the file names is private unless it
// is plainly a setting, and an inherited one only if it is plainly a credential.
func (f File) eachVariable(visit func(name, value string, private bool)) {
	for _, entry := range f.passedOn() {
		name, value, _ := strings.Cut(entry, "=")
		visit(name, value, credential(name) || !setting(name) && !slices.Contains(f.models(), value))
	}
	for _, entry := range f.inherited() {
		name, value, _ := strings.Cut(entry, "=")
		visit(name, value, credential(name))
	}
}

func longEnough(values []string) []string {
	values = slices.DeleteFunc(values, func(value string) bool { return len(value) < minSecretLength })
	slices.Sort(values)
	return slices.Compact(values)
}

// words splits the name of a variable, an option or a file, in upper case.
func words(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return strings.ContainsRune("_-./", r) })
}

func hasWord(name string, wanted ...string) bool {
	return slices.ContainsFunc(words(name), func(word string) bool { return slices.Contains(wanted, word) })
}

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

func credentialWord(word string) bool {
	whole := []string{"AUTH", "AUTHORIZATION", "BEARER", "PASS", "PW", "PWD", "PIN", "OTP", "PAT", "JWT", "CRED", "CREDS"}
	return slices.Contains(whole, word) ||
		hasAnySuffix(word, "KEY", "KEYS", "TOKEN", "SECRET", "PASSWORD", "PASSWD",
			"PASSPHRASE", "CREDENTIALS", "COOKIE")
}

func credential(name string) bool {
	return !setting(name) && slices.ContainsFunc(words(name), credentialWord)
}

// setting reports whether a variable's name alone shows that it is no secret.
func setting(name string) bool {
	return basic(name) || name == "PWD" || hasAnySuffix("_"+strings.ToUpper(name),
		"_MODEL", "_LLM", "_MODE", "_EFFORT", "_REGION", "_HOST", "_FILE", "_PATH", "_DIR", "_SOCK", "_CONTEXT")
}

var (
	quantity   = regexp.MustCompile(`^-?\d[\d_,.]{0,11}[A-Za-z]{0,3}$`)
	plainWords = regexp.MustCompile(`^[A-Za-z][a-z]{0,15}([ ,]+[A-Za-z][a-z]{0,15})*\.?$`)
)

// plainSetting reports whether a variable's name and value together show that it is no secret.
func plainSetting(name, value string) bool {
	if credential(name) {
		return quantity.MatchString(value) &&
			hasWord(name, "MAX", "MIN", "LIMIT", "BUDGET", "COUNT", "LENGTH", "SIZE", "TTL", "TIMEOUT")
	}
	return len(value) < minSecretLength || quantity.MatchString(value) || plainWords.MatchString(value) ||
		hasWord(name, "MODEL", "MODELS", "PROVIDER", "VERSION", "IMAGE", "LEVEL", "PROMPT", "STRATEGY", "FORMAT") &&
			!strings.Contains(value, "://")
}

var (
	// keyShape matches the keys of model providers, GitHub, GitLab, Slack, AWS and Google, and any JWT.
	keyShape = regexp.MustCompile(`\b(?:(?:sk-|xai-|gsk_|hf_|gh[pousr]_|github_pat_|glpat-|xox[abp]-)[\w-]{20,}` +
		`|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`)
	address = regexp.MustCompile(`\b[a-z][a-z0-9+]*://[^\s"']+`)

	// These match a name and then its value, in one argument or in a script for a shell.
	assignment = regexp.MustCompile(`(?:^|\s)([\w-]+)=("[^"]*"|'[^']*'|[^\s;&|]+)`)
	header     = regexp.MustCompile(`(?:-H|^|["'=\n])([\w-]+): *(?i:(?:bearer|basic|token) +)?([^"'\n]+)`)
	option     = regexp.MustCompile(`(?:^|\s)(--?[\w-]+) +("[^"]*"|'[^']*'|[^\s;&|-][^\s;&|]*)`)
	// userAndPassword is the value of curl's --user. A host and its port look much the same.
	userAndPassword = regexp.MustCompile(`^[\w.@-]+:(\d*[^\d/].*)$`)
)

// secretsInText returns the well-known keys in a text, and the credentials in its URLs.
func secretsInText(text string) []string {
	secrets := keyShape.FindAllString(text, -1)
	for _, found := range address.FindAllString(text, -1) {
		parsed, err := url.Parse(found)
		if err != nil {
			continue
		}
		password, hasPassword := parsed.User.Password()
		secrets = append(secrets, password)
		// A token may stand in for the user's name.
		const longestName = 16
		if user := parsed.User.Username(); len(user) > longestName || !hasPassword && !plainWords.MatchString(user) {
			secrets = append(secrets, user)
		}
		for name, values := range parsed.Query() {
			if credential(name) || hasWord(name, "SIG", "SIGNATURE") {
				secrets = append(secrets, values...)
			}
		}
	}
	return secrets
}

// argumentSecrets returns the credentials that are written in the file's commands, the longest first.
func (f File) argumentSecrets() []string {
	var secrets []string
	args := slices.Concat(f.Command, f.VersionCommand)
	for i, arg := range args {
		secrets = append(secrets, secretsInText(arg)...)
		if name, value := cutOption(arg); name != "" {
			secrets = append(secrets, f.namedSecret(strings.TrimSuffix(name, "="), value))
		} else if i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.ContainsAny(args[i-1], "= ") {
			secrets = append(secrets, f.namedSecret(args[i-1], arg))
		}
		for _, pattern := range []*regexp.Regexp{assignment, header, option} {
			for _, pair := range pattern.FindAllStringSubmatch(arg, -1) {
				secrets = append(secrets, f.namedSecret(pair[1], strings.Trim(pair[2], `"' `)))
			}
		}
	}
	secrets = longEnough(slices.DeleteFunc(secrets, reference.MatchString))
	slices.SortStableFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return secrets
}

// reference matches what only stands for a value: a placeholder, or a shell's variable or command.
var reference = regexp.MustCompile(`\{(url|goal|out|source|timeout|flagrant)\}|(^|[ =:])\$([({]|[A-Za-z_]\w*$)`)

// namedSecret returns the secret in the value of an option, header or variable, if it has one.
func (f File) namedSecret(name, value string) string {
	if name == "-u" || name == "--user" || name == "--proxy-user" {
		if parts := userAndPassword.FindStringSubmatch(value); parts != nil && !quantity.MatchString(parts[1]) {
			return parts[1]
		}
	}
	all := words(name)
	if len(all) == 0 || !credentialWord(all[len(all)-1]) || plainSetting(name, value) {
		return ""
	}
	// After a switch such as --no-auth comes some other argument. --sort-key and --auth take a word.
	isSwitch := slices.Contains([]string{"NO", "USE", "SKIP", "IGNORE", "DROP", "DISABLE", "ASK"}, all[0])
	takesWord := hasAnySuffix(all[len(all)-1], "KEY", "KEYS", "AUTH") && !strings.Contains(strings.Join(all, ""), "API")
	if isSwitch || takesWord && plainWords.MatchString(value) ||
		strings.HasPrefix(value, "-") || strings.Contains(value, "://") || f.namedFile(value) != "" {
		return ""
	}
	return value
}
