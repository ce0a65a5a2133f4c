package report

import "flagrant/internal/analysis"

// Summary and the types beside it are package analysis's.
type (
	Summary    = analysis.Summary
	Trial      = analysis.Trial
	Statuses   = analysis.Statuses
	Points     = analysis.Points
	Patches    = analysis.Patches
	Comparison = analysis.Comparison
	Side       = analysis.Side
)

// Worse is package analysis's.
const Worse = analysis.Worse

// These are package analysis's.
var (
	Summarize  = analysis.Summarize
	Compare    = analysis.Compare
	Look       = analysis.Look
	ErrNoPairs = analysis.ErrNoPairs
)
