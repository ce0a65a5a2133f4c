// Package report shows a run's figures, on a terminal and as JSON, Markdown, HTML,
// CSV and JUnit. Package analysis computes them. The same run folder always gives
// the same bytes.
package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"flagrant/internal/analysis"
	"flagrant/internal/results"
)

// Version changes whenever the same run folder would give different reports.
const Version = analysis.ReportVersion

// The files that are derived from a run folder, and kept in it.
const (
	JSONFile     = "results.json"
	MarkdownFile = "report.md"
	HTMLFile     = "report.html"
	CSVFile      = "trials.csv"
)

// A View is one derived file.
type View struct {
	File   string
	Render func(io.Writer, *analysis.Summary) error
}

// Views lists the derived files.
func Views() []View {
	return []View{{JSONFile, writeJSON}, {MarkdownFile, writeMarkdown}, {HTMLFile, writeHTML}, {CSVFile, writeCSV}}
}

// Write replaces a run's derived files. The caller holds the folder's lock.
func Write(run *results.Run) (*analysis.Summary, error) {
	s, err := analysis.Summarize(run)
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.SetLimit(2)
	for _, view := range Views() {
		group.Go(func() error {
			if err := view.write(run.Dir, s); err != nil {
				return fmt.Errorf("write %s: %w", filepath.Join(run.Dir, view.File), err)
			}
			return nil
		})
	}
	return s, group.Wait()
}

// write streams, as a large run's page is tens of megabytes.
func (v View) write(dir string, s *analysis.Summary) error {
	path := filepath.Join(dir, v.File)
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(0o644))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	buffered := bufio.NewWriterSize(file, 256<<10)
	if err := errors.Join(v.Render(buffered, s), buffered.Flush()); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

func writeJSON(w io.Writer, s *analysis.Summary) error {
	// This gives what encoding/json would, without holding it all in memory.
	encoder := jsontext.NewEncoder(w, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false),
		jsontext.WithIndent("  "))
	return json.MarshalEncode(encoder, s)
}
