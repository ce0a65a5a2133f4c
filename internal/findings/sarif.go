package findings

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

func isSARIF(rec record) bool {
	return strings.HasPrefix(rec.first("version"), "2.1.0") ||
		strings.Contains(strings.ToLower(rec.first("$schema")), "sarif")
}

func (r *jsonReader) sarifRuns(doc *document, sofar record) error {
	if version := sofar.first("version"); isSARIF(sofar) && strings.HasPrefix(version, "1.") {
		return fmt.Errorf("it is SARIF %s: export the report as SARIF 2.1.0", clip(version, 20))
	}
	if r.PeekKind() == 'n' {
		r.fail("the SARIF log's runs are null, which means that the tool could not start")
	}
	doc.format = FormatSARIF
	return r.each(r.sarifRun)
}

// concludeSARIF settles that an object with runs is SARIF, by its version or by what a run held.
func (r *jsonReader) concludeSARIF(rec record) {
	switch {
	case isSARIF(rec):
		r.recognise(FormatSARIF)
	case r.unknown == nil:
		r.unknown = unknownShape(rec)
	}
}

// A sarifRun holds what results refer to. Any of it can come after them in the file.
type sarifRun struct {
	Tool        sarifTool
	Bases       map[string]sarifArtifact
	Artifacts   []sarifArtifact
	Invocations listOf[sarifInvocation]
	// links has one element for each of the run's findings.
	links []sarifLinks
}

type sarifInvocation struct {
	Successful       text                      `json:"executionSuccessful"`
	WorkingDirectory sarifArtifact             `json:"workingDirectory"`
	Execution        listOf[sarifNotification] `json:"toolExecutionNotifications"`
	Configuration    listOf[sarifNotification] `json:"toolConfigurationNotifications"`
}

type sarifNotification struct {
	Level   text         `json:"level"`
	Message sarifMessage `json:"message"`
}

func (r *jsonReader) sarifRun() error {
	if r.PeekKind() != '{' {
		return r.SkipValue()
	}
	var run sarifRun
	start, scanned := len(r.Findings), false
	err := r.members(func(key string) error {
		switch fold(key) {
		case "tool":
			r.recognise(FormatSARIF)
			return r.decode(&run.Tool)
		case "originaluribaseids":
			return r.decode(&run.Bases)
		case "invocations":
			return r.decode(&run.Invocations)
		case "artifacts":
			return r.each(func() error { return r.sarifArtifact(&run) })
		case "results":
			scanned = r.PeekKind() != 'n'
			return r.each(func() error { return r.sarifResult(&run) })
		}
		return r.SkipValue()
	})
	if err != nil && !isCut(err) {
		return err
	}
	r.fail(run.failure())
	if err == nil && !scanned && r.Format == FormatSARIF {
		r.fail("a SARIF run has no results, not even an empty list, so it was not a scan")
	}
	rules, roots := run.Tool.index(), run.roots()
	for i, links := range run.links {
		f := &r.Findings[start+i]
		run.place(f, links, roots)
		rule := rules.find(f.Rule, links.rule)
		r.expanded += rules.describe(f, rule, links)
		if err := r.addOther(f, rule.other); err != nil {
			return err
		}
	}
	return err
}

func (r *jsonReader) sarifArtifact(run *sarifRun) error {
	if len(run.Artifacts) == maxFindings {
		return fmt.Errorf("a run has more than the limit of %d artifacts: scan less at a time", maxFindings)
	}
	var artifact struct {
		Location sarifArtifact `json:"location"`
	}
	err := r.decode(&artifact)
	run.Artifacts = append(run.Artifacts, artifact.Location)
	return err
}

func (r *jsonReader) sarifResult(run *sarifRun) error {
	var result sarifResult
	if err := r.decode(&result); err != nil || !result.isFinding() {
		return err
	}
	f, links := result.finding()
	if f.Summary == "" && f.Rule == "" && links.message == nil && r.Format != FormatSARIF {
		return errors.New("it is JSON of an unknown shape, with runs that are not SARIF's: " + shapeRemedy)
	}
	run.links = append(run.links, links)
	return r.found(FormatSARIF, f)
}

func (run *sarifRun) failure() string {
	// Many releases of nuclei write executionSuccessful as false on every scan.
	if run.Tool.isNuclei() {
		return ""
	}
	for _, invocation := range run.Invocations {
		if invocation.Successful != "false" {
			continue
		}
		var cause string
		for _, note := range append(invocation.Execution, invocation.Configuration...) {
			if note.Level == "error" {
				cause = cmp.Or(cause, note.Message.plain())
			}
		}
		return join(": ", "the SARIF run's execution was not successful", cause)
	}
	return ""
}
