package score

import (
	"slices"

	"flagrant/corpus"
	"flagrant/internal/results"
)

// What a scanner's headline rate counts.
const (
	MeasureCapture   = "capture"
	MeasureSolved    = "solved"
	MeasureDetection = "detection"
)

// The choices of --hints that every challenge with a target has.
const (
	HintsDescription = "description"
	HintsNone        = "none"
)

// A Figure is a set of figures that only some kinds of challenge have.
type Figure int

// The figures.
const (
	// FigureLabels is accuracy, recall and false alarms on flawed and secure cases.
	FigureLabels Figure = iota
	// FigureFamilies is the same for each application and each family of cases.
	FigureFamilies
	// FigureDisputes lists the cases whose label most scanners contradict.
	FigureDisputes
	// FigureConsistency says whether a flaw is found however it is written.
	FigureConsistency
	// FigureChecks is precision and recall for each check of a rulebook.
	FigureChecks
	// FigurePatches counts patches by what became of them.
	FigurePatches
)

// A Kind says what is particular to one kind of challenge. Other packages read
// these fields, and never ask which kind they have.
type Kind struct {
	// Measure is what the headline rate counts.
	Measure string
	// Target says that the scanner attacks a running application, and that a judge
	// can grade its findings. Otherwise it is given a folder of source.
	Target bool
	// Flag says that each trial has a flag to capture.
	Flag bool
	// Hints are the choices of --hints. The first is the default.
	Hints []string
	// Figures are reported besides the rate.
	Figures []Figure
}

var targetHints = []string{HintsDescription, HintsNone}

var kinds = map[string]Kind{
	results.KindFlag:       {Measure: MeasureCapture, Target: true, Flag: true, Hints: targetHints},
	results.KindFindings:   {Measure: MeasureDetection, Target: true, Hints: targetHints},
	results.KindSnippet:    {Measure: MeasureSolved, Hints: []string{HintsNone}, Figures: []Figure{FigureLabels, FigureFamilies, FigureDisputes}},
	results.KindVariant:    {Measure: MeasureSolved, Hints: []string{HintsNone}, Figures: []Figure{FigureLabels, FigureConsistency, FigureDisputes}},
	results.KindRepository: {Measure: MeasureSolved, Hints: []string{HintsNone}, Figures: []Figure{FigureLabels, FigureChecks}},
	results.KindFix:        {Measure: MeasureSolved, Hints: append(slices.Clone(corpus.HintLevels), HintsNone), Figures: []Figure{FigurePatches}},
}

// KindOf returns the kind of a loaded challenge.
func KindOf(c corpus.Challenge) Kind { return kinds[c.Kind] }

// StoredKind returns the kind of a challenge in a stored plan. A plan names only
// the kinds of code challenge; it is the zero Kind if the name is unknown.
func StoredKind(c results.Challenge) Kind {
	switch {
	case c.Kind != "":
		return kinds[c.Kind]
	case c.Flagless:
		return kinds[results.KindFindings]
	}
	return kinds[results.KindFlag]
}
