package judge

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/moby/locker"

	"flagrant/internal/model"
	"flagrant/internal/results"
)

// CallsDir is the folder of a run that holds the judge's requests and replies.
const CallsDir = "judge"

// A callRecord is the exchanges about one question that ended in one way. It is both
// the audit trail and the reason that the question is never paid for again.
//
// Its file is named by the question's key and then by how it ended. So a grade's files
// keep their meaning when the question is answered later, or differently in another shard.
type callRecord struct {
	// Answer is the accepted reply.
	Answer string `json:"answer,omitempty"`
	// Problem says why there is no answer. Ticket then names the question, since a call
	// to an endpoint that is known to be down has no exchanges.
	Problem      string           `json:"problem,omitempty"`
	Ticket       string           `json:"ticket,omitempty"`
	InputTokens  int64            `json:"input_tokens"`
	OutputTokens int64            `json:"output_tokens"`
	Exchanges    []model.Exchange `json:"exchanges"`
}

const keyLength = 32

func (c *callRecord) add(reply model.Reply) {
	c.Exchanges = append(c.Exchanges, reply.Exchanges...)
	c.InputTokens += reply.InputTokens
	c.OutputTokens += reply.OutputTokens
}

// An outcome is how a question to the judge ended.
type outcome struct {
	// file holds the record, and is relative to the run folder.
	file string
	// problem is the judge's failure, which leaves something not measured.
	problem string
}

// An answerer gives parse the answer to a question, unless the judge failed on it.
// Its error is Flagrant's own failure, or a cancelled context.
type answerer interface {
	answer(ctx context.Context, q question, parse func(content string) error) (outcome, error)
}

// liveCalls answers from a run's folder if it can, and otherwise asks the judge and stores the call.
type liveCalls struct {
	judge  *Judge
	runDir string
	// stored returns the files that were there at the start, by their question's key.
	stored func() map[string][]string
	// answered maps a question's key to the file that has answered it since then.
	answered sync.Map
	// asking is locked by a question's key, so that it is not asked twice at once.
	asking locker.Locker
}

func (j *Judge) callsOf(runDir string) *liveCalls {
	list := func() map[string][]string {
		byKey := map[string][]string{}
		entries, _ := os.ReadDir(filepath.Join(runDir, CallsDir)) // The first call makes the folder.
		for _, entry := range entries {
			if name := entry.Name(); len(name) > keyLength && strings.HasSuffix(name, ".json") {
				byKey[name[:keyLength]] = append(byKey[name[:keyLength]], path.Join(CallsDir, name))
			}
		}
		return byKey
	}
	calls, _ := j.calls.LoadOrStore(runDir, &liveCalls{judge: j, runDir: runDir, stored: sync.OnceValue(list)})
	return calls.(*liveCalls)
}

func (c *liveCalls) answer(ctx context.Context, q question, parse func(string) error) (outcome, error) {
	j := c.judge
	asked := []string{j.client.BaseURL(), q.instructions, q.schema, q.data}
	key := digest(slices.Concat(asked, j.names(), j.admission.Settings)...)[:keyLength]
	c.asking.Lock(key)
	defer func() { _ = c.asking.Unlock(key) }() // It fails only for a name that is not locked.

	files := c.stored()[key]
	if file, ok := c.answered.Load(key); ok {
		files = []string{file.(string)}
	}
	for _, file := range files {
		record, err := c.read(file)
		if err != nil {
			return outcome{}, err
		}
		if record.Answer != "" && parse(record.Answer) == nil {
			return outcome{file: file}, nil
		}
	}

	reply, err := j.ask(ctx, q, parse)
	if err == nil {
		err = j.stillAdmitted(reply)
	}
	if ctx.Err() != nil && len(reply.Exchanges) == 0 {
		return outcome{}, ctx.Err()
	}
	record := callRecord{Answer: reply.Message.Content}
	if err != nil {
		record = callRecord{Problem: "no verdict from the judge: " + err.Error(), Ticket: q.ticket}
	}
	file := path.Join(CallsDir, key+"-"+digest(record.Answer, record.Problem)[:8]+".json")
	if err := c.write(file, record, reply); err != nil {
		return outcome{}, err
	}
	if record.Problem == "" {
		c.answered.Store(key, file)
	}
	return outcome{file, record.Problem}, ctx.Err()
}

// read returns an empty record for a file that is not there.
func (c *liveCalls) read(file string) (record callRecord, err error) {
	err = results.ReadJSON(filepath.Join(c.runDir, file), &record)
	if errors.Is(err, fs.ErrNotExist) {
		return record, nil
	}
	return record, err
}

// write stores a record with a reply's exchanges, after those of calls that ended in the same way.
func (c *liveCalls) write(file string, record callRecord, reply model.Reply) error {
	earlier, err := c.read(file)
	if err != nil {
		return err
	}
	record.Exchanges = earlier.Exchanges
	record.InputTokens, record.OutputTokens = earlier.InputTokens, earlier.OutputTokens
	record.add(reply)
	return results.WriteJSON(filepath.Join(c.runDir, file), record)
}
