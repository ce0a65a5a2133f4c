package trial

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/internal/findings"
	"flagrant/internal/results"
	"flagrant/internal/score"
)

// maxReportGuesses bounds the files that ReadFindingsAgain tries.
const maxReportGuesses = 200

// ReadFindingsAgain replaces a stored trial's findings with what today's readers
// make of its report. A record that does not name its report gets the one whose
// findings have the same titles. If there is none, the findings stay as they are,
// since grades refer to them by number.
func ReadFindingsAgain(dir string, record *results.Trial, kind score.Kind) error {
	if len(record.Findings) == 0 {
		return nil
	}
	for _, pattern := range reportGuesses(*record) {
		t := &trial{job: Job{Dir: dir}, challenge: &challenge{kind: kind}}
		sameTitle := func(f findings.Finding, o results.Outline) bool { return t.outline(f).Title == o.Title }
		fresh := t.readReports(pattern)
		if !slices.EqualFunc(fresh, record.Findings, sameTitle) {
			continue
		}
		if revealsSecrets(dir, fresh) {
			return nil
		}
		t.record = *record
		t.record.Report, t.record.Findings = pattern, nil
		t.record.Evidence = slices.DeleteFunc(slices.Clone(record.Evidence), func(f results.File) bool {
			return f.Path == results.FindingsFile
		})
		if err := os.RemoveAll(filepath.Join(dir, results.FindingsFile)); err != nil {
			return err
		}
		err := t.storeFindings()
		*record = t.record
		return err
	}
	return nil
}

// revealsSecrets reports whether fresh findings show what the stored ones blank. The run's secrets
// are no longer known, and its report may hold one in an encoding that reading it undoes.
func revealsSecrets(dir string, fresh []findings.Finding) bool {
	// The file is absent if rescoring was interrupted while replacing it.
	stored, _ := os.ReadFile(filepath.Join(dir, results.FindingsFile))
	known := slices.Clone(fresh)
	for i := range known {
		known[i].Other = "" // The stored findings lack this text.
	}
	var text bytes.Buffer
	_ = findings.Write(&text, known) // A buffer takes any write.
	mark := []byte("[redacted]")
	return bytes.Count(text.Bytes(), mark) < bytes.Count(stored, mark)
}

// reportGuesses returns each of the scanner's files, their folders, and the files
// of each type in a folder. Those with a report's usual name come first.
func reportGuesses(record results.Trial) []string {
	if record.Report != "" {
		return []string{record.Report}
	}
	var usual, others []string
	for _, file := range record.Evidence {
		name, isOut := strings.CutPrefix(file.Path, path.Join(results.EvidenceDir, results.OutDir)+"/")
		if !isOut || !fs.ValidPath(name) {
			continue
		}
		guesses := []string{name, path.Join(path.Dir(name), "*"+path.Ext(name)), path.Dir(name)}
		if strings.HasPrefix(name, "findings.") {
			usual = append(usual, guesses...)
		} else {
			others = append(others, guesses...)
		}
	}
	slices.Sort(others)
	all := append(usual, slices.Compact(others)...)
	return all[:min(len(all), maxReportGuesses)]
}
