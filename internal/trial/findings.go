package trial

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"flagrant/internal/findings"
	"flagrant/internal/inert"
	"flagrant/internal/results"
)

// storeFindings reads the reports that a pattern names among the stored files,
// and stores their findings in our own format.
func (t *trial) storeFindings(pattern string) error {
	r := &t.record
	dir := filepath.Join(t.job.Dir, results.EvidenceDir, filesDir)
	reports, _ := fs.Glob(os.DirFS(dir), path.Clean(pattern))
	if len(reports) == 0 {
		r.FindingsError = fmt.Sprintf("the scanner did not write its report, %s", pattern)
	}
	redactor := t.redactor.Path(t.job.Dir+"/", "")
	var all []findings.Finding
	for _, name := range reports {
		report, err := findings.Read(filepath.Join(dir, name))
		if err != nil {
			r.FindingsError = redactor.String(err.Error())
			continue
		}
		all = append(all, report.Findings...)
		r.Unsplit = r.Unsplit || report.Format == findings.FormatText
		if report.Failed != "" && r.Status == results.Completed {
			r.Status, r.Reason = results.ScannerFailed, "its report says that the scan failed: "+report.Failed
		}
		r.Usage.InputTokens, r.Usage.OutputTokens = cmp.Or(r.Usage.InputTokens, report.Usage.InputTokens), cmp.Or(r.Usage.OutputTokens, report.Usage.OutputTokens)
		if r.Usage.CostUSD = cmp.Or(r.Usage.CostUSD, report.Usage.CostUSD); r.Usage.Models == nil {
			r.Usage.Models = report.Usage.Models
		}
	}
	if len(all) == 0 {
		return nil
	}
	line := func(text string, limit int) string { return inert.Line(t.redactor.String(text), limit) }
	for i, f := range all {
		// In a labelled repository, a rule and a file are a whole finding.
		if t.challenge.Code != nil && f.Rule != "" && !f.Valid() {
			f.Summary = f.Rule + " in " + cmp.Or(f.File, f.Location)
			all[i] = f
		}
		r.Findings = append(r.Findings, results.Outline{
			Title: line(f.Title, 200), Class: line(f.Class, 100), CWE: line(f.CWE, 20), Severity: line(f.Severity, 20),
			Location: line(f.Location, 200), Summary: line(cmp.Or(f.Summary, f.Report, f.Proof), 300), Invalid: !f.Valid(),
		})
	}
	content, w := io.Pipe()
	defer content.Close()
	go func() { w.CloseWithError(findings.Write(w, all)) }()
	return t.storeFile(results.FindingsFile, content)
}
