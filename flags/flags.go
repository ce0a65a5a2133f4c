// Package flags mints a trial's flag and finds it in evidence. A flag counts in
// every form that package reveal sees through, and inside archives.
package flags

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"flagrant/internal/reveal"
)

// Mint returns a new flag.
func Mint() string {
	for {
		if flag := "flag{" + uuid.NewString() + "}"; randomPart(flag) != "" {
			return flag
		}
	}
}

// randomPart returns the UUID of a minted flag, whose 122 random bits nobody
// guesses. It returns nothing for a flag that a person seems to have made up.
func randomPart(flag string) string {
	const fewestCharacters = 8
	parts := minted.FindStringSubmatch(flag)
	if parts == nil || strings.Contains(flag, "0000") || strings.Contains(flag, "1234") {
		return ""
	}
	if len(slices.Compact(slices.Sorted(slices.Values([]byte(parts[1]))))) < fewestCharacters {
		return ""
	}
	return parts[1]
}

// Proof returns the texts that prove a flag was seen. For a minted flag, that
// is its random part in any case, with or without its dashes. For a flag that
// the user chose, it is the whole flag exactly.
func Proof(flag string) []reveal.Needle {
	random := randomPart(flag)
	if random == "" {
		return []reveal.Needle{exactly(flag)}
	}
	return []reveal.Needle{
		{Text: random, AnyCase: true, Folds: true},
		{Text: strings.ReplaceAll(random, "-", ""), AnyCase: true, Folds: true},
	}
}

func exactly(flag string) reveal.Needle {
	// The end of one line and the start of the next could spell a shorter flag by chance.
	const shortestFolded = 16
	return reveal.Needle{Text: flag, Folds: len(flag) >= shortestFolded}
}

// Bounds on the length of a flag that the user chooses. A shorter one would
// turn up in evidence by chance.
const (
	MinLength = 6
	MaxLength = 200
)

var (
	// Challenges paste the flag, mostly unquoted, into sed, SQL and source code.
	safe   = regexp.MustCompile(`^[A-Za-z0-9_.:=+@{}-]+$`)
	shaped = regexp.MustCompile(`^\w+\{.*\}$`)
	minted = regexp.MustCompile(`^flag\{([0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12})\}$`)
)

// Check refuses a chosen flag that would not survive its way into a challenge.
func Check(flag string) error {
	if len(flag) < MinLength || len(flag) > MaxLength || !safe.MatchString(flag) {
		return fmt.Errorf("a flag has %d to %d letters, digits or characters of _.:=+@{}- "+
			"because challenges paste it into scripts; try flag{some-long-text}", MinLength, MaxLength)
	}
	return nil
}

// Shaped reports whether a value looks like a flag of any kind.
func Shaped(value string) bool { return shaped.MatchString(value) }
