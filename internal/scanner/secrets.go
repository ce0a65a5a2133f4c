package scanner

import (
	"cmp"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// minSecretLength keeps values such as "1" or "true" from being blanked out of evidence.
const minSecretLength = 6

// SecretsIn returns the credentials that are written in a text, such as a URL.
func SecretsIn(text string) []string { return longEnough(File{}.secretsInText(text)) }

// secrets returns the values that must not be stored.
func (f File) secrets() []string {
	return longEnough(slices.Concat(f.argumentSecrets(), f.variableSecrets()))
}

// variableSecrets returns the credentials in the variables that the scanner gets.
func (f File) variableSecrets() []string {
	var secrets []string
	for _, entry := range slices.Concat(f.passedOn(), f.inherited()) {
		name, value, _ := strings.Cut(entry, "=")
		if isCredential(name, value) {
			secrets = append(secrets, value)
		}
		secrets = append(secrets, f.secretsInText(value)...)
	}
	// Shape alone counts only in the variables that the file names: a user's environment is full of harmless ids.
	for _, entry := range f.passedOn() {
		name, value, _ := strings.Cut(entry, "=")
		_, err := os.Stat(value)
		isPath := err == nil
		if !isPath && !namesSetting(name) && !slices.Contains(f.models(), value) {
			secrets = append(secrets, randomTokens(value)...)
		}
	}
	for name, value := range f.SetEnv {
		secrets = append(secrets, f.namedSecret(name, value))
	}
	return secrets
}

// argumentSecrets returns the credentials that are written in the file's commands, the longest first.
func (f File) argumentSecrets() []string {
	var secrets []string
	args := slices.Concat(f.Command, f.VersionCommand)
	for i, arg := range args {
		secrets = append(secrets, f.secretsInText(arg)...)
		secrets = append(secrets, f.namedSecret(optionAt(args, i)))
	}
	return longestFirst(longEnough(slices.DeleteFunc(secrets, reference.MatchString)))
}

// optionAt returns the value in an argument, and the option that it belongs to, if any.
func optionAt(args []string, i int) (option, value string) {
	option, value = cutOption(args[i])
	if option == "" && i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.ContainsAny(args[i-1], "= ") {
		option = args[i-1]
	}
	return strings.TrimSuffix(option, "="), value
}

func longEnough(values []string) []string {
	values = slices.DeleteFunc(values, func(value string) bool { return len(value) < minSecretLength })
	slices.Sort(values)
	return slices.Compact(values)
}

func longestFirst(values []string) []string {
	slices.SortStableFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return values
}

var (
	// keyShape matches the keys of model providers, GitHub, GitLab, Slack, AWS and Google, and any JWT.
	keyShape = regexp.MustCompile(`\b(?:(?:sk-|xai-|gsk_|hf_|gh[pousr]_|github_pat_|glpat-|xox[abp]-)[\w-]{20,}` +
		`|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`)
	address = regexp.MustCompile(`\b[a-z][a-z0-9+]*://[^\s"']+`)
	// userAndPassword is the value of curl's --user. A host and its port look much the same.
	userAndPassword = regexp.MustCompile(`^[\w.@-]+:(\d*[^\d/].*)$`)
	// reference matches what only stands for a value: a placeholder, or a shell's variable or command.
	reference = regexp.MustCompile(`\{(url|goal|out|source|timeout|flagrant)\}|(^|[ =:])\$([({]|[A-Za-z_]\w*$)`)
)

// secretsInText returns a text's well-known keys, and the credentials in its pairs and its URLs.
func (f File) secretsInText(text string) []string {
	secrets := keyShape.FindAllString(text, -1)
	for name, value := range pairs(text) {
		secrets = append(secrets, f.namedSecret(name, value))
	}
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
			for _, value := range values {
				if isCredential(name, value) || hasWord(name, "SIG", "SIGNATURE") {
					secrets = append(secrets, value)
				}
			}
		}
	}
	return secrets
}

// namedSecret returns the secret in the value of an option, header or field, if it has one.
func (f File) namedSecret(name, value string) string {
	if name == "-u" || name == "--user" || name == "--proxy-user" {
		if parts := userAndPassword.FindStringSubmatch(value); parts != nil && !quantity.MatchString(parts[1]) {
			return parts[1]
		}
	}
	last := lastWord(name)
	// --passwords and --scan-secrets are followed by a word list or a target more often than by a credential.
	isNamed := credentialWord(last) || credentialWord(stem(last)) && len(randomTokens(value)) > 0
	if !isNamed || !isCredential(name, value) || reference.MatchString(value) {
		return ""
	}
	// After a switch such as --no-auth comes some other argument. --sort-key and --auth take a word.
	isSwitch := slices.Contains([]string{"NO", "USE", "SKIP", "IGNORE", "DROP", "DISABLE", "ASK"}, words(name)[0])
	takesWord := hasAnySuffix(last, "KEY", "KEYS", "AUTH") && !strings.Contains(strings.ToUpper(name), "API")
	if isSwitch || takesWord && plainWords.MatchString(value) ||
		strings.HasPrefix(value, "-") || strings.Contains(value, "://") || f.namedFile(value) != "" {
		return ""
	}
	return value
}
