package results

// Planned returns the attempt that counts for each trial of the plan, and the
// planned trials that have no record. Rounds that the sequential rule spared
// are not missing.
func (r *Run) Planned() (trials []Trial, missing []Key) {
	keys := r.Plan.Keys()
	waiting := make(map[Key]bool, len(keys))
	for _, key := range keys {
		waiting[key] = true
	}
	all := r.Trials()
	trials = all[:0]
	for _, t := range all {
		if waiting[t.Key] {
			trials = append(trials, t)
			delete(waiting, t.Key)
		}
	}
	for _, key := range keys {
		if waiting[key] && (r.StoppedAfter() == 0 || key.Replicate <= r.StoppedAfter()) {
			missing = append(missing, key)
		}
	}
	return trials, missing
}

// StoppedAfter returns the round after which the sequential rule ended the run, or 0.
func (r *Run) StoppedAfter() int {
	if r.Stop == nil {
		return 0
	}
	return max(0, r.Stop.Round)
}
