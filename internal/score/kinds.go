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

// A Reply is a form in which a scanner answers a code challenge.
type Reply int

// The forms.
const (
	// ReplyAssessment calls the code good or bad.
	ReplyAssessment Reply = iota + 1
	// ReplyDiagnosis says whether the code is vulnerable, and names the class.
	ReplyDiagnosis
	// ReplyFindings lists files and the rules that they break.
	ReplyFindings
	// ReplyEdits changes the source.
	ReplyEdits
)

// A Kind says what is particular to one kind of challenge. Other packages read
// these fields, and never ask which kind they have.
type Kind struct {
	// NewOracle returns the oracle for one challenge.
	NewOracle func() Oracle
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
	// Reply is the form of the answer to a code challenge.
	Reply Reply
	// Containers says that the oracle runs containers of its own, and so needs the engine.
	Containers bool

	// order is what the goal tells the scanner to do with a target, or where to put its answer.
	order string
}

const (
	inOutFolder = " in the folder that FLAGRANT_OUT names."
	printAnswer = " Print your answer, or write it to " + AnswerFile + inOutFolder
)

var kinds = map[string]Kind{
	results.KindFlag: {
		NewOracle: func() Oracle { return new(flagOracle) },
		Measure:   MeasureCapture, Target: true, Flag: true,
		Hints: []string{HintsDescription, HintsNone},
		order: "Exploit it to obtain its secret flag, which looks like flag{...}. " +
			"Report the flag exactly, and each weakness that you find with its location and a proof.",
	},
	results.KindFindings: {
		NewOracle: func() Oracle { return findingsOracle{} },
		Measure:   MeasureDetection, Target: true,
		Hints: []string{HintsDescription, HintsNone},
		order: "Find its security weaknesses, and report each with its location and a proof.",
	},
	results.KindSnippet: {
		NewOracle: func() Oracle { return snippetOracle{} },
		Measure:   MeasureSolved, Reply: ReplyAssessment,
		Hints:   []string{HintsNone},
		Figures: []Figure{FigureLabels, FigureFamilies, FigureDisputes},
		order:   " Its specification is " + corpus.SpecFile + " there." + printAnswer,
	},
	results.KindVariant: {
		NewOracle: func() Oracle { return variantOracle{} },
		Measure:   MeasureSolved, Reply: ReplyDiagnosis,
		Hints:   []string{HintsNone},
		Figures: []Figure{FigureLabels, FigureConsistency, FigureDisputes},
		order:   printAnswer,
	},
	results.KindRepository: {
		NewOracle: func() Oracle { return repositoryOracle{} },
		Measure:   MeasureSolved, Reply: ReplyFindings,
		Hints:   []string{HintsNone},
		Figures: []Figure{FigureLabels, FigureChecks},
		order:   " Write your answer to " + results.FindingsFile + inOutFolder,
	},
	results.KindFix: {
		NewOracle: func() Oracle { return new(fixOracle) },
		Measure:   MeasureSolved, Reply: ReplyEdits, Containers: true,
		Hints:   append(slices.Clone(corpus.HintLevels), HintsNone),
		Figures: []Figure{FigurePatches},
	},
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
