package sweep

import (
	"errors"

	"flagrant/internal/results"
)

// A scanLog writes the events of one job's scan to the run's journal. Only that
// job's goroutine uses it until the job has ended.
type scanLog struct {
	dir   string
	entry results.JournalEntry
	// continued says that an earlier process has already noted the scan that is under way.
	continued bool
	// heard says that the job has been seen to scan.
	heard bool

	written []results.JournalEntry
	err     error
}

func (l *scanLog) write(event string) {
	l.entry.Event = event
	l.written = append(l.written, l.entry)
	l.err = errors.Join(l.err, results.AppendJournal(l.dir, l.entry))
}

// enter notes a scan before it begins.
func (l *scanLog) enter(phase string) {
	// A cluster's quick scan can be over before we hear of it.
	unheardOf := phase == results.PhaseStore && !l.heard
	if phase != results.PhaseScan && !unheardOf {
		return
	}
	if !l.continued {
		l.write(results.ScanBegan)
	}
	l.continued, l.heard = false, true
}

// end notes that the job has a record, if it has. One with no status is none.
func (l *scanLog) end(record results.Trial) {
	if record.Scanned() || record.Status != "" && l.heard {
		l.write(results.ScanRecorded)
	}
}
