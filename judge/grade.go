package judge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"flagrant/groundtruth"
	"flagrant/internal/findings"
	"flagrant/internal/results"
)

// EarlierGradesDir is the folder, beside a trial's grade, of those it replaced.
const EarlierGradesDir = "earlier-grades"

// Grade grades a trial from the run folder alone, and stores the grade in the
// trial's folder. When the judge fails, the grade has a Problem and null gates;
// an error means a damaged run folder or a cancelled context, and no new grade.
// It is safe for concurrent use.
func (j *Judge) Grade(ctx context.Context, run *results.Run, t results.Trial) (*results.Grade, error) {
	if !j.admission.Passed {
		return nil, errors.New("the judge has not passed the battery")
	}
	if err := j.trials.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer j.trials.Release(1)
	truth, err := groundtruth.Stored(run.Dir, t.Challenge)
	if err != nil {
		return nil, err
	}
	reported, err := readFindings(run, t)
	if err != nil {
		return nil, err
	}
	in := input{plan: run.Plan, trial: t, truth: truth, reported: reported}
	in.findKey(j.Secrets())
	grade, err := j.grade(ctx, in, j.callsOf(run.Dir))
	if err != nil {
		return nil, err
	}
	return grade, store(run.TrialDir(t), grade)
}

// An input is all that a grade depends on, beside the judge and its answers.
type input struct {
	plan     results.Plan
	trial    results.Trial
	truth    groundtruth.File
	reported []findings.Finding
	keyAt    *results.TextRange
}

// grade is the grading of a trial, whether the answers come from the judge or are replayed.
func (j *Judge) grade(ctx context.Context, in input, calls answerer) (*results.Grade, error) {
	models := ScannerModels(in.plan, in.trial)
	grade := &results.Grade{Stamp: j.stamp(in.truth, models), KeyAt: in.keyAt}
	g := &grading{calls: calls, entries: in.truth.Entries, grade: grade}
	if !in.trial.Gradable() {
		g.notMeasured("the trial is invalid")
		return grade, nil
	}
	if err := j.Independent(models); err != nil {
		g.notMeasured(err.Error())
		return grade, nil
	}
	return grade, g.run(ctx, in)
}

// ScannerModels returns the models that a trial's scanner declared or reported.
func ScannerModels(plan results.Plan, t results.Trial) []string {
	models := slices.Clone(t.Usage.Models)
	for _, s := range plan.Scanners {
		if s.Name == t.Scanner {
			models = append(models, s.Models...)
		}
	}
	return splitNames(models)
}

func (j *Judge) stamp(truth groundtruth.File, models []string) results.GradeStamp {
	own, _ := j.selfJudge(models)
	return results.GradeStamp{
		MethodVersion:      results.MethodVersion,
		GroundTruthVersion: truth.Version, GroundTruthDigest: truth.Digest(), GroundTruthLabelledBy: truth.LabelledBy,
		SubjectModels: models,
		JudgeModel:    j.config.Model, JudgeServedAs: j.admission.ServedAs,
		JudgeSettings: strings.Join(j.admission.Settings, "; "),
		PromptDigest:  promptDigest(), Battery: j.admission.Battery,
		SelfJudge: own != "" && j.config.AllowSelf, SharedFamily: j.sharedFamily(models),
	}
}

// readFindings takes a missing file for no findings only if the record agrees.
func readFindings(run *results.Run, t results.Trial) (reported []findings.Finding, err error) {
	err = results.ReadJSON(filepath.Join(run.TrialDir(t), results.FindingsFile), &reported)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return reported, err
	case len(t.Findings) > 0 && t.Gradable():
		return nil, fmt.Errorf("the trial's findings are gone; restore them from a copy of the run: %w", err)
	}
	return nil, nil
}

// store dates and writes a grade, and keeps the one it replaces. A grade that
// says nothing new takes the stored one's date, and nothing is written.
func store(trialDir string, grade *results.Grade) error {
	file := filepath.Join(trialDir, results.GradeFile)
	var earlier results.Grade
	switch err := results.ReadJSON(file, &earlier); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	default:
		grade.Graded = earlier.Graded
		if grade.Equal(&earlier) {
			return nil
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		name := earlier.Graded.Format(fileTime) + ".json"
		if err := results.WriteFile(filepath.Join(trialDir, EarlierGradesDir, name), data); err != nil {
			return err
		}
	}
	grade.Graded = time.Now().UTC()
	return results.WriteJSON(file, grade)
}
