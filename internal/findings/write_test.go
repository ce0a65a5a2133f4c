package findings

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"flagrant/internal/testkit"
)

// checkStored checks that findings come back the same, whether Write or encoding/json stored them.
func checkStored(t *testing.T, list []Finding) {
	t.Helper()
	var written strings.Builder
	testkit.Must(t, Write(&written, list))
	marshalled, err := json.Marshal(list)
	testkit.Must(t, err)
	for _, stored := range []string{written.String(), string(marshalled)} {
		expect(t, stored, Report{Format: FormatJSON, Findings: list})
	}
}

func TestStoredFindingsAreReadBackIdentically(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"", "", " ", "a", " padded\r\n", `{"url":"/a"}`, "[1]", "null", "\x00\x1b\u2028", "GET /a",
		"CWE-1", strings.Repeat("é世😀", 2000)}
	for range 200 {
		list := make([]Finding, random.IntN(4))
		for i := range list {
			// By reflection, so that a new field cannot be left out of Fields or of the reader.
			for _, field := range reflect.ValueOf(&list[i]).Elem().Fields() {
				field.SetString(texts[random.IntN(len(texts))])
			}
			list[i].CWE = []string{"", "CWE-89"}[random.IntN(2)]
			list[i].Severity = []string{"", "info", "low", "medium", "high", "critical"}[random.IntN(6)]
		}
		checkStored(t, list)
	}
	checkStored(t, []Finding{{}})
}

func FuzzRead(f *testing.F) {
	for _, s := range slices.Concat(samples, textSamples) {
		f.Add(s.file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		if report, err := parseString(file); err == nil {
			checkStored(t, report.Findings)
		}
	})
}

func FuzzSeverityAndCWE(f *testing.F) {
	for _, seed := range []string{"High (Medium)", "7.5", "NaN", "cwe_079",
		"https://cwe.mitre.org/data/definitions/89.html"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkStored(t, []Finding{{Severity: Severity(text), CWE: CWE(text)}})
	})
}
