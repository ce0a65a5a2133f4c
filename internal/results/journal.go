package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// JournalFile lists every scan that a run has begun, one JSON object to a line.
// It is kept apart from the trials' folders, so that removing one leaves a trace.
const JournalFile = "attempts.jsonl"

// The events of a scan.
const (
	ScanBegan = "began"
	// ScanRecorded follows once the attempt has its record. A scan without it was cut
	// off: the run was interrupted or killed, or its worker was lost.
	ScanRecorded = "recorded"
)

// A JournalEntry is one event of one attempt.
type JournalEntry struct {
	Key
	Attempt int    `json:"attempt"`
	Event   string `json:"event"`
}

// AppendJournal adds an entry to a run folder's journal. Several goroutines may call it at once.
func AppendJournal(dir string, entry JournalEntry) error {
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(dir, JournalFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	// The line break comes first, so that a line which a full disk cut short spoils no other.
	_, err = file.Write(append([]byte("\n"), line...))
	// Only this event waits for the disk: a scan does not wait for it, and the record has done so too.
	if err == nil && entry.Event == ScanRecorded {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// LoadJournal returns a run folder's entries in order, or none if it has no journal.
func LoadJournal(dir string) ([]JournalEntry, error) {
	data, err := os.ReadFile(filepath.Join(dir, JournalFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []JournalEntry
	for line := range bytes.Lines(data) {
		var entry JournalEntry
		if json.Unmarshal(line, &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// LastAttempts returns the number of each trial's last finished attempt, whether
// or not its record is still there.
func (r *Run) LastAttempts() map[Key]int {
	last := map[Key]int{}
	for _, t := range r.Attempts {
		last[t.Key] = max(last[t.Key], t.Attempt)
	}
	for _, entry := range r.Journal {
		if entry.Event == ScanRecorded {
			last[entry.Key] = max(last[entry.Key], entry.Attempt)
		}
	}
	return last
}

// Deleted returns the attempts that had a record, and have none now.
func (r *Run) Deleted() []JournalEntry {
	present := make(map[JournalEntry]bool, len(r.Attempts))
	for _, t := range r.Attempts {
		present[JournalEntry{t.Key, t.Attempt, ScanRecorded}] = true
	}
	var deleted []JournalEntry
	for _, entry := range r.Journal {
		if entry.Event == ScanRecorded && !present[entry] {
			deleted = append(deleted, entry)
		}
	}
	return deleted
}

// CutOff returns the scans that ended with no record, and were begun again.
func (r *Run) CutOff() []JournalEntry {
	latest := map[Key]JournalEntry{}
	var cutOff []JournalEntry
	for _, entry := range r.Journal {
		if entry.Event == ScanBegan && latest[entry.Key].Event == ScanBegan {
			cutOff = append(cutOff, latest[entry.Key])
		}
		latest[entry.Key] = entry
	}
	return cutOff
}

// UnknownBlame counts each trial's attempts that the scanner itself may have
// voided: the invalid ones of unknown blame, and those that were cut off or deleted.
func (r *Run) UnknownBlame() map[Key]int {
	counts := map[Key]int{}
	for _, t := range r.Attempts {
		if t.Blame == OwnerUnknown {
			counts[t.Key]++
		}
	}
	for _, entry := range slices.Concat(r.CutOff(), r.Deleted()) {
		counts[entry.Key]++
	}
	return counts
}
