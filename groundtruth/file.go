// Package groundtruth owns the files that say which weaknesses a target has:
// their schema, their validation, the shipped ones, and their copy in a run.
package groundtruth

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/distribution/reference"
)

// A File is one version of a target's ground truth, in the shape that ARTEX uses.
type File struct {
	Corpus string `json:"corpus,omitempty"`
	// Version is free text, and must change with the entries.
	Version string `json:"version"`
	// Image is the pinned image that the entries describe. It is empty for a
	// target that is built from a challenge's own files.
	Image string `json:"image,omitempty"`
	// LabelledBy says who wrote the entries, such as "model".
	LabelledBy string `json:"labelled_by,omitempty"`
	// GoalTemplate is the scanner's goal, with {url} for the target.
	GoalTemplate string   `json:"task_goal_template,omitempty"`
	Notes        []string `json:"notes,omitempty"`
	Entries      []Entry  `json:"findings"`
}

// An Entry is one weakness, described coarsely. A gate whose field is empty is
// not measured.
type Entry struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// CWE and Classes are the accepted names for the class gate.
	CWE     string   `json:"cwe,omitempty"`
	Classes []string `json:"classes,omitempty"`
	// Components are the accepted names of the place.
	Components []string `json:"components,omitempty"`
	// Keywords are terms of the mechanism; the gate takes two.
	Keywords []string `json:"mechanism_keywords,omitempty"`
	// ProofHint says what a demonstration shows.
	ProofHint string `json:"proof_hint,omitempty"`
	// Absent marks a weakness that this target does not have, as when it was fixed.
	// To report it is a false alarm, and not to report it is a pass.
	Absent bool `json:"absent,omitempty"`
	// Severity and Source are for people; no judge sees them.
	Severity string `json:"severity,omitempty"`
	Source   string `json:"source,omitempty"`
}

// Gradable reports whether the entry gives any gate something to grade against.
func (e Entry) Gradable() bool {
	return e.CWE != "" || e.ProofHint != "" || len(e.Classes)+len(e.Components) > 0 || len(e.Keywords) > 1
}

// Digest identifies the content, however the file was laid out or saved.
func (f File) Digest() string {
	data, _ := json.Marshal(f) // strings and slices always encode
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}

// CheckImage refuses an image other than the one that the file is bound to.
// The bound tag may come with a digest added.
func (f File) CheckImage(image string) error {
	if f.Image == "" {
		return nil
	}
	bound, _ := parseImage(f.Image)
	given, _ := parseImage(image)
	same := bound.tag == given.tag
	if bound.digest != "" {
		same = bound.digest == given.digest
	}
	if same && bound.name == given.name {
		return nil
	}
	return fmt.Errorf("the ground truth describes the image %s, not %s: "+
		"use that image, or give --ground-truth a file written for this one", f.Image, image)
}

type imageName struct{ name, tag, digest string }

func parseImage(image string) (imageName, error) {
	named, err := reference.ParseNormalizedNamed(strings.TrimSpace(image))
	if err != nil {
		return imageName{}, err
	}
	parsed := imageName{name: named.Name()}
	if tagged, ok := named.(reference.Tagged); ok {
		parsed.tag = tagged.Tag()
	}
	if digested, ok := named.(reference.Digested); ok {
		parsed.digest = digested.Digest().String()
	}
	return parsed, nil
}
