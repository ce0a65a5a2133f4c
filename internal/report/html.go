package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"

	"flagrant/internal/analysis"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageCSS string
	//go:embed page/grid.js
	gridJS string
	//go:embed page/trial.js
	trialJS string
	//go:embed page/tables.js
	tablesJS string
)

// writeHTML writes one page that needs nothing else. Its policy lets only its own
// style and script run, should escaping ever fail.
func writeHTML(w io.Writer, s *analysis.Summary) error {
	d := document{s}
	script := "'use strict';\n" + trialJS + gridJS + tablesJS
	page, err := template.New("page").Funcs(template.FuncMap{
		"percent":      percent,
		"rateText":     rateText,
		"gapText":      gapText,
		"verdictNotes": verdictNotes,
		"rows":         func() int { return maxRows },
		"anchor":       func(title string) string { return strings.ToLower(strings.ReplaceAll(title, " ", "-")) },
		"at":           func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) },
		"atGap":        func(gap float64) string { return fmt.Sprintf("%.1f%%", 50+50*gap/d.gapScale()) },
	}).Parse(pageHTML)
	if err != nil {
		return err
	}
	const policy = "default-src 'none'; base-uri 'none'; form-action 'none'; style-src %s; script-src %s"
	err = page.Execute(w, struct {
		Title, Policy, Verb string
		Style               template.CSS
		Alerts              []string
		Comparisons         []analysis.Comparison
		GapScale            float64
		Headlines           []headline
		Faults              section
		Sections            []section
	}{
		Title:       d.title(),
		Policy:      fmt.Sprintf(policy, source(pageCSS), source(script)),
		Verb:        d.verb(),
		Style:       template.CSS(pageCSS),
		Alerts:      d.alerts(),
		Comparisons: d.Comparisons,
		GapScale:    100 * d.gapScale(),
		Headlines:   d.headlines(),
		Faults:      d.faultSection(),
		Sections:    append(d.proofSections(), d.details()...),
	})
	if err != nil {
		return err
	}
	fmt.Fprint(w, `<script type="application/json" id="data">`)
	if err := writePageData(w, d); err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "</script>\n<script>%s</script>\n</body>\n</html>\n", script)
	return err
}

// source names an inline style or script in a content security policy.
func source(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// gapScale is the round gap at the ends of the axis that all verdicts share.
func (d document) gapScale() float64 {
	widest := 0.2
	for _, c := range d.Comparisons {
		widest = max(widest, math.Abs(c.Low), math.Abs(c.High))
	}
	return math.Ceil(widest*5) / 5
}
