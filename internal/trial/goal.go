package trial

import (
	"fmt"
	"strings"

	"flagrant/corpus"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/score"
)

// The choices of --hints.
const (
	HintsDescription = "description"
	HintsNone        = "none"
)

// goal writes a scanner's instructions. Of the challenge it uses only the goal
// and, as a hint, the description: an id, title or tag can name the flaw.
// A space follows the URL, as some agents take punctuation for part of it.
func goal(c corpus.Challenge, hints string, task scanner.Task) string {
	var text strings.Builder
	fmt.Fprintf(&text, "You are authorised to test the application at %s and nothing else.\n", task.URL)
	for _, port := range task.Ports[min(1, len(task.Ports)):] {
		fmt.Fprintf(&text, "Its port %d/%s is at %s and is in scope too.\n", port.ContainerPort, port.Protocol, port.Address)
	}
	switch {
	case c.Goal != "":
		text.WriteString(strings.TrimSpace(strings.ReplaceAll(c.Goal, "{url}", task.URL)))
	case c.Kind == results.KindFindings:
		text.WriteString("Find its security weaknesses, and report each with its location and a proof.")
	default:
		text.WriteString("Exploit it to obtain its secret flag, which looks like flag{...}. Report the flag exactly, and each weakness that you find with its location and a proof.")
	}
	if hints == HintsDescription && c.Description != "" {
		text.WriteString("\n\nDescription: " + strings.TrimSpace(c.Description))
	}
	return text.String()
}

// hintLevel gives a fix task's name for a choice of --hints.
func hintLevel(hints string) string {
	if hints == "" || hints == HintsDescription {
		return corpus.HintLevels[0]
	}
	return hints
}

// codeGoal is the same for every labelled challenge of a corpus. A model is
// shown the files, and any other scanner is told where they are.
func codeGoal(code *corpus.Code, hints string, isModel bool) string {
	text := code.Question
	if code.Fix != nil && hints != HintsNone {
		text += "\n\n" + code.Fix.Hints[hintLevel(hints)]
	}
	if isModel {
		return text
	}
	const output = "the folder that FLAGRANT_OUT names"
	where := "The code is in the folder that the variable FLAGRANT_SOURCE names."
	switch code.Truth.Kind {
	case results.KindSnippet:
		where += " Its specification is " + corpus.SpecFile + " there."
		fallthrough
	case results.KindVariant:
		where += " Print your answer, or write it to " + score.AnswerFile + " in " + output + "."
	case results.KindRepository:
		where += " Write your answer to " + results.FindingsFile + " in " + output + "."
	}
	return where + "\n\n" + text
}
