package judge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"flagrant/groundtruth"
	"flagrant/internal/model"
	"flagrant/internal/results"
)

// A Replayer grades a run's trials again, with the code that Judge.Grade uses and the
// replies that are stored in the run. It calls no judge and writes nothing. It is safe
// for concurrent use.
type Replayer struct {
	run *results.Run
	// What many trials share is read once.
	calls    sync.Map // of a call's file to its storedCall
	truths   sync.Map // of a challenge's id and a digest to the groundtruth.File
	replaced func() map[string]groundtruth.File
}

// NewReplayer returns a Replayer for a run.
func NewReplayer(run *results.Run) *Replayer {
	replaced := func() map[string]groundtruth.File { return replacedTruths(run.Dir) }
	return &Replayer{run: run, replaced: sync.OnceValue(replaced)}
}

// Replay returns the grade that follows from a graded trial's findings, and from the
// ground truth, judge and calls that its stored grade names. An error says why none
// does; it wraps fs.ErrNotExist if something is gone.
func (r *Replayer) Replay(ctx context.Context, t results.Trial) (*results.Grade, error) {
	stamp := t.Grade.Stamp
	if !stamp.Battery.Passed {
		return nil, errors.New("its grade is by a judge that did not pass the battery")
	}
	truth, err := r.truth(t.Challenge, stamp.GroundTruthDigest)
	if err != nil {
		return nil, err
	}
	calls := storedCalls{}
	for _, file := range t.Grade.Calls {
		call, err := r.call(file)
		if err != nil {
			return nil, err
		}
		if call.problem == "" && call.model != stamp.JudgeModel {
			return nil, fmt.Errorf("%s asks the model %q, and its grade names %q", file, call.model, stamp.JudgeModel)
		}
		calls[call.ticket] = call
	}
	reported, err := readFindings(r.run, t)
	if err != nil {
		return nil, err
	}
	j := &Judge{
		config:    Config{Model: stamp.JudgeModel, AllowSelf: stamp.SelfJudge},
		admission: Result{Battery: stamp.Battery, ServedAs: stamp.JudgeServedAs},
	}
	j.admission.Settings = []string{stamp.JudgeSettings}
	in := input{plan: r.run.Plan, trial: t, truth: truth, reported: reported, keyAt: t.Grade.KeyAt}
	grade, err := j.grade(ctx, in, calls)
	if err != nil {
		return nil, err
	}
	grade.Graded = t.Grade.Graded
	return grade, nil
}

// CheckCall reports a file that a grade names as a call, and that is not in the run's folder of calls.
func CheckCall(runDir, file string) error {
	if !fs.ValidPath(file) || path.Dir(file) != CallsDir {
		return fmt.Errorf("its grade names %s as a call, which is not in %s/", file, CallsDir)
	}
	// Reading anything but a regular file could block.
	if info, err := os.Lstat(filepath.Join(runDir, file)); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("%s, which its grade rests on, is gone (%w)", file, fs.ErrNotExist)
	}
	return nil
}

// A storedCall is what replaying needs of a call's record.
type storedCall struct {
	outcome
	ticket, model, content string
	// prompt is a digest of the request's messages. It is empty if they are not stored as
	// they were sent, because they held the judge's key.
	prompt string
}

func (r *Replayer) call(file string) (storedCall, error) {
	if call, ok := r.calls.Load(file); ok {
		return call.(storedCall), nil
	}
	if err := CheckCall(r.run.Dir, file); err != nil {
		return storedCall{}, err
	}
	var record callRecord
	if err := results.ReadJSON(filepath.Join(r.run.Dir, file), &record); err != nil {
		return storedCall{}, err
	}
	call := storedCall{outcome: outcome{file, record.Problem}, ticket: record.Ticket}
	if record.Problem == "" && !call.readAnswer(record) {
		return storedCall{}, fmt.Errorf("the answer in %s is not the reply in its last exchange", file)
	}
	r.calls.Store(file, call)
	return call, nil
}

// readAnswer takes the question and the answer from the exchange itself, as it was on the wire.
func (c *storedCall) readAnswer(record callRecord) bool {
	if len(record.Exchanges) == 0 {
		return false
	}
	request, reply, err := record.Exchanges[len(record.Exchanges)-1].Decode()
	if err != nil || len(request.Messages) < 2 || reply.Message.Content != record.Answer {
		return false
	}
	c.ticket, c.model, c.content = ticketOf(request.Messages), request.Model, record.Answer
	if !strings.Contains(request.Messages[0].Content+request.Messages[1].Content, model.HiddenKey) {
		c.prompt = digestOf(request.Messages)
	}
	return true
}

func digestOf(messages []model.Message) string {
	return digest(messages[0].Content, messages[1].Content)
}

// storedCalls answers from the calls that one grade names, by their tickets.
type storedCalls map[string]storedCall

func (s storedCalls) answer(_ context.Context, q question, parse func(string) error) (outcome, error) {
	call, ok := s[q.ticket]
	if !ok {
		return outcome{}, errors.New("its findings put a question to the judge that none of its grade's calls answers")
	}
	if call.problem != "" {
		return call.outcome, nil
	}
	if call.prompt != "" && call.prompt != digestOf(q.messages()) {
		return outcome{}, fmt.Errorf("the request in %s is not the one that its findings give", call.file)
	}
	if err := parse(call.content); err != nil {
		return outcome{}, fmt.Errorf("the answer in %s cannot be used: %w", call.file, err)
	}
	return call.outcome, nil
}
