package app

import (
	"reflect"
	"slices"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/testkit"
	"flagrant/internal/trial"
)

func TestALabelIsCutOffUnlessTheWholeNamesAFile(t *testing.T) {
	t.Chdir(testkit.Files{"depth=2.yaml": ""}.Dir(t))
	got := ScannerConfig{Specs: []string{"crawler", "new=depth=2.yaml", "depth=2.yaml"}, Command: []string{"curl"}}.specs()
	want := []spec{
		{name: "crawler"}, {label: "new", name: "depth=2.yaml"}, {name: "depth=2.yaml"}, {command: []string{"curl"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestVersionsTellScannersOfOneNameApart(t *testing.T) {
	named := func(name, version string) trial.Scanner {
		return trial.Scanner{Profile: scanner.Profile{Stamp: results.Scanner{Name: name, Version: version}}}
	}
	scanners := []trial.Scanner{named("acme", "1"), named("acme", "2"), named("acme", ""), named("other", "3")}
	testkit.Must(t, tellApart(scanners))
	var names []string
	for _, s := range scanners {
		names = append(names, s.Stamp.Name)
	}
	if want := []string{"acme@1", "acme@2", "acme", "other"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
	if tellApart([]trial.Scanner{named("acme", "1"), named("acme", "1")}) == nil {
		t.Error("two scanners share a name")
	}
}

func TestAModelsNameMayHoldTheSeparators(t *testing.T) {
	endpoint, name, isModel := cutModel("Model@far:org@x/qwen3:32b")
	if endpoint != "far" || name != "org@x/qwen3:32b" || !isModel {
		t.Errorf("got %q, %q, %v", endpoint, name, isModel)
	}
	if _, _, isModel := cutModel("model.yaml"); isModel {
		t.Error("a file is taken for a model")
	}
}
