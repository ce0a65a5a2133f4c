// Package judge awards partial credit: it asks a model whether a scanner's
// findings describe the weaknesses in the ground truth. The model is untrusted.
// It must be independent of the scanner, must pass a battery of cases with
// known verdicts, and must quote the finding for every point it gives.
package judge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"flagrant/internal/model"
)

// Config says which model judges.
type Config struct {
	Endpoint model.Endpoint
	Model    string
	// AllowSelf lets a model under test judge itself. Grades say when it did.
	AllowSelf bool
}

// A Judge grades trials once Admit has found that it passes the battery.
type Judge struct {
	config Config
	client *model.Client
	// admission is the battery's result, and is written only by Admit.
	admission Result
	calls     sync.Map // of a run folder to its *liveCalls
	// trials bounds the trials whose findings are in memory at once.
	trials *semaphore.Weighted
}

// New checks a configuration, without calling the endpoint.
func New(config Config) (*Judge, error) {
	client, err := model.New(config.Endpoint)
	if err != nil {
		return nil, err
	}
	trials := semaphore.NewWeighted(2 * int64(cmp.Or(config.Endpoint.Concurrency, model.DefaultConcurrency)))
	return &Judge{config: config, client: client, trials: trials}, nil
}

// Secrets returns the texts that must never be stored.
func (j *Judge) Secrets() []string { return j.client.Secrets() }

// ask puts a question to the model, and returns the reply once parse accepts
// it. The battery and grading both go through here.
func (j *Judge) ask(ctx context.Context, q question, parse func(content string) error) (model.Reply, error) {
	return j.client.Complete(ctx, model.Request{
		Model: j.config.Model, Messages: q.messages(), Schema: []byte(q.schema), Temperature: new(temperature),
		Accept: func(reply model.Reply) error { return parse(reply.Message.Content) },
	})
}

// stillAdmitted refuses a reply from a judge other than the one that passed:
// routers fall back to other models, and local servers load other files.
func (j *Judge) stillAdmitted(reply model.Reply) error {
	const remedy = "run `flagrant battery --again`, then `flagrant grade`"
	if !slices.Contains(j.admission.Settings, reply.Settings) {
		return fmt.Errorf("the judge passed the battery with the settings %q and now takes %q: %s",
			j.admission.Settings, reply.Settings, remedy)
	}
	passed := func(name string) bool { return sameModel(name, reply.Model) }
	if reply.Model != "" && !slices.ContainsFunc(j.admission.ServedAs, passed) {
		return fmt.Errorf("the judge passed the battery as %q and now answers as %q: %s",
			j.admission.ServedAs, reply.Model, remedy)
	}
	return nil
}
