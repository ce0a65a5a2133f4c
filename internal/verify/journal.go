package verify

import "flagrant/internal/results"

// checkJournal holds the records against the list of the scans that were begun.
func (r *Result) checkJournal(run *results.Run) {
	for _, entry := range run.Deleted() {
		r.add(Missing, entry.Key,
			"attempt %d was scanned and recorded, and its record is gone", entry.Attempt)
	}
	for _, entry := range run.CutOff() {
		r.Notes = append(r.Notes, name(entry.Key)+": a scan was cut off before it had a record, and was run again.")
	}
	listed := map[results.JournalEntry]bool{}
	for _, entry := range run.Journal {
		listed[results.JournalEntry{Key: entry.Key, Attempt: entry.Attempt}] = true
	}
	if run.Plan.MethodVersion != results.MethodVersion {
		if len(run.Journal) > 0 {
			r.add(Added, results.Key{},
				"a run of its method has no %s; if flagrant report --rescore was interrupted, run it again", results.JournalFile)
		}
		return
	}
	for _, t := range run.Attempts {
		if t.Scanned() && !listed[results.JournalEntry{Key: t.Key, Attempt: t.Attempt}] {
			r.add(Missing, t.Key,
				"attempt %d is not in %s, which lists every scan", t.Attempt, results.JournalFile)
		}
	}
}
