package scanner

import (
	"regexp"
	"slices"
	"strings"
)

// words splits the name of a variable, an option or a file, in upper case.
func words(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return strings.ContainsRune("_-./", r) })
}

func hasWord(name string, wanted ...string) bool {
	return slices.ContainsFunc(words(name), func(word string) bool { return slices.Contains(wanted, word) })
}

// lastWord returns the word that says what a name stands for: a report template is a template, and no report.
func lastWord(name string, ignored ...string) string {
	for _, word := range slices.Backward(words(name)) {
		if !slices.Contains(ignored, word) && stem(word) != "" {
			return word
		}
	}
	return ""
}

// stem returns a word without its number or its plural.
func stem(word string) string { return strings.TrimSuffix(strings.TrimRight(word, "0123456789"), "S") }

func hasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

func credentialWord(word string) bool {
	word = strings.TrimRight(word, "0123456789")
	whole := []string{"AUTH", "AUTHORIZATION", "BEARER", "PASS", "PW", "PWD", "PIN", "OTP", "PAT", "JWT", "CRED", "CREDS"}
	return slices.Contains(whole, word) ||
		hasAnySuffix(word, "KEY", "KEYS", "TOKEN", "SECRET", "PASSWORD", "PASSWD",
			"PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "COOKIE")
}

// namesSetting reports whether a name alone shows that its value is no secret.
func namesSetting(name string) bool {
	return keptInDigest(name) || slices.Contains([]string{
		"PROVIDER", "VERSION", "COMMIT", "IMAGE", "LEVEL", "PROMPT", "STRATEGY", "FORMAT", "TYPE", "METHOD",
	}, lastWord(name))
}

var (
	quantity   = regexp.MustCompile(`^-?\d[\d_,.]{0,11}[A-Za-z]{0,3}$`)
	onOrOff    = regexp.MustCompile(`^(?i:[01]|true|false|yes|no|on|off|none|enabled|disabled)$`)
	plainWords = regexp.MustCompile(`^[A-Za-z][a-z]{0,15}([ ,]+[A-Za-z][a-z]{0,15})*\.?$`)
)

// isCredential reports whether a name says that its value is a credential, and the value does not say otherwise.
func isCredential(name, value string) bool {
	isNamed := slices.ContainsFunc(words(name), func(word string) bool {
		return credentialWord(word) || credentialWord(stem(word))
	})
	isAmount := quantity.MatchString(value) &&
		hasWord(name, "TOKENS", "MAX", "MIN", "LIMIT", "BUDGET", "COUNT", "LENGTH", "SIZE", "TTL", "TIMEOUT")
	return isNamed && !namesSetting(name) && !isAmount && !onOrOff.MatchString(value)
}

var (
	token        = regexp.MustCompile(`\w[\w+/-]*`)
	uuid         = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	alphanumeric = regexp.MustCompile(`[A-Za-z\d]{10,}`)
	wordOrNumber = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|\d+`)
)

// randomTokens returns the parts of a text that look generated, unlike full_scan or claude-sonnet-4-5-20250929.
func randomTokens(text string) []string {
	return slices.DeleteFunc(token.FindAllString(text, -1), func(found string) bool {
		return !uuid.MatchString(found) && !slices.ContainsFunc(alphanumeric.FindAllString(found, -1), looksRandom)
	})
}

// looksRandom reports whether a run of letters and digits falls into pieces that are too short for words,
// or is too long for a name with a number in it.
func looksRandom(run string) bool {
	const shortestWord, longestName = 3, 20
	pieces := len(wordOrNumber.FindAllString(run, -1))
	return len(run) < shortestWord*pieces || len(run) > longestName && strings.ContainsAny(run, "0123456789")
}
