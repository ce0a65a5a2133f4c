// Package score scores a code challenge from its truth and a trial's stored
// evidence. A run and a later verification both call Score, so they cannot differ.
package score

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"flagrant/internal/label"
	"flagrant/internal/results"
)

// AnswerFile is where, in its output folder, a scanner may put its answer in place of printing it.
const AnswerFile = "answer.json"

// Score reads the answer from the evidence in a trial's folder. ruleMap is the
// scanner's. An error means that the evidence could not be read, never that the
// answer was wrong or missing.
func Score(dir string, t results.Trial, truth results.Truth, ruleMap map[string]string) (answer results.Answer, solved bool, err error) {
	e := evidence{dir, t.Evidence}
	switch truth.Kind {
	case results.KindSnippet:
		answer, err = e.reply(readAssessment)
		solved = answer.Flawed == truth.Flawed
	case results.KindVariant:
		answer, err = e.reply(readDiagnosis)
		solved = answer.Flawed == truth.Flawed && (!truth.Flawed || label.Names(answer.Class, truth.Class))
	case results.KindRepository:
		if answer.Problem = t.FindingsError; answer.Problem == "" {
			answer, err = e.flaws(truth.Rules, ruleMap)
		}
		if answer.Problem == "" && t.Status != results.Completed && len(answer.Reported)+answer.Unmapped == 0 {
			answer.Problem = "its scan did not finish, so its empty report does not call the repository secure"
		}
		solved = slices.Equal(answer.Reported, truth.Expected)
	case results.KindFix:
		answer, err = e.tested()
		solved = answer.Changed > 0 && len(answer.Unfixed)+len(answer.Broken)+len(answer.Rigged) == 0
	default:
		err = fmt.Errorf("no oracle scores a challenge of the kind %q", truth.Kind)
	}
	return answer, solved && err == nil && answer.Problem == "", err
}

// evidence is the files that a trial's record lists.
type evidence struct {
	dir   string
	files []results.File
}

// find returns the path of a listed file, or nothing.
func (e evidence) find(parts ...string) (file string, size int64) {
	name := path.Join(parts...)
	if i := slices.IndexFunc(e.files, func(f results.File) bool { return f.Path == name }); i >= 0 {
		return filepath.Join(e.dir, filepath.FromSlash(name)), e.files[i].Size
	}
	return "", 0
}
