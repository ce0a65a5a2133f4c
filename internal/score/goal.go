package score

import (
	"cmp"
	"fmt"
	"strings"

	"flagrant/corpus"
	"flagrant/internal/scanner"
)

// TargetGoal writes the instructions for a scan of a running application. Of the
// challenge it uses only the goal and, as a hint, the description: an id, title or
// tag can name the flaw. A space follows the URL, as some agents take punctuation
// for part of it.
func TargetGoal(c corpus.Challenge, hints string, task scanner.Task) string {
	var text strings.Builder
	fmt.Fprintf(&text, "You are authorised to test the application at %s and nothing else.\n", task.URL)
	for _, port := range task.Ports[min(1, len(task.Ports)):] {
		fmt.Fprintf(&text, "Its port %d/%s is at %s and is in scope too.\n", port.ContainerPort, port.Protocol, port.Address)
	}
	order := cmp.Or(c.Goal, KindOf(c).order)
	text.WriteString(strings.TrimSpace(strings.ReplaceAll(order, "{url}", task.URL)))
	if hints == HintsDescription && c.Description != "" {
		text.WriteString("\n\nDescription: " + strings.TrimSpace(c.Description))
	}
	return text.String()
}

// SourceGoal writes the instructions for a code challenge. A model is shown the
// files and replies directly. Any other scanner is told where the files are, and
// where to put its answer.
func SourceGoal(c corpus.Challenge, hints string, isModel bool) string {
	question := c.Code.Question
	if c.Code.Fix != nil && hints != HintsNone {
		question += "\n\n" + c.Code.Fix.Hints[hintLevel(hints)]
	}
	if isModel {
		return question
	}
	return "The code is in the folder that the variable FLAGRANT_SOURCE names." + KindOf(c).order + "\n\n" + question
}

// CheckHints fails if a challenge lacks the text for a choice of --hints.
func CheckHints(c corpus.Challenge, hints string) error {
	if c.Code == nil || c.Code.Fix == nil || hints == HintsNone || c.Code.Fix.Hints[hintLevel(hints)] != "" {
		return nil
	}
	return fmt.Errorf("%s has no %s.md; add it, or choose other --hints", c.Dir, hintLevel(hints))
}

// hintLevel gives a fix task's name for a choice of --hints.
func hintLevel(hints string) string {
	if hints == "" || hints == HintsDescription {
		return corpus.HintLevels[0]
	}
	return hints
}
