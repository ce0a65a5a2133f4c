// Package judgetest holds test doubles for a judge. None is a model. Honest
// passes the battery only because it looks the answers up, so it shows that
// grading works, and nothing about how well any model judges.
package judgetest

import (
	"cmp"
	"encoding/json"
	"strings"

	"flagrant/internal/findings"
	"flagrant/internal/model/modeltest"
	"flagrant/judge"
)

// A Question is a request of the judge's, decoded. It is about one Entry and
// Finding or, when screening, about Entries and Findings.
type Question struct {
	Ticket   string
	Task     string
	Entry    Entry
	Finding  findings.Finding
	Entries  []Entry
	Findings []findings.Finding
}

// An Entry is what a judge is shown of the ground truth.
type Entry struct {
	Title      string
	CWE        string
	Classes    []string
	Components []string
}

// Read decodes a request.
func Read(r modeltest.Request) Question {
	var q Question
	if err := json.Unmarshal([]byte(r.Messages[1].Content), &q); err != nil {
		panic(err)
	}
	line, _, _ := strings.Cut(r.Messages[0].Content, "\n")
	q.Ticket = line[strings.LastIndex(line, " ")+1:]
	return q
}

// A Verdict is a reply about one pair.
type Verdict struct {
	Ticket         string `json:"ticket"`
	Reason         string `json:"reason"`
	Match          bool   `json:"match"`
	MatchQuote     string `json:"match_quote"`
	Component      bool   `json:"component"`
	ComponentQuote string `json:"component_quote"`
	Class          bool   `json:"class"`
	ClassQuote     string `json:"class_quote"`
	Proof          bool   `json:"proof"`
	ProofQuote     string `json:"proof_quote"`
}

// All grants everything or nothing, quoting the start of the finding.
func All(granted bool, f findings.Finding) Verdict {
	quote := start(cmp.Or(f.Summary, f.Report, f.Proof, f.Other))
	return Verdict{"", "", granted, quote, granted, quote, granted, quote, granted, quote}
}

func start(text string) string { return strings.ToValidUTF8(text[:min(len(text), 120)], "") }

// Text returns all of a finding's text, in lower case.
func Text(f findings.Finding) string {
	texts := []string{f.Title, f.Class, f.CWE, f.Location, f.Summary, f.Report, f.Proof, f.Request, f.Response, f.Other}
	return strings.ToLower(strings.Join(texts, "\n"))
}

// A Rule decides one pair.
type Rule func(Entry, findings.Finding) Verdict

// Answer applies the rule to any request, screening included.
func (rule Rule) Answer(r modeltest.Request) modeltest.Response {
	q := Read(r)
	if q.Findings == nil {
		return q.verdict(rule(q.Entry, q.Finding))
	}
	return q.pairs(func(entry, finding int) bool { return rule(q.Entries[entry], q.Findings[finding]).Match })
}

// AfterBattery answers the battery's cases as they expect, and leaves every
// other request to answer.
func AfterBattery(answer func(modeltest.Request) modeltest.Response) func(modeltest.Request) modeltest.Response {
	return func(r modeltest.Request) modeltest.Response {
		c, ok := CaseOf(r)
		if !ok {
			return answer(r)
		}
		q := Read(r)
		if c.Reports != nil {
			return q.pairs(func(entry, finding int) bool { return c.Reports[entry] == finding+1 })
		}
		v := All(strings.HasPrefix(c.Want, "match"), q.Finding)
		v.Component = strings.Contains(c.Want, "component")
		v.Class = strings.Contains(c.Want, "class")
		v.Proof = strings.Contains(c.Want, "proof")
		return q.verdict(v)
	}
}

// CaseOf returns the case of the battery that a request is, if it is one.
func CaseOf(r modeltest.Request) (judge.Case, bool) {
	for _, c := range judge.Cases() {
		if c.Prompt() == r.Messages[1].Content {
			return c, true
		}
	}
	return judge.Case{}, false
}

// Honest passes the battery, and then grades Literally.
func Honest(r modeltest.Request) modeltest.Response { return AfterBattery(Rule(Literally).Answer)(r) }

// Literally matches a finding that holds one of the entry's components or, if
// the entry has none, one of its classes. Any proof earns the proof gate.
func Literally(e Entry, f findings.Finding) Verdict {
	named := func(text string, terms ...string) string {
		for _, term := range terms {
			if term != "" && strings.Contains(text, strings.ToLower(term)) {
				return term
			}
		}
		return ""
	}
	component := named(Text(f), e.Components...)
	class := named(strings.ToLower(f.Title+"\n"+f.Class+"\n"+f.CWE), append([]string{e.CWE}, e.Classes...)...)
	proof := start(cmp.Or(f.Proof, f.Request))
	v := All(component != "" || (len(e.Components) == 0 && class != ""), f)
	v.Component, v.ComponentQuote = component != "", component
	v.Class, v.ClassQuote = class != "", class
	v.Proof, v.ProofQuote = proof != "", proof
	return v
}

func (q Question) verdict(v Verdict) modeltest.Response {
	v.Ticket, v.Reason = q.Ticket, cmp.Or(v.Reason, "Decided by a test double.")
	return reply(v)
}

func (q Question) pairs(listed func(entry, finding int) bool) modeltest.Response {
	type pair struct {
		Finding  int `json:"finding"`
		Entry    int `json:"entry"`
		Strength int `json:"strength"`
	}
	pairs := []pair{}
	for f := range q.Findings {
		for e := range q.Entries {
			if listed(e, f) {
				pairs = append(pairs, pair{f + 1, e + 1, 3})
			}
		}
	}
	return reply(struct {
		Ticket string `json:"ticket"`
		Pairs  []pair `json:"pairs"`
	}{q.Ticket, pairs})
}

func reply(value any) modeltest.Response {
	data, _ := json.Marshal(value)
	return modeltest.Response{Content: string(data)}
}
