package findings

import (
	"cmp"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A wapitiCategory is what Wapiti says of a whole class of weakness.
type wapitiCategory struct{ description, cwe, other string }

type wapitiEntry struct {
	Method      text `json:"method"`
	Path        text `json:"path"`
	Parameter   text `json:"parameter"`
	Info        text `json:"info"`
	Level       text `json:"level"`
	Module      text `json:"module"`
	HTTPRequest text `json:"http_request"`
	CurlCommand text `json:"curl_command"`
	Detail      struct {
		Response struct {
			StatusCode text                 `json:"status_code"`
			Headers    listOf[listOf[text]] `json:"headers"`
			Body       text                 `json:"body"`
			Other      jsontext.Value       `json:",embed"`
		} `json:"response"`
		Other jsontext.Value `json:",embed"`
	} `json:"detail"`
	Other jsontext.Value `json:",embed"`
}

func (r *jsonReader) wapitiCategories(doc *document) error {
	doc.categories = map[string]wapitiCategory{}
	return r.members(func(name string) error {
		if r.PeekKind() != '{' {
			return r.SkipValue()
		}
		rec, err := r.record(nil)
		doc.categories[name] = wapitiCategory{rec.first("desc"), namedCWE(rec.find("ref").value), rec.other()}
		return err
	})
}

// wapitiSection reads a map from category to entries.
func (r *jsonReader) wapitiSection(doc *document) error {
	if doc.categories != nil {
		doc.format = FormatWapiti
	}
	return r.members(func(category string) error {
		if r.PeekKind() != '[' {
			return r.SkipValue()
		}
		doc.format = FormatWapiti
		return r.each(func() error {
			var entry wapitiEntry
			if err := r.decode(&entry); err != nil {
				return err
			}
			if entry.Info == "" && entry.Path == "" {
				return errors.New("it is JSON of an unknown shape, with findings in groups: " + shapeRemedy)
			}
			return r.found(FormatWapiti, entry.finding(category))
		})
	})
}

func (e *wapitiEntry) finding(category string) Finding {
	response := e.Detail.Response
	var headers []string
	for _, pair := range response.Headers {
		if len(pair) == 2 {
			headers = append(headers, string(pair[0]+": "+pair[1]))
		}
	}
	status := string(response.StatusCode)
	if status != "" {
		status = "HTTP " + status
	}
	return Finding{
		Title:    category,
		Class:    category,
		Severity: cmp.Or(rankSeverity(string(e.Level)), Severity(string(e.Level))),
		Location: webLocation(string(e.Method), string(e.Path), string(e.Parameter)),
		Rule:     string(e.Module),
		Summary:  string(e.Info),
		Proof:    string(e.CurlCommand),
		Request:  string(e.HTTPRequest),
		Response: httpMessage(status, headers, string(response.Body)),
		Other:    join("\n", otherOf(e.Other), otherOf(e.Detail.Other), otherOf(response.Other)),
	}
}

func (r *jsonReader) concludeWapiti(found []Finding, categories map[string]wapitiCategory, rec record) error {
	origin := originOf(parseRecord(rec.first("infos")).first("target"))
	for i := range found {
		f := &found[i]
		category := categories[f.Class]
		f.CWE, f.Report = category.cwe, strings.TrimSpace(category.description)
		f.Location = withOrigin(f.Location, origin)
		if err := r.addOther(f, category.other); err != nil {
			return err
		}
	}
	return nil
}
