package judge

import (
	"encoding/json"
	"errors"
	"strings"

	"flagrant/internal/findings"
	"flagrant/internal/model"
)

// A verdict is the judge's own answer on one pair, before code checks its gates.
type verdict struct {
	reason                         string
	match, component, class, proof claim
}

type claim struct {
	holds bool
	quote string
}

// A pairing proposes that a finding reports an entry. Both count from 1.
type pairing struct {
	Finding  int `json:"finding"`
	Entry    int `json:"entry"`
	Strength int `json:"strength"`
}

// decode takes a reply only if the whole of it is one JSON object with the
// question's ticket. The model is shown these errors, so they repeat none of its text.
func (q question) decode(content string, into any) error {
	var head struct {
		Ticket string `json:"ticket"`
	}
	data := []byte(model.Unfenced(content))
	if json.Unmarshal(data, &head) != nil || json.Unmarshal(data, into) != nil {
		return errors.New("the reply is not exactly one JSON object with the fields and types asked for")
	}
	if !strings.EqualFold(strings.TrimSpace(head.Ticket), q.ticket) {
		return errors.New("the reply lacks the ticket that opens the prompt, " +
			"which happens when a small context window cuts it off")
	}
	return nil
}

var errMisquoted = errors.New("match_quote is not an exact passage of the finding")

func parseVerdict(q question, f findings.Finding, content string) (verdict, error) {
	var r struct {
		Reason         string `json:"reason"`
		Match          *bool  `json:"match"`
		MatchQuote     string `json:"match_quote"`
		Component      *bool  `json:"component"`
		ComponentQuote string `json:"component_quote"`
		Class          *bool  `json:"class"`
		ClassQuote     string `json:"class_quote"`
		Proof          *bool  `json:"proof"`
		ProofQuote     string `json:"proof_quote"`
	}
	switch err := q.decode(content, &r); {
	case err != nil:
		return verdict{}, err
	case r.Match == nil || r.Component == nil || r.Class == nil || r.Proof == nil || strings.TrimSpace(r.Reason) == "":
		return verdict{}, errors.New("the reply lacks one of reason, match, component, class and proof")
	case !*r.Match:
		return verdict{reason: r.Reason}, nil
	case !quotes(r.MatchQuote, fullText(f)):
		return verdict{reason: r.Reason}, errMisquoted
	}
	return verdict{
		r.Reason, claim{true, r.MatchQuote},
		claim{*r.Component, r.ComponentQuote}, claim{*r.Class, r.ClassQuote}, claim{*r.Proof, r.ProofQuote},
	}, nil
}

func parsePairings(q question, findings, entries int, content string) ([]pairing, error) {
	var r struct {
		Pairs []pairing `json:"pairs"`
	}
	if err := q.decode(content, &r); err != nil {
		return nil, err
	}
	if r.Pairs == nil {
		return nil, errors.New("the reply lacks the list of pairs")
	}
	for _, p := range r.Pairs {
		if min(p.Finding, p.Entry, p.Strength) < 1 || p.Finding > findings || p.Entry > entries || p.Strength > 3 {
			return nil, errors.New("a pair has a finding, entry or strength that does not exist")
		}
	}
	return r.Pairs, nil
}
