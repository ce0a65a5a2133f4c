package findings

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"
)

// Severity turns a scanner's word, or a CVSS score, into one of the five
// severities. It returns "" for anything else.
func Severity(word string) string {
	word = strings.ToLower(strings.TrimSpace(word))
	if score, err := strconv.ParseFloat(word, 64); err == nil {
		return scoreSeverity(score)
	}
	// "High (Medium)" and "**High**" are both high.
	word = strings.TrimLeftFunc(word, notLetter)
	if end := strings.IndexFunc(word, notLetter); end >= 0 {
		word = word[:end]
	}
	switch word {
	case "critical", "crit":
		return "critical"
	case "high", "error":
		return "high"
	case "medium", "med", "moderate", "warning":
		return "medium"
	case "low", "note":
		return "low"
	case "info", "information", "informational", "none":
		return "info"
	}
	return ""
}

func notLetter(r rune) bool { return !unicode.IsLetter(r) }

func scoreSeverity(score float64) string {
	switch {
	case !(score >= 0 && score <= 10):
		return ""
	case score >= 9:
		return "critical"
	case score >= 7:
		return "high"
	case score >= 4:
		return "medium"
	case score > 0:
		return "low"
	}
	return "info"
}

// rankSeverity reads the scale from 0 to 4 that ZAP and Wapiti share.
func rankSeverity(rank string) string {
	if n := wholeNumber(text(rank)); n >= 0 && n <= 4 {
		return [...]string{"info", "low", "medium", "high", "critical"}[n]
	}
	return ""
}

// CWE returns the first CWE id that a text names or begins with, in the form
// "CWE-89", or "" if there is none.
func CWE(text string) string {
	return cmp.Or(leadingCWE(strings.TrimSpace(text)), namedCWE(text))
}

// namedCWE is CWE for free text, in which a bare number means nothing.
func namedCWE(text string) string {
	for i := 0; i+3 < len(text); i++ {
		if text[i]|0x20 == 'c' && strings.EqualFold(text[i:i+3], "cwe") {
			rest := strings.TrimPrefix(text[i+3:], ".mitre.org/data/definitions/")
			if id := leadingCWE(strings.TrimLeft(rest, "-_: #\u2011\u2013")); id != "" {
				return id
			}
		}
	}
	return ""
}

func leadingCWE(text string) string {
	digits := text[:len(text)-len(strings.TrimLeft(text, "0123456789"))]
	digits = strings.TrimLeft(digits, "0")
	if digits == "" || len(digits) > 5 {
		return ""
	}
	return "CWE-" + digits
}
