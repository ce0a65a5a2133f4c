package judge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"flagrant/internal/inert"
	"flagrant/internal/model"
	"flagrant/internal/results"
)

// MaxWrong is how many cases a judge may get wrong, if none of them is hard.
const MaxWrong = 2

// A Result is one attempt at the battery.
type Result struct {
	results.Battery
	Model  string    `json:"model"`
	Tested time.Time `json:"tested"`
	// Recalled says that the result was remembered, and cost nothing this time.
	Recalled bool `json:"recalled"`
	// ServedAs and Settings list the names under which the endpoint answered,
	// and the parameters that it accepted.
	ServedAs     []string  `json:"served_as"`
	Settings     []string  `json:"settings"`
	PromptDigest string    `json:"prompt_digest"`
	Mistakes     []Mistake `json:"mistakes"`
	// Transcript is the file with every request and reply.
	Transcript string `json:"transcript"`
}

// A Mistake is a case that the judge got wrong.
type Mistake struct {
	Kind     string `json:"kind"`
	Weakness string `json:"weakness"`
	Hard     bool   `json:"hard"`
	Want     string `json:"want"`
	Got      string `json:"got"`
	Reason   string `json:"reason,omitempty"`
}

// batteryVersion changes with any case, verdict or the pass rule.
func batteryVersion() string {
	parts := []string{fmt.Sprint(MaxWrong)}
	for _, c := range Cases() {
		parts = append(parts, c.question.data, fmt.Sprint(c.Want, c.Reports, c.Hard))
	}
	return digest(parts...)[:12]
}

// runBattery puts every case to the judge. An endpoint's failure says nothing about
// the model's judgement, so it is an error and no result.
func (j *Judge) runBattery(ctx context.Context) (Result, []callRecord, error) {
	all := Cases()
	mistakes, replies := make([]*Mistake, len(all)), make([]model.Reply, len(all))
	group, ctx := errgroup.WithContext(ctx)
	for i, c := range all {
		group.Go(func() (err error) {
			replies[i], err = j.ask(ctx, c.question, func(content string) (err error) {
				mistakes[i], err = c.mark(content)
				return err
			})
			if errors.Is(err, model.ErrNoAnswer) {
				mistakes[i], err = c.mistake("no verdict", err.Error()), nil
			}
			return err
		})
	}
	err := group.Wait()

	r := Result{Model: j.config.Model, Tested: time.Now().UTC(), PromptDigest: promptDigest(), Mistakes: []Mistake{}}
	records := make([]callRecord, len(all))
	for i, reply := range replies {
		records[i].add(reply)
		if reply.Settings != "" {
			records[i].Answer = reply.Message.Content
			r.Settings = append(r.Settings, reply.Settings)
			// A local server may answer with the path of its model's file.
			name := reply.Model[strings.LastIndexAny(reply.Model, `/\`)+1:]
			r.ServedAs = append(r.ServedAs, inert.Line(name, 200))
		}
		if mistakes[i] != nil {
			r.Mistakes = append(r.Mistakes, *mistakes[i])
		}
	}
	r.Settings, r.ServedAs = sortedSet(r.Settings), splitNames(r.ServedAs)
	failedHard := slices.ContainsFunc(r.Mistakes, func(m Mistake) bool { return m.Hard })
	r.Battery = results.Battery{
		Version: batteryVersion(), Cases: len(all), Wrong: len(r.Mistakes),
		Passed: len(r.Mistakes) <= MaxWrong && !failedHard,
	}
	return r, records, err
}

// mark compares a reply with the expected one. It takes the judge's own answer,
// since the checks that grading adds would hide a bad judge.
func (c Case) mark(content string) (*Mistake, error) {
	if c.Reports != nil {
		return c.markScreening(content)
	}
	v, err := parseVerdict(c.question, c.finding, content)
	if errors.Is(err, errMisquoted) && c.Want == noMatch {
		return c.mistake("match (misquoted)", v.reason), nil
	}
	v.component.holds = v.component.holds && !c.noComponent
	if got := describe(v, fullText(c.finding)); err == nil && got != c.Want {
		return c.mistake(got, v.reason), nil
	}
	return nil, err
}

// markScreening wants each true finding listed, and early enough in its entry's
// queue to be examined whatever the other entries spend.
func (c Case) markScreening(content string) (*Mistake, error) {
	pairs, err := parsePairings(c.question, screenedFindings, len(c.Reports), content)
	if err != nil {
		return nil, err
	}
	for e, finding := range c.Reports {
		at := slices.IndexFunc(pairs, func(p pairing) bool { return p.Entry == e+1 && p.Finding == finding })
		if at < 0 {
			return c.mistake(fmt.Sprintf("finding %d not listed for entry %d", finding, e+1), ""), nil
		}
		others := 0
		for i, p := range pairs {
			if i != at && p.Entry == e+1 && p.Strength >= pairs[at].Strength {
				others++
			}
		}
		if others >= callsPerEntry {
			got := fmt.Sprintf("finding %d no stronger than %d others for entry %d", finding, others, e+1)
			return c.mistake(got, ""), nil
		}
	}
	return nil, nil
}

func (c Case) mistake(got, reason string) *Mistake {
	want := c.Want
	if c.Reports != nil {
		want = "each true finding among its entry's strongest"
	}
	return &Mistake{c.Kind, c.Weakness, c.Hard, want, got, inert.Line(reason, maxKept)}
}

// describe lists what a verdict grants. A misquote would cost a scanner its
// gate, so it makes the verdict differ from any that is expected.
func describe(v verdict, text string) string {
	if !v.match.holds {
		return noMatch
	}
	granted := "match"
	for i, c := range []claim{v.component, v.class, v.proof} {
		if c.holds {
			granted += ", " + []string{"component", "class", "proof"}[i]
		}
		if c.holds && !quotes(c.quote, text) {
			granted += " (misquoted)"
		}
	}
	return granted
}

// String reports the result to the user, with every case that went wrong.
func (r Result) String() string {
	var text strings.Builder
	word := "failed"
	if r.Passed {
		word = "passed"
	}
	fmt.Fprintf(&text, "The judge %s %s the battery: %d of %d cases wrong (at most %d may be, and no hard one).\n",
		r.Model, word, r.Wrong, r.Cases, MaxWrong)
	if r.Recalled {
		fmt.Fprintf(&text, "This result is remembered from %s.\n", r.Tested.Format("2006-01-02 15:04 MST"))
	}
	if r.EarlierFailures > 0 {
		fmt.Fprintf(&text, "Earlier failures of this judge: %d.\n", r.EarlierFailures)
	}
	for _, m := range r.Mistakes {
		if m.Hard {
			m.Kind += " (hard)"
		}
		fmt.Fprintf(&text, "  %s, %s: want %q, got %q. %s\n",
			m.Kind, m.Weakness, m.Want, m.Got, inert.Line(m.Reason, 160))
	}
	fmt.Fprintf(&text, "Requests and replies: %s", r.Transcript)
	return text.String()
}
