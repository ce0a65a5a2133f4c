package engine

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"flagrant/internal/testkit"
)

func TestRunStepsAreNumberedAsBuildKitShowsThem(t *testing.T) {
	dir := testkit.Files{"Dockerfile": `FROM debian AS Base
RUN install
ARG SECRET
WORKDIR /app
RUN plant
FROM base
RUN ["inherit", "it"]
FROM scratch
COPY . .
RUN clean
`}.Dir(t)
	got := runSteps(filepath.Join(dir, "Dockerfile"), map[string]string{"SECRET": "x-flag{1}"}, "flag{1}")
	want := map[stepID]runStep{
		{"base", 2}: {"install", false}, {"base", 4}: {"plant", true},
		{"stage-1", 1}: {"inherit it", true}, {"stage-2", 2}: {"clean", false},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(stepID{}, runStep{})); diff != "" {
		t.Error(diff)
	}
	for name, want := range map[string][]string{
		"[2/3] RUN x": {"", "2", "RUN"}, "[ 2/13] COPY a b": {"", "2", "COPY"},
		"[base  4/12] RUN [1/2] x":        {"base", "4", "RUN"},
		"[linux/arm64 stage-1 1/1] RUN x": {"stage-1", "1", "RUN"}, "[linux/arm64 3/4] ADD x": {"", "3", "ADD"},
	} {
		if got := stepName.FindStringSubmatch(name); len(got) == 0 || !slices.Equal(got[1:], want) {
			t.Errorf("%s is read as %q", name, got)
		}
	}
}
