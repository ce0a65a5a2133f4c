package trial

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"flagrant/internal/findings"
	"flagrant/internal/inert"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/score"
)

// expectedReport returns the file, folder or glob that must hold a scan's findings,
// or nothing. Where the findings are the answer, writing no report is no answer,
// unless that is how this scanner says that it found nothing.
func (t *trial) expectedReport(outcome scanner.Outcome) string {
	silenceIsAnAnswer := t.scanner.FindingsOptional && outcome.Status == results.Completed
	if outcome.Report == "" && t.challenge.kind.Reply == score.ReplyFindings && !silenceIsAnAnswer {
		return results.FindingsFile
	}
	return outcome.Report
}

// storeFindings reads the reports that the record names among the stored files,
// and stores their findings in our own format.
func (t *trial) storeFindings() error {
	if t.record.Report == "" {
		return nil
	}
	all := t.readReports(t.record.Report)
	if len(all) == 0 {
		return nil
	}
	for i := range all {
		f := &all[i]
		// In source code, a rule and a file are a whole finding.
		if !t.challenge.kind.Target && f.Rule != "" && !f.Valid() {
			f.Summary = f.Rule + " in " + cmp.Or(f.File, f.Location)
		}
		t.record.Findings = append(t.record.Findings, t.outline(*f))
	}
	content, w := io.Pipe()
	defer content.Close()
	go func() { w.CloseWithError(findings.Write(w, all)) }()
	return t.storeFile(results.FindingsFile, content)
}

// readReports returns the reports' findings, and notes what else they say.
func (t *trial) readReports(pattern string) (all []findings.Finding) {
	r := &t.record
	dir := filepath.Join(t.job.Dir, results.EvidenceDir, results.OutDir)
	names, _ := fs.Glob(os.DirFS(dir), path.Clean(pattern))
	if len(names) == 0 {
		r.FindingsError = "the scanner did not write its report, " + pattern
	}
	for _, name := range names {
		report, err := findings.Read(filepath.Join(dir, name))
		if err != nil {
			r.FindingsError = t.redactor.Path(t.job.Dir+"/", "").String(err.Error())
			continue
		}
		all = append(all, report.Findings...)
		r.Unsplit = r.Unsplit || report.Format == findings.FormatText
		if report.Failed != "" && t.record.Observed.Ended == results.Completed {
			r.Observed.Ended = results.ScannerFailed
			r.Observed.Reason = "its report says that the scan failed: " + report.Failed
		}
		// What the scanner reported directly wins over what its report says.
		r.Usage.InputTokens = cmp.Or(r.Usage.InputTokens, report.Usage.InputTokens)
		r.Usage.OutputTokens = cmp.Or(r.Usage.OutputTokens, report.Usage.OutputTokens)
		r.Usage.CostUSD = cmp.Or(r.Usage.CostUSD, report.Usage.CostUSD)
		if r.Usage.Models == nil {
			r.Usage.Models = report.Usage.Models
		}
	}
	return all
}

func (t *trial) outline(f findings.Finding) results.Outline {
	line := func(text string, limit int) string { return inert.Line(t.redactor.String(text), limit) }
	return results.Outline{
		Title: line(f.Title, 200), Class: line(f.Class, 100), CWE: line(f.CWE, 20), Severity: line(f.Severity, 20),
		Location: line(f.Location, 200), Summary: line(cmp.Or(f.Summary, f.Report, f.Proof, f.Other), 300),
		Invalid: !f.Valid(),
	}
}
