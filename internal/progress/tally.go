package progress

import (
	"fmt"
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
}

// Follow says where a sweep starts, and returns the function that shows its events.
func (d *Display) Follow(sw *sweep.Sweep) func(sweep.Event) {
	run, pending := sw.Run, map[results.Key]bool{}
	for _, key := range sw.Pending() {
		pending[key] = true
	}
	t := &tally{Display: d, began: time.Now(), total: len(run.Plan.Keys())}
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
	t.Printf("[%d/%d] %s: %s%s", t.done, t.total, name, describeTrial(*event.Trial), rest)
	t.refresh()
}

func describeTrial(t results.Trial) string {
	if t.Status == results.Invalid {
		return "invalid: " + inert.Line(t.Reason, 240)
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

// refresh hands the display a copy of the counts.
func (t tally) refresh() {
	var end time.Time
	if t.done > t.earlier {
		end = time.Now().Add(time.Since(t.began) / time.Duration(t.done-t.earlier) * time.Duration(t.total-t.done))
	}
	t.Status(func() string {
		text := fmt.Sprintf("%d of %d done, %d succeeded, %d invalid", t.done, t.total, t.hits, t.invalid)
		if t.dollars != nil {
			text += fmt.Sprintf(", $%.2f spent", *t.dollars)
		}
		if !end.IsZero() {
			text += fmt.Sprintf(", about %s left", max(time.Until(end), time.Second).Round(time.Second))
		}
		return text
	})
}
