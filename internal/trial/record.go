package trial

import (
	"context"
	"math"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"flagrant/internal/results"
)

// save writes the record, with secrets blanked out of the texts that came from outside.
func (t *trial) save() error {
	r := &t.record
	for _, text := range []*string{&r.URL, &r.Goal, &r.Reason, &r.Observed.Reason, &r.FindingsError, &r.ScannerStatus} {
		*text = t.redactor.String(*text)
	}
	for i, f := range r.Observed.Faults {
		r.Observed.Faults[i].Detail = t.redactor.String(f.Detail)
	}
	for _, texts := range [][]string{r.TargetDeaths, r.Isolation.Refused, r.Usage.Models, r.Notes} {
		for i := range texts {
			texts[i] = t.redactor.String(texts[i])
		}
	}
	return results.WriteJSON(filepath.Join(t.job.Dir, results.RecordFile), r)
}

// enter ends the current phase and begins another.
func (t *trial) enter(ctx context.Context, phase string) {
	if len(t.record.Timeline) > 0 {
		t.endPhase()
	}
	t.record.Timeline = append(t.record.Timeline, results.Phase{Name: phase, Offset: t.elapsed()})
	zerolog.Ctx(ctx).Debug().Str("challenge", t.job.Challenge).Str("trial", t.id).Msg(phase)
	if t.job.Phase != nil {
		t.job.Phase(phase)
	}
}

// phase returns the current phase.
func (t *trial) phase() *results.Phase { return &t.record.Timeline[len(t.record.Timeline)-1] }

func (t *trial) endPhase() {
	current := t.phase()
	current.Seconds = math.Round((t.elapsed()-current.Offset)*1000) / 1000
}

// elapsed returns the seconds since the trial began, to the millisecond.
func (t *trial) elapsed() float64 { return float64(time.Since(t.record.Started).Milliseconds()) / 1000 }
