package findings

import (
	"cmp"
	"strings"
)

func isNuclei(rec record) bool { return rec.has("templateid") && !rec.has("title") }

// nuclei reads one line of nuclei's JSON Lines, or one element of its JSON export.
func (r *jsonReader) nuclei(rec record) error {
	if rec.first("matcherstatus") == "false" {
		r.recognise(FormatNuclei)
		return nil
	}
	info := parseRecord(rec.first("info"))
	classification := parseRecord(info.first("classification"))
	name := cmp.Or(info.first("name"), rec.first("templateid"))
	title := join(": ", name, rec.first("matchername", "extractorname"))
	address := rec.first("matchedat", "matched", "url", "host")
	proof := paragraphs(labelled("Extracted", rec.first("extractedresults")), rec.first("curlcommand"),
		labelled("Interaction", rec.first("interaction")))
	return r.found(FormatNuclei, Finding{
		Title:    title,
		Class:    strings.ReplaceAll(info.first("tags"), "\n", ","),
		CWE:      namedCWE(classification.word("cweid")),
		Severity: Severity(info.first("severity")),
		Location: webLocation(rec.first("fuzzingmethod"), address, rec.first("fuzzingparameter")),
		Rule:     rec.first("templateid"),
		// Many templates have no description; the match is still a claim to grade.
		Summary:  cmp.Or(strings.TrimSpace(info.first("description")), title),
		Report:   strings.TrimSpace(info.first("impact")),
		Proof:    proof,
		Request:  rec.first("request"),
		Response: rec.first("response"),
		Other:    join("\n", info.other(), classification.other(), rec.other()),
	})
}
