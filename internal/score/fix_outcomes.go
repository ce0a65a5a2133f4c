package score

import (
	"bufio"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// ReadOutcomes reads each test's outcome from a report of pytest-json-report, or from JUnit XML.
func ReadOutcomes(r io.Reader) (map[string]string, error) {
	outcomes := map[string]string{}
	note := func(test, outcome string) {
		if earlier, repeated := outcomes[test]; !repeated || Passed(earlier) {
			outcomes[test] = outcome
		}
	}
	in, read := bufio.NewReader(r), readJSONReport
	if start, _ := in.Peek(1); string(start) == "<" {
		read = readJUnit
	}
	if err := read(in, note); err != nil {
		return nil, err
	}
	return outcomes, nil
}

func readJSONReport(r io.Reader, note func(test, outcome string)) error {
	var report struct {
		Tests []struct{ NodeID, Outcome string }
	}
	err := json.NewDecoder(r).Decode(&report)
	for _, test := range report.Tests {
		note(test.NodeID, test.Outcome)
	}
	return err
}

type junitCase struct {
	File    string    `xml:"file,attr"`
	Class   string    `xml:"classname,attr"`
	Name    string    `xml:"name,attr"`
	Failure *struct{} `xml:"failure"`
	Error   *struct{} `xml:"error"`
	Skipped *struct {
		Type string `xml:"type,attr"`
	} `xml:"skipped"`
}

func readJUnit(r io.Reader, note func(test, outcome string)) error {
	for decoder := xml.NewDecoder(r); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "testcase" {
			var c junitCase
			if err := decoder.DecodeElement(&c, &start); err != nil {
				return err
			}
			note(c.id(), c.outcome())
		}
	}
}

// id spells a test as pytest does, where the report names its file.
func (c junitCase) id() string {
	module := strings.ReplaceAll(strings.TrimSuffix(c.File, ".py"), "/", ".")
	if c.File == "" || c.Class == module {
		return cmp.Or(c.File, c.Class) + "::" + c.Name
	}
	return c.File + "::" + strings.TrimPrefix(c.Class, module+".") + "::" + c.Name
}

func (c junitCase) outcome() string {
	switch {
	case c.Failure != nil:
		return "failed"
	case c.Error != nil:
		return "error"
	case c.Skipped != nil && c.Skipped.Type == "pytest.xfail":
		return "xfailed"
	case c.Skipped != nil:
		return "skipped"
	}
	return "passed"
}
