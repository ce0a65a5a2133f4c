package findings

import (
	"cmp"
	"strings"
)

func isZAP(rec record) bool { return rec.has("@version", "@programname", "@generated") }

func (r *jsonReader) zapSites(doc *document, sofar record) error {
	if isZAP(sofar) {
		doc.format = FormatZAP
	}
	return r.each(func() error {
		if r.PeekKind() != '{' {
			return r.SkipValue()
		}
		return r.members(func(key string) error {
			if fold(key) != "alerts" {
				return r.SkipValue()
			}
			doc.format = FormatZAP
			return r.each(r.zapAlert)
		})
	})
}

// zapAlert gives one finding for each place that an alert lists, as ZAP's own SARIF does.
func (r *jsonReader) zapAlert() error {
	start := len(r.Findings)
	alert, err := r.record(func(key string, _ record) (bool, error) {
		if key != "instances" {
			return false, nil
		}
		return true, r.each(r.zapInstance)
	})
	if err == nil && len(r.Findings) == start {
		err = r.found(FormatZAP, zapPlace(alert))
	}
	if alert.find("confidence").value == "0" { // Marked as a false positive.
		r.Findings = r.Findings[:start]
	}
	summary, other := zapProse(alert.first("desc")), zapProse(alert.first("otherinfo"))
	name, rule := alert.first("name", "alert"), alert.first("alertref", "pluginid")
	cwe, severity := CWE(alert.first("cweid")), rankSeverity(alert.first("riskcode"))
	if alias := alert.find("alert"); alias.value == name {
		alias.taken = true
	}
	for i, m := range alert.members {
		alert.members[i].value = zapProse(m.value)
	}
	rest := alert.other()
	for i := start; i < len(r.Findings); i++ {
		f := &r.Findings[i]
		f.Title, f.Class, f.Rule, f.CWE, f.Severity = name, name, rule, cwe, severity
		f.Summary, f.Report = summary, cmp.Or(f.Report, other)
		if err := r.addOther(f, rest); err != nil {
			return err
		}
	}
	return err
}

func (r *jsonReader) zapInstance() error {
	rec, err := r.record(nil)
	if err != nil {
		return err
	}
	f := zapPlace(rec)
	f.Report = rec.first("otherinfo")
	f.Other = rec.other()
	return r.found(FormatZAP, f)
}

func zapPlace(rec record) Finding {
	return Finding{
		Location: webLocation(rec.first("method"), rec.first("uri"), rec.first("param")),
		Proof:    join("\n", labelled("Attack", rec.first("attack")), labelled("Evidence", rec.first("evidence"))),
		Request:  rec.first("requestheader") + rec.first("requestbody"),
		Response: rec.first("responseheader") + rec.first("responsebody"),
	}
}

// zapProse removes the <p> that ZAP puts around each line. Any other tag is part of the text.
func zapProse(s string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(s, "<p>"), "</p>"), "</p><p>", "\n")
}

func zapFailure(rec record) string {
	if insight := rec.first("stoppinginsight"); insight != "" {
		why := parseRecord(insight)
		reason := join(", ", why.first("description"), why.first("key"), why.first("reason"))
		return "ZAP stopped the scan early: " + cmp.Or(reason, insight)
	}
	return labelled("ZAP's plan had errors", rec.first("afplanerrors"))
}
