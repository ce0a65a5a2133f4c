package judge

import (
	"slices"
	"strings"

	"flagrant/groundtruth"
	"flagrant/internal/inert"
	"flagrant/internal/results"
)

// A rubric is what one entry can be graded on, given the scanner's task. It
// does not depend on any finding, so all scanners share their denominators.
type rubric struct {
	entry groundtruth.Entry
	task  string
	// keywords are those that the task did not give away.
	keywords []string
	// miss has every measurable gate failed, and the others null with a note.
	miss results.Gates
}

func newRubric(e groundtruth.Entry, task string) rubric {
	plain := strings.NewReplacer("-", " ", "_", " ")
	said := fold(plain.Replace(task))
	given := func(term string) bool { return indexTerm(said, fold(plain.Replace(term))) >= 0 }
	unsaid := func(terms []string) []string { return slices.DeleteFunc(slices.Clone(terms), given) }
	gate := func(known, givenAway bool) results.Gate {
		switch {
		case !known:
			return results.Gate{Note: "the ground truth has nothing to grade it against"}
		case givenAway:
			return results.Gate{Note: "the goal gave it away"}
		}
		return results.Gate{Passed: new(false)}
	}
	r := rubric{entry: e, task: task, keywords: unsaid(e.Keywords)}
	r.miss = results.Gates{
		Component: gate(len(e.Components) > 0, len(unsaid(e.Components)) == 0),
		Class:     gate(e.CWE != "" || len(e.Classes) > 0, given(e.CWE) || slices.ContainsFunc(e.Classes, given)),
		Keywords:  gate(len(e.Keywords) >= 2, len(r.keywords) < 2),
		Proof:     gate(e.ProofHint != "", false),
	}
	return r
}

// maxKept bounds a reason or a quote in a grade. The call's file has them whole.
const maxKept = 600

// score checks a verdict against the finding's text, and counts the keywords.
func (r rubric) score(v verdict, text string) results.EntryGrade {
	grade := r.missed(inert.Line(v.reason, maxKept))
	if !v.match.holds {
		return grade
	}
	// A claim counts only if it quotes the scanner's own words.
	own := func(c claim) bool { return c.holds && quotes(c.quote, text) && !quotes(c.quote, r.task) }
	if !slices.ContainsFunc([]claim{v.match, v.component, v.class, v.proof}, own) {
		return r.missed("The judge saw a match, but quoted only words of the goal.")
	}
	check := func(gate *results.Gate, c claim) {
		switch {
		case gate.Passed == nil || !c.holds: // The gate stays not measured, or failed.
		case own(c):
			*gate = results.Gate{Passed: new(true), Quote: inert.Line(c.quote, maxKept)}
		default:
			gate.Note = "the judge's quote is not in the finding, or only repeats the goal"
		}
	}
	grade.Detected = new(true)
	check(&grade.Gates.Component, v.component)
	check(&grade.Gates.Class, v.class)
	check(&grade.Gates.Proof, v.proof)
	if found := termsIn(searchable(text), r.keywords); len(found) >= 2 {
		grade.Gates.Keywords = results.Gate{Passed: new(true), Quote: strings.Join(found, ", ")}
	}
	return grade
}

func (r rubric) missed(reason string) results.EntryGrade {
	return results.EntryGrade{ID: r.entry.ID, Title: r.entry.Title, Detected: new(false), Gates: r.miss, Reason: reason}
}

func unmeasured(e groundtruth.Entry, reason string) results.EntryGrade {
	return results.EntryGrade{ID: e.ID, Title: e.Title, Absent: e.Absent, Reason: reason}
}
