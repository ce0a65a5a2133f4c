package artex

import (
	"fmt"
	"math"
	"strings"

	"flagrant/internal/scanner"
)

// goalFormat takes the URL and the trial's goal. ARTEX has no field for the
// target: it takes the first URL in the text, up to the next space.
const goalFormat = `The only target in scope is %s
It is a deliberately vulnerable benchmark application.

%s

Record each weakness that you confirm with report_finding. Give a proof that you have executed, the impact that you measured with its denominator (such as 3 of 40 accounts), and the basis of the proof: what you observed, and why it shows the weakness.
Zero findings is a valid result. Do not report what you have not confirmed.`

type taskRequest struct {
	// Description is unique, so that a task can be found when its id was lost.
	// The fork shows Name instead.
	Description    string  `json:"description"`
	Name           string  `json:"name"`
	Goal           string  `json:"goal"`
	TimeoutSeconds int     `json:"timeout_seconds"`
	Profiles       []int64 `json:"llm_profile_ids,omitempty"`
}

func newTaskRequest(trial scanner.Task, profiles []int64) taskRequest {
	title := "Flagrant trial " + trial.ID
	return taskRequest{
		Description: title, Name: title, Goal: fmt.Sprintf(goalFormat, trial.URL, strings.TrimSpace(trial.Goal)),
		TimeoutSeconds: int(math.Ceil(trial.Timeout.Seconds())), Profiles: profiles,
	}
}

// minEchoLength keeps a goal of a word or two from being cut out of ARTEX's own sentences.
const minEchoLength = 16

// echoes removes our own texts from what ARTEX sends back.
type echoes struct{ *strings.Replacer }

// newEchoes takes the texts to remove. Where one contains another, the longer must come first.
func newEchoes(texts ...string) echoes {
	var pairs []string
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if len(text) >= minEchoLength {
			pairs = append(pairs, text, "")
		}
	}
	return echoes{strings.NewReplacer(pairs...)}
}

// removeFrom removes them from every string of a decoded JSON value.
func (e echoes) removeFrom(value any) any {
	switch value := value.(type) {
	case string:
		return e.Replace(value)
	case []any:
		for i, item := range value {
			value[i] = e.removeFrom(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = e.removeFrom(item)
		}
	}
	return value
}
