package results

// Differences is Resuming.Differences.
func Differences(was, now Plan) []string { return Resuming.Differences(was, now) }

// TaskDifferences is Comparing.Differences.
func TaskDifferences(was, now Plan) []string { return Comparing.Differences(was, now) }
