package findings

import (
	"fmt"
	"slices"

	"flagrant/internal/results"
)

// The values of Report.Format.
const (
	FormatEmpty    = "empty"
	FormatJSON     = "json"
	FormatSARIF    = "sarif"
	FormatNuclei   = "nuclei"
	FormatZAP      = "zap"
	FormatWapiti   = "wapiti"
	FormatBurp     = "burp"
	FormatNikto    = "nikto"
	FormatStrix    = "strix"
	FormatMarkdown = "markdown"
	// FormatText is prose that could not be split. It is held whole in one
	// finding, so it gives no count of findings and no precision.
	FormatText = "text"
)

const (
	// maxSize bounds a file, and also the text of its findings, which can be
	// far larger where many of them share one description.
	maxSize     = 1 << 30
	maxFindings = 2_000_000
	// maxDepth is the JSON decoder's own limit, which XML shares.
	maxDepth = 10_000
)

var (
	errTooMuchText = fmt.Errorf("its findings hold more than the limit of %d MiB of text: have the scanner report less",
		maxSize>>20)
	errTooDeep = fmt.Errorf("it is nested deeper than the limit of %d levels: check that it is the right file",
		maxDepth)
)

// A Report is what was read from a scanner's file or folder.
type Report struct {
	Format string
	// Findings are in the scanner's order, invalid ones included. It is never nil.
	Findings []Finding
	// Cut means that the report ended early; Findings are those before the cut.
	Cut bool
	// Failed is set when the report says that its scan failed, and says how.
	Failed string
	// Usage is what the report says of the scanner's models.
	Usage results.Usage
}

// A draft is a report that is still being read.
type draft struct {
	Report
	// size is the file's length in bytes.
	size int64
}

// add appends a finding that ends at the given offset in the file.
func (d *draft) add(f Finding, offset int64) error {
	n := len(d.Findings)
	if n >= maxFindings {
		return fmt.Errorf("it has more than the limit of %d findings: have the scanner report less", maxFindings)
	}
	if n == cap(d.Findings) && n >= 4096 && offset > 0 {
		// Each time the list grows it is copied, and it can be larger than its file. So grow it
		// once, to the length that the part read so far predicts, and 5% more.
		expected := min(int64(n)*d.size/offset*21/20, maxFindings)
		d.Findings = slices.Grow(d.Findings, max(int(expected)-n, 1))
	}
	d.Findings = append(d.Findings, f)
	return nil
}

// fail records the first reason that the report gives for a failed scan.
func (d *draft) fail(reason string) {
	if d.Failed == "" {
		d.Failed = clip(reason, 500)
	}
}

func (d *draft) finish() (Report, error) {
	if textSize(d.Findings) > maxSize {
		return Report{}, errTooMuchText
	}
	if d.Findings == nil {
		d.Findings = []Finding{}
	}
	return d.Report, nil
}

func textSize(list []Finding) (total int64) {
	for _, f := range list {
		for _, field := range f.Fields() {
			total += int64(len(field.Text))
		}
	}
	return total
}
