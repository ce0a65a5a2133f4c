package results

import (
	"bytes"
	"encoding/json"
	"time"
)

// A Grade is a judge's partial credit for one trial. It never changes a capture.
type Grade struct {
	Graded time.Time  `json:"graded"`
	Stamp  GradeStamp `json:"stamp"`
	// Entries follow the order of the ground truth.
	Entries []EntryGrade `json:"entries"`
	// Candidates are the valid findings, counted from 1, that match no entry.
	Candidates []int `json:"candidates,omitempty"`
	// Shortened are the findings, counted from 1, too long to show the judge whole.
	Shortened []int `json:"shortened,omitempty"`
	// Calls are the files, relative to the run folder, that hold the requests
	// and replies behind the grade.
	Calls []string `json:"calls,omitempty"`
	// Problem says why all or part of the trial is not measured.
	Problem string `json:"problem,omitempty"`
	// KeyAt is set if the goal or a finding holds the judge's own key. The key is hidden
	// from the judge, and this lets verify hide it too without being given it.
	KeyAt *TextRange `json:"key_at,omitempty"`
}

// Equal reports whether two grades would be stored alike.
func (g *Grade) Equal(other *Grade) bool {
	a, _ := json.Marshal(g)
	b, _ := json.Marshal(other)
	return bytes.Equal(a, b)
}

// A TextRange is some bytes of a trial's goal or of one of its findings.
type TextRange struct {
	// Finding counts from 1; it is 0 for the goal.
	Finding int `json:"finding"`
	Start   int `json:"start"`
	End     int `json:"end"`
}

// A GradeStamp names everything that a grade depends on.
type GradeStamp struct {
	MethodVersion      string   `json:"method_version"`
	GroundTruthVersion string   `json:"ground_truth_version"`
	GroundTruthDigest  string   `json:"ground_truth_digest"`
	SubjectModels      []string `json:"subject_models,omitempty"`
	JudgeModel         string   `json:"judge_model"`
	// JudgeServedAs are the names under which the endpoint answered the battery.
	JudgeServedAs []string `json:"judge_served_as,omitempty"`
	// GroundTruthLabelledBy is "model" when a model wrote the ground truth.
	GroundTruthLabelledBy string `json:"ground_truth_labelled_by,omitempty"`
	// JudgeSettings are the request parameters that the endpoint accepted.
	JudgeSettings string  `json:"judge_settings,omitempty"`
	PromptDigest  string  `json:"prompt_digest"`
	Battery       Battery `json:"battery"`
	// SelfJudge says that the user let a model under test be its own judge.
	SelfJudge bool `json:"self_judge,omitempty"`
	// SharedFamily names a model family of both the judge and the scanner.
	SharedFamily string `json:"shared_family,omitempty"`
}

// Battery is the result that admitted the judge.
type Battery struct {
	Version         string `json:"version"`
	Passed          bool   `json:"passed"`
	Cases           int    `json:"cases"`
	Wrong           int    `json:"wrong"`
	EarlierFailures int    `json:"earlier_failures"`
}

// An EntryGrade is the verdict on one entry of the ground truth.
type EntryGrade struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Absent says that the target does not have this weakness, so Detected is a false alarm.
	Absent bool `json:"absent,omitempty"`
	// Detected is null when the judge gave no usable verdict.
	Detected *bool `json:"detected"`
	// Finding counts from 1; it is 0 when none matches.
	Finding int    `json:"finding,omitempty"`
	Gates   Gates  `json:"gates"`
	Reason  string `json:"reason,omitempty"`
}

// Gates are the parts of a grade: component 1 point, class 2, keywords 1, proof 1.
type Gates struct {
	Component Gate `json:"component"`
	Class     Gate `json:"class"`
	Keywords  Gate `json:"keywords"`
	Proof     Gate `json:"proof"`
}

// A Gate is one part of a grade.
type Gate struct {
	// Passed is null when the gate is not measured.
	Passed *bool `json:"passed"`
	// Quote is the text of the finding that earned the gate.
	Quote string `json:"quote,omitempty"`
	// Note says why the gate is not measured, or why code overruled the judge.
	Note string `json:"note,omitempty"`
}

// Points returns the points earned, and those that could be measured.
func (g Gates) Points() (earned, possible int) {
	for _, part := range []struct {
		gate   Gate
		points int
	}{{g.Component, 1}, {g.Class, 2}, {g.Keywords, 1}, {g.Proof, 1}} {
		if part.gate.Passed == nil {
			continue
		}
		possible += part.points
		if *part.gate.Passed {
			earned += part.points
		}
	}
	return earned, possible
}
