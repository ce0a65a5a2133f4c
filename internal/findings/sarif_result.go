package findings

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type sarifResult struct {
	RuleID    text `json:"ruleId"`
	RuleIndex text `json:"ruleIndex"`
	Rule      struct {
		ID            text `json:"id"`
		Index         text `json:"index"`
		ToolComponent struct {
			Index text `json:"index"`
		} `json:"toolComponent"`
	} `json:"rule"`
	Kind          text                     `json:"kind"`
	Level         text                     `json:"level"`
	BaselineState text                     `json:"baselineState"`
	Message       sarifMessage             `json:"message"`
	Locations     firstOf[sarifLocation]   `json:"locations"`
	Suppressions  listOf[sarifSuppression] `json:"suppressions"`
	Taxa          listOf[sarifTaxon]       `json:"taxa"`
	Properties    sarifProperties          `json:"properties"`
	WebRequest    *sarifWeb                `json:"webRequest"`
	WebResponse   *sarifWeb                `json:"webResponse"`
	Other         jsontext.Value           `json:",embed"`
}

type sarifSuppression struct {
	Status text `json:"status"`
}

type sarifProperties struct {
	Tags             text           `json:"tags"`
	CWE              text           `json:"cwe"`
	SecuritySeverity text           `json:"security-severity"`
	Attack           text           `json:"attack"`
	Other            jsontext.Value `json:",embed"`
}

func (p sarifProperties) other() string {
	return join("\n", labelled("tags", strings.ReplaceAll(string(p.Tags), "\n", ", ")), otherOf(p.Other))
}

// sarifLinks are a result's references to the rest of its run. An index of -1 is none.
type sarifLinks struct {
	rule, artifact, line int32
	// scored means that the severity is the result's own score, which outranks its rule's.
	scored bool
	base   string
	// message is set when the text has yet to be looked up or filled in.
	message *sarifMessage
}

func (s *sarifResult) isFinding() bool {
	if s.Kind == "pass" || s.Kind == "notApplicable" || s.BaselineState == "absent" {
		return false
	}
	disputed := slices.ContainsFunc(s.Suppressions, func(s sarifSuppression) bool {
		return s.Status == "rejected" || s.Status == "underReview"
	})
	return len(s.Suppressions) == 0 || disputed
}

// finding returns what the result says by itself. File is still a URI.
func (s *sarifResult) finding() (Finding, sarifLinks) {
	location := &s.Locations.value
	artifact, region, logical := location.Physical.Artifact, location.Physical.Region, location.Logical.value
	score := Severity(string(s.Properties.SecuritySeverity))
	f := Finding{
		CWE:      cweOf(s.Taxa, s.Properties),
		Severity: cmp.Or(score, Severity(string(s.Level))),
		Location: cmp.Or(string(logical.FullName), string(logical.Name), location.Message.plain()),
		Rule:     string(cmp.Or(s.RuleID, s.Rule.ID)),
		File:     string(artifact.URI),
		Summary:  s.Message.plain(),
		Proof:    join("\n", labelled("Attack", string(location.Properties.Attack)), string(region.Snippet.Text)),
		Request:  s.WebRequest.String(),
		Response: s.WebResponse.String(),
		Other: join("\n", s.Message.other(), labelled("attack", string(s.Properties.Attack)), s.Properties.other(),
			otherOf(s.Other), location.other(), s.Locations.other("locations")),
	}
	if f.Severity == "" && s.Kind != "" && s.Kind != "fail" {
		f.Severity = "info"
	}
	request := cmp.Or(s.WebRequest, &sarifWeb{})
	if address := cmp.Or(f.File, string(request.Target)); originOf(address) != "" {
		f.Location, f.File = webLocation(string(request.Method), address, ""), ""
	}
	links := sarifLinks{
		rule: -1, artifact: wholeNumber(artifact.Index), line: wholeNumber(region.StartLine),
		scored: score != "", base: string(artifact.Base),
	}
	if s.Rule.ToolComponent.Index == "" {
		links.rule = wholeNumber(cmp.Or(s.RuleIndex, s.Rule.Index))
	}
	if s.Message.ID != "" || len(s.Message.Arguments) > 0 {
		links.message = new(s.Message)
	}
	return f, links
}

// A sarifWeb is a request or a response.
type sarifWeb struct {
	Method     text            `json:"method"`
	Target     text            `json:"target"`
	Protocol   text            `json:"protocol"`
	Version    text            `json:"version"`
	StatusCode text            `json:"statusCode"`
	Reason     text            `json:"reasonPhrase"`
	Headers    map[string]text `json:"headers"`
	Body       struct {
		Text   text `json:"text"`
		Binary text `json:"binary"`
	} `json:"body"`
	Other jsontext.Value `json:",embed"`
}

func (w *sarifWeb) String() string {
	if w == nil {
		return ""
	}
	var headers []string
	for _, name := range slices.Sorted(maps.Keys(w.Headers)) {
		headers = append(headers, name+": "+string(w.Headers[name]))
	}
	protocol := join("/", string(w.Protocol), string(w.Version))
	first := join(" ", string(w.Method), string(w.Target), protocol, string(w.StatusCode), string(w.Reason))
	body := cmp.Or(string(w.Body.Text), fromBase64(string(w.Body.Binary)))
	return paragraphs(httpMessage(first, headers, body), otherOf(w.Other))
}

// fromBase64 decodes as much as it can, since scanners cut long bodies.
func fromBase64(encoded string) string {
	decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimSpace(encoded), "="))
	return strings.ToValidUTF8(string(decoded), "\uFFFD")
}
