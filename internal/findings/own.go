package findings

import (
	"cmp"
	"slices"
	"strings"
)

// The folded keys of our own format. Each list starts with the documented key,
// and goes on with what people and models write in its place.
var (
	titleKeys = []string{"title", "name", "vulnerability", "finding", "issue"}
	classKeys = []string{
		"class", "vulnclass", "vulnerabilityclass", "vulnerabilitytype", "vulntype", "category", "type",
	}
	cweKeys       = []string{"cwe", "cweid", "cwes", "cweids"}
	severityKeys  = []string{"severity", "risk"}
	addressKeys   = []string{"location", "url", "endpoint", "route", "uri", "path", "target"}
	parameterKeys = []string{"parameter", "param", "parameters"}
	ruleKeys      = []string{"rule", "ruleid"}
	fileKeys      = []string{"file", "filepath", "filename"}
	summaryKeys   = []string{"summary", "description", "message"}
	reportKeys    = []string{"report", "details", "detail", "explanation", "analysis", "technicalanalysis", "impact"}
	proofKeys     = []string{
		"proof", "evidence", "poc", "proofofconcept", "pocdescription", "pocscriptcode", "payload",
		"steps", "stepstoreproduce", "reproduction",
	}
	requestKeys  = []string{"request", "httprequest"}
	responseKeys = []string{"response", "httpresponse"}

	ownKeys = slices.Concat(titleKeys, classKeys, cweKeys, severityKeys, addressKeys, parameterKeys, ruleKeys,
		fileKeys, summaryKeys, reportKeys, proofKeys, requestKeys, responseKeys, []string{"check", "other"})
)

// ownFinding reads a finding in our own format. It leaves a stored Finding
// exactly as it was, so no text is trimmed and no field is made from another.
func ownFinding(rec record) Finding {
	f := Finding{
		Title:    rec.first(titleKeys...),
		Class:    rec.first(classKeys...),
		CWE:      CWE(rec.word(cweKeys...)),
		Severity: Severity(rec.word(severityKeys...)),
		Rule:     rec.first(ruleKeys...),
		Check:    rec.first("check"),
		Summary:  rec.all(summaryKeys...),
		Report:   rec.all(reportKeys...),
		Proof:    rec.all(proofKeys...),
		Request:  rec.first(requestKeys...),
		Response: rec.first(responseKeys...),
	}
	if m := rec.find(addressKeys...); m.kind == '{' {
		place := parseRecord(m.value)
		if location, file := ownPlace(place); location != "" || file != "" {
			m.taken = true
			f.Location, f.File, f.Other = cmp.Or(location, file), cmp.Or(rec.first(fileKeys...), file), place.other()
		}
	}
	if f.Location == "" {
		f.Location, f.File = ownPlace(rec)
	}
	f.Other = join("\n", rec.first("other"), f.Other, rec.other())
	return f
}

func ownPlace(rec record) (location, file string) {
	file = rec.first(fileKeys...)
	line := rec.find("line", "startline", "linenumber")
	if line.value != "" && !rec.has("location", "url", "endpoint") {
		file = cmp.Or(file, rec.first("path"))
		if file != "" {
			line.taken = true
			return fileLocation(file, line.value), file
		}
	}
	parameter := strings.ReplaceAll(rec.first(parameterKeys...), "\n", ", ")
	address := rec.first(addressKeys...)
	if address == "" {
		return webLocation("", "", parameter), file
	}
	return webLocation(rec.first("method"), address, parameter), file
}

// rated reports whether an object has what a finding has and a whole report has not.
func rated(rec record) bool {
	return rec.has(cweKeys...) || rec.has("severity", "class", "location", "proof", "check", "rule")
}

// isFinding reports whether an object can be taken for a finding on its keys
// alone. Words as common as "name" and "description" are not enough.
func isFinding(rec record) bool {
	if rec.has("title", "proof", "vulnclass") || rec.has("check", "rule") && rec.has(fileKeys...) {
		return true
	}
	if rec.find("summary", "report").kind == '"' {
		return true
	}
	named := rec.has(titleKeys...) || rec.has(classKeys...)
	described := rec.has("description") || rec.has(proofKeys...)
	return rated(rec) && (named || described) || named && described && rec.has(addressKeys...)
}

// ownFailure reads the keys by which our own format says that the scan failed.
func ownFailure(rec record) string {
	if m := rec.find("error"); m.kind != 'f' && m.value != "{}" && m.value != "0" && m.value != "" {
		return m.value
	}
	if status := strings.ToLower(rec.first("status")); status == "failed" || status == "error" {
		return "the report's status is " + status
	}
	return ""
}
