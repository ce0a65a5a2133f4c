package report

import (
	"encoding/xml"
	"fmt"
	"io"

	"flagrant/internal/inert"
)

// A Case is one check, as a CI system shows it.
type Case struct {
	Name    string
	Seconds float64
	// Failure is empty when the check passed.
	Failure string
	Log     string
}

// JUnit writes cases as one JUnit XML test suite.
func JUnit(w io.Writer, suite string, cases []Case) error {
	type failure struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
	type testCase struct {
		Name    string   `xml:"name,attr"`
		Class   string   `xml:"classname,attr"`
		Time    string   `xml:"time,attr"`
		Failure *failure `xml:"failure"`
		Log     string   `xml:"system-out,omitempty"`
	}
	var document struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   struct {
			Name     string     `xml:"name,attr"`
			Tests    int        `xml:"tests,attr"`
			Failures int        `xml:"failures,attr"`
			Errors   int        `xml:"errors,attr"`
			Time     string     `xml:"time,attr"`
			Cases    []testCase `xml:"testcase"`
		} `xml:"testsuite"`
	}
	s := &document.Suite
	s.Name, s.Tests = inert.Line(suite, 200), len(cases)
	var seconds float64
	for _, c := range cases {
		test := testCase{
			Name: inert.Line(c.Name, 200), Class: s.Name, Time: fmt.Sprintf("%.3f", c.Seconds), Log: inert.Text(c.Log),
		}
		if c.Failure != "" {
			test.Failure = &failure{inert.Line(c.Failure, 300), inert.Text(c.Failure)}
			s.Failures++
		}
		s.Cases = append(s.Cases, test)
		seconds += c.Seconds
	}
	s.Time = fmt.Sprintf("%.3f", seconds)
	data, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}
