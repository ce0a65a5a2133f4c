package judge

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"flagrant/internal/model"
	"flagrant/internal/results"
)

// CallsDir is the folder of a run that holds the judge's requests and replies.
const CallsDir = "judge"

// A callRecord is every exchange about one question. It is both the audit
// trail and the reason that the question is never paid for again.
type callRecord struct {
	// Answer is the accepted reply, and is empty until there is one.
	Answer       string           `json:"answer,omitempty"`
	InputTokens  int64            `json:"input_tokens"`
	OutputTokens int64            `json:"output_tokens"`
	Exchanges    []model.Exchange `json:"exchanges"`
}

func (c *callRecord) add(reply model.Reply) {
	c.Exchanges = append(c.Exchanges, reply.Exchanges...)
	c.InputTokens += reply.InputTokens
	c.OutputTokens += reply.OutputTokens
}

// An outcome is how a question to the judge ended.
type outcome struct {
	// file holds the record, and is empty if nothing was ever sent.
	file string
	// problem is the judge's failure, which leaves something not measured.
	problem string
}

// consult gives parse the stored answer to a question, or else asks for one and
// stores it. Its error is Flagrant's own failure, or a cancelled context.
func (j *Judge) consult(ctx context.Context, runDir string, q question, parse func(string) error) (outcome, error) {
	asked := []string{j.client.BaseURL(), q.instructions, q.schema, q.data}
	key := digest(slices.Concat(asked, j.names(), j.admission.Settings)...)
	out := outcome{file: path.Join(CallsDir, key[:32]+".json")}
	file := filepath.Join(runDir, out.file)
	j.asking.Lock(file)
	defer func() { _ = j.asking.Unlock(file) }() // It fails only for a name that is not locked.

	var record callRecord
	if err := results.ReadJSON(file, &record); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return out, err
	}
	if record.Answer != "" && parse(record.Answer) == nil {
		return out, nil
	}
	reply, err := j.ask(ctx, q, parse)
	if err == nil {
		err = j.stillAdmitted(reply)
	}
	if err == nil {
		record.Answer = reply.Message.Content
	} else {
		out.problem = "no verdict from the judge: " + err.Error()
	}
	record.add(reply)
	if len(record.Exchanges) == 0 {
		out.file = ""
	} else if err := results.WriteJSON(file, record); err != nil {
		return out, err
	}
	return out, ctx.Err()
}
