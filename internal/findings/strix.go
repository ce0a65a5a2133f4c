package findings

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"flagrant/internal/results"
	"flagrant/internal/textfile"
)

const (
	strixRecordFile   = "run.json"
	strixFindingsFile = "vulnerabilities.json"
	// strixFindingsDir has the same findings, one Markdown file each.
	strixFindingsDir = "vulnerabilities"
)

func isStrix(rec record) bool {
	return rec.has("findingclass") || rec.has("timestamp") && strings.HasPrefix(rec.first("id"), "vuln-")
}

func strixFinding(rec record) Finding {
	f := ownFinding(rec)
	f.Location = withOrigin(f.Location, originOf(rec.find("target").value))
	firstLocation, _, _ := strings.Cut(rec.find("codelocations").value, "\n")
	code := parseRecord(firstLocation)
	f.File = cmp.Or(f.File, code.first("file"))
	if !rec.has("endpoint") {
		f.Location = cmp.Or(fileLocation(f.File, code.first("startline")), f.Location)
	}
	f.Proof = paragraphs(f.Proof, code.first("snippet"))
	return f
}

func readStrix(folder string) (Report, error) {
	// The scanner wrote this folder, so no link in it may lead outside.
	root, err := os.OpenRoot(folder)
	if err != nil {
		return Report{}, withoutPath(err)
	}
	defer root.Close()
	run, err := findStrixRun(root.FS())
	if err != nil {
		return Report{}, err
	}
	d := &draft{Report: Report{Format: FormatStrix}}
	if err := d.strixFindings(root.FS(), run); err != nil {
		return Report{}, err
	}
	name := path.Join(run, strixRecordFile)
	if err := d.strixRecord(root.FS(), name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Report{}, fmt.Errorf("%s: %w", name, err)
	}
	return d.finish()
}

// findStrixRun returns the folder itself, or the one run in it or in its strix_runs.
func findStrixRun(dir fs.FS) (string, error) {
	if isStrixRun(dir, ".") {
		return ".", nil
	}
	for _, parent := range []string{"strix_runs", "."} {
		var runs []string
		for _, name := range entries(dir, parent) {
			if isStrixRun(dir, name) {
				runs = append(runs, name)
			}
		}
		if len(runs) == 1 {
			return runs[0], nil
		}
		if len(runs) > 1 {
			return "", fmt.Errorf("it holds %d Strix runs, such as %s and %s: name one of them",
				len(runs), runs[0], runs[1])
		}
	}
	return "", errors.New("it is a folder with no Strix run (no run.json or vulnerabilities.json): " +
		"name the report file")
}

func isStrixRun(dir fs.FS, folder string) bool {
	return slices.ContainsFunc(entries(dir, folder), func(name string) bool {
		base := path.Base(name)
		return base == strixRecordFile || base == strixFindingsFile
	}) || len(strixMarkdownFiles(dir, folder)) > 0
}

func strixMarkdownFiles(dir fs.FS, run string) []string {
	return slices.DeleteFunc(entries(dir, path.Join(run, strixFindingsDir)), func(name string) bool {
		matches, _ := path.Match("vuln-*.md", path.Base(name))
		return !matches
	})
}

// entries returns the paths in a folder, in order, or none if it is not a
// folder that can be listed. It looks first, since opening a pipe would block.
func entries(dir fs.FS, folder string) (names []string) {
	if info, err := fs.Stat(dir, folder); err != nil || !info.IsDir() {
		return nil
	}
	list, _ := fs.ReadDir(dir, folder)
	for _, entry := range list {
		names = append(names, path.Join(folder, entry.Name()))
	}
	return names
}

// strixFindings reads the JSON file or else the Markdown ones. A run that found nothing has neither.
func (d *draft) strixFindings(dir fs.FS, run string) error {
	name := path.Join(run, strixFindingsFile)
	report, err := readFile(dir, name)
	if err == nil && report.Format == FormatText {
		err = errors.New("it is not JSON: remove it to read the Markdown files instead")
	}
	if err == nil {
		d.Findings, d.Cut = report.Findings, report.Cut
		return nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, name := range strixMarkdownFiles(dir, run) {
		report, err := readFile(dir, name)
		if err != nil {
			// Not wrapped: a link to nowhere does not mean that there is no report.
			return errors.New(name + ": " + err.Error())
		}
		d.Findings = append(d.Findings, report.Findings...)
		d.size += textSize(report.Findings)
		if d.size > maxSize {
			return errTooMuchText
		}
	}
	return nil
}

func (d *draft) strixRecord(dir fs.FS, name string) error {
	file, _, err := open(dir, name)
	if err != nil {
		return err
	}
	defer file.Close()
	var run struct {
		Status text `json:"status"`
		Usage  struct {
			Input  *int64   `json:"input_tokens"`
			Output *int64   `json:"output_tokens"`
			Cost   *float64 `json:"cost"`
		} `json:"llm_usage"`
	}
	s := newStream(textfile.NewReader(file))
	switch err := s.decode(&run); {
	case isCut(err) || errors.Is(err, io.EOF):
		d.Cut = true
		return nil
	case err != nil:
		return s.explain(err)
	}
	d.Usage = results.Usage{InputTokens: run.Usage.Input, OutputTokens: run.Usage.Output, CostUSD: run.Usage.Cost}
	// Strix writes a cost of 0 for a model whose price it does not know.
	if cost, tokens := run.Usage.Cost, run.Usage.Input; cost != nil && *cost == 0 && tokens != nil && *tokens > 0 {
		d.Usage.CostUSD = nil
	}
	switch strings.ToLower(string(run.Status)) {
	case "":
		if d.Findings == nil {
			return errors.New("it has no status, so it is not Strix's: name the report file")
		}
	case "failed":
		d.fail("the Strix run's status is failed")
	case "running", "interrupted", "stopped":
		d.Cut = true
	}
	return nil
}
