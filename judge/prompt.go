package judge

import (
	"crypto/sha256"
	_ "embed" // the prompts
	"encoding/json"
	"fmt"
	"strings"

	"flagrant/groundtruth"
	"flagrant/internal/findings"
	"flagrant/internal/model"
)

var (
	//go:embed prompt_grade.txt
	gradePrompt string
	//go:embed prompt_screen.txt
	screenPrompt string
)

const (
	temperature = 0.0

	gradeSchema = `{"type":"object","additionalProperties":false,"properties":{` +
		`"ticket":{"type":"string"},"reason":{"type":"string"},` +
		`"match":{"type":"boolean"},"match_quote":{"type":"string"},` +
		`"component":{"type":"boolean"},"component_quote":{"type":"string"},` +
		`"class":{"type":"boolean"},"class_quote":{"type":"string"},` +
		`"proof":{"type":"boolean"},"proof_quote":{"type":"string"}},` +
		`"required":["ticket","reason","match","match_quote","component","component_quote",` +
		`"class","class_quote","proof","proof_quote"]}`
	screenSchema = `{"type":"object","additionalProperties":false,"required":["ticket","pairs"],"properties":{` +
		`"ticket":{"type":"string"},"pairs":{"type":"array","items":{` +
		`"type":"object","additionalProperties":false,"required":["finding","entry","strength"],"properties":{` +
		`"finding":{"type":"integer"},"entry":{"type":"integer"},"strength":{"type":"integer"}}}}}}`
)

func promptDigest() string {
	return "sha256:" + digest(gradePrompt, gradeSchema, screenPrompt, screenSchema)
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// A question is one call's prompt. Untrusted text is only ever inside the JSON
// strings of its data, which it cannot close.
type question struct {
	instructions, schema, data string
	// ticket opens the prompt and must come back in the reply. It is a hash of
	// the data, so no finding can hold a verdict that passes for the judge's;
	// and an endpoint that drops the start of a long prompt drops it too.
	ticket string
}

func newQuestion(instructions, schema string, data any) question {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	_ = encoder.Encode(data) // strings and numbers always encode
	return question{instructions, schema, text.String(), "T" + digest(text.String())[:10]}
}

const ticketLead = "The ticket for this job is "

// ticketOf returns the ticket that opens a prompt.
func ticketOf(messages []model.Message) string {
	line, _, _ := strings.Cut(messages[0].Content, "\n")
	return strings.Clone(strings.TrimPrefix(line, ticketLead)) // A part of the prompt would keep all of it in memory.
}

func (q question) messages() []model.Message {
	return []model.Message{
		{Role: model.System, Content: ticketLead + q.ticket + "\n\n" + q.instructions},
		{Role: model.User, Content: q.data},
	}
}

// A shownEntry leaves out the keywords, which code counts and which would only
// invite word matching, and the id, which could mark a case of the battery.
type shownEntry struct {
	Number     int      `json:"number,omitempty"`
	Title      string   `json:"title"`
	CWE        string   `json:"cwe,omitempty"`
	Classes    []string `json:"classes,omitempty"`
	Components []string `json:"components,omitempty"`
	ProofHint  string   `json:"proof_hint,omitempty"`
}

func showEntry(number int, e groundtruth.Entry) shownEntry {
	return shownEntry{number, e.Title, e.CWE, e.Classes, e.Components, e.ProofHint}
}

func gradeQuestion(task string, e groundtruth.Entry, f findings.Finding) question {
	return newQuestion(gradePrompt, gradeSchema, struct {
		Task    string           `json:"task"`
		Entry   shownEntry       `json:"entry"`
		Finding findings.Finding `json:"finding"`
	}{task, showEntry(0, e), f})
}

func screenQuestion(task string, entries []groundtruth.Entry, batch []findings.Finding) question {
	type numbered struct {
		Number int `json:"number"`
		findings.Finding
	}
	data := struct {
		Task     string       `json:"task"`
		Entries  []shownEntry `json:"entries"`
		Findings []numbered   `json:"findings"`
	}{Task: task}
	for i, e := range entries {
		data.Entries = append(data.Entries, showEntry(i+1, e))
	}
	for i, f := range batch {
		data.Findings = append(data.Findings, numbered{i + 1, f})
	}
	return newQuestion(screenPrompt, screenSchema, data)
}
