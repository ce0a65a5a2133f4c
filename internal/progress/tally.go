package progress

import (
	"fmt"
	"strings"
	"time"

	"flagrant/internal/cluster"
	"flagrant/internal/inert"
	"flagrant/internal/results"
	"flagrant/internal/sweep"
)

// A tally turns a sweep's events into progress.
type tally struct {
	*Display
	began time.Time
	// earlier is how many trials were done before this process began.
	total, earlier, done int
	hits, invalid        int
	dollars              *float64
	// scanned counts attempts, and uncosted those whose cost is unknown.
	scanned, uncosted int
	scanners          map[string]results.Scanner
}

// Follow says where a sweep starts, and returns the function that shows its events.
func (d *Display) Follow(sw *sweep.Sweep) func(sweep.Event) {
	run, pending := sw.Run, map[results.Key]bool{}
	for _, key := range sw.Pending() {
		pending[key] = true
	}
	t := &tally{Display: d, began: time.Now(), total: len(run.Plan.Keys()), scanners: map[string]results.Scanner{}}
	for _, scanner := range run.Plan.Scanners {
		t.scanners[scanner.Name] = scanner
	}
	for i, trial := range run.Attempts {
		last := i+1 == len(run.Attempts) || run.Attempts[i+1].Key != trial.Key
		t.count(trial, last && !pending[trial.Key])
	}
	t.earlier = t.done
	if len(run.Attempts) > 0 {
		d.Printf("Resuming %s: %d of %d trials are done", run.Dir, t.done, t.total)
	} else {
		d.Printf("Trials: %d, into %s", t.total, run.Dir)
	}
	t.refresh()
	return t.note
}

func (t *tally) count(trial results.Trial, final bool) {
	if cost := trial.Usage.CostUSD; cost != nil && t.dollars != nil {
		t.dollars = new(*t.dollars + *cost)
	} else if cost != nil {
		t.dollars = cost
	}
	if trial.Scanned() {
		t.scanned++
	}
	if trial.CostUnknown(t.scanners[trial.Scanner]) {
		t.uncosted++
	}
	if !final {
		return
	}
	t.done++
	if hit, _ := trial.Success(); hit {
		t.hits++
	} else if trial.Status == results.Invalid {
		t.invalid++
	}
}

func (t *tally) note(event sweep.Event) {
	name := fmt.Sprintf("%s, %s, #%d", event.Key.Challenge, event.Key.Scanner, event.Key.Replicate)
	if event.Phase == cluster.PhaseQueued {
		event.Phase = "" // only trials under way have a row
	}
	t.Phase(name, event.Phase)
	if event.Trial == nil {
		return
	}
	t.count(*event.Trial, !event.Again)
	var rest string
	if event.Trial.Worker != "" {
		rest = " on " + event.Trial.Worker
	}
	if event.Again {
		rest += " (will be tried again)"
	}
	t.Printf("[%d/%d] %s: %s%s", t.done, t.total, name, describeTrial(*event.Trial)+remarks(*event.Trial), rest)
	t.refresh()
}

func describeTrial(t results.Trial) string {
	if t.Status == results.Invalid {
		return fmt.Sprintf("invalid: %s [blame: %s]", inert.Line(t.Reason, 240), t.Blame)
	}
	text := "done"
	if hit, measured := t.Success(); hit && t.Captured != nil {
		text = "captured"
	} else if hit {
		text = "solved"
	} else if measured {
		text = "missed"
	}
	if t.Status != results.Completed {
		text += ", " + string(t.Status)
	}
	text += fmt.Sprintf(" (scan %.1f s)", t.Seconds(results.PhaseScan))
	if t.Status == results.ScannerFailed {
		text += ": " + inert.Line(t.Reason, 600)
	}
	return text
}

// remarks gives a trial's notes, and those deaths of its target that its reason does not name.
func remarks(t results.Trial) string {
	var text string
	for _, death := range t.TargetDeaths {
		if !strings.Contains(t.Reason, death) {
			text += "; target died: " + inert.Line(death, 240)
		}
	}
	for _, note := range t.Notes {
		text += "; " + inert.Line(note, 240)
	}
	return text
}

// spent is empty while no attempt has reported a cost.
func (t tally) spent() string {
	switch {
	case t.dollars == nil:
		return ""
	case t.uncosted > 0:
		return fmt.Sprintf(", at least $%.2f spent; %d of %d unknown", *t.dollars, t.uncosted, t.scanned)
	}
	return fmt.Sprintf(", $%.2f spent", *t.dollars)
}

// refresh hands the display a copy of the counts.
func (t tally) refresh() {
	var end time.Time
	if t.done > t.earlier {
		end = time.Now().Add(time.Since(t.began) / time.Duration(t.done-t.earlier) * time.Duration(t.total-t.done))
	}
	t.Status(func() string {
		text := fmt.Sprintf("%d of %d done, %d succeeded, %d invalid", t.done, t.total, t.hits, t.invalid) + t.spent()
		if !end.IsZero() {
			text += fmt.Sprintf(", about %s left", max(time.Until(end), time.Second).Round(time.Second))
		}
		return text
	})
}
