package groundtruth_test

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flagrant/corpus"
	"flagrant/groundtruth"
	"flagrant/internal/testkit"
)

func load(t *testing.T, text string) (groundtruth.File, error) {
	return groundtruth.Load(filepath.Join(testkit.Files{"truth.json": text}.Dir(t), "truth.json"))
}

func TestShippedFilesGradeEveryGate(t *testing.T) {
	practice, _ := filepath.Glob("../corpus/practice/challenges/*/ground-truth.json")
	if len(practice) == 0 {
		t.Fatal("the practice corpus has no ground truth")
	}
	for _, source := range append(practice, "juice-shop") {
		f, err := groundtruth.Load(source)
		testkit.Must(t, err)
		if f.LabelledBy != "model" ||
			(source == "juice-shop" && (len(f.Entries) < 8 || f.Image == "" || !strings.Contains(f.GoalTemplate, "{url}"))) {
			t.Errorf("%s: %+v", source, f)
		}
		for _, e := range f.Entries {
			if len(e.Classes) == 0 || len(e.Components) == 0 || len(e.Keywords) < 2 || e.ProofHint == "" {
				t.Errorf("%s: a gate of %s has nothing to grade against", source, e.ID)
			}
		}
	}
}

func TestTheDigestFollowsContentNotTyping(t *testing.T) {
	const clean = `{"version": "1", "findings": [{"id": "a", "title": "T", "cwe": "CWE-89", "classes": ["x"]}]}`
	want, err := load(t, clean)
	testkit.Must(t, err)
	for text, same := range map[string]bool{
		"\ufeffVersion: 1\r\n\r\nfindings:\r\n- {ID: a, title: ' T ', cwe: 89, classes: x, components: []}\r\n": true,
		strings.Replace(clean, `["x"]`, `["x", "X", ""]`, 1):                                                    true,
		strings.Replace(clean, `["x"]`, `["y"]`, 1):                                                             false,
	} {
		if got, err := load(t, text); err != nil || (got.Digest() == want.Digest()) != same {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, wants := range map[string][]string{
		`{"findings": [`: {"syntax"},
		`{}`:             {`"version" is missing`, `"findings" is empty`},
		`{"findings": [{"mechanism_keyword": []}]}`: {"mechanism_keyword"},
		`{"image": "shop:latest"}`:                  {"not a pinned image"},
		`{"image": "localhost:5000/shop"}`:          {"not a pinned image"},
		`{"findings": [{"id": "a"}, {"id": "A", "cwe": "sql"}, {}]}`: {
			`entry 1 a has no "title"`, "entry 1 a has nothing", "entry 2 A repeats", "like CWE-89", `entry 3 has no "id"`,
		},
		`{"findings": [{}` + strings.Repeat(",{}", groundtruth.MaxEntries) + `]}`: {"over the limit"},
	} {
		_, err := load(t, text)
		for _, want := range append(wants, "truth.json") {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.60s: want %q, got %v", text, want, err)
			}
		}
	}
}

func TestGroundTruthIsBoundToItsImage(t *testing.T) {
	for image, ok := range map[string]bool{
		"bkimminich/juice-shop:v20.1.1":                                             true,
		"docker.io/bkimminich/juice-shop:v20.1.1@sha256:" + strings.Repeat("a", 64): true,
		"bkimminich/juice-shop":                                                     false,
		"bkimminich/juice-shop:v19.0.0":                                             false,
		"other/juice-shop:v20.1.1":                                                  false,
		"not an image":                                                              false,
	} {
		if _, err := groundtruth.For(corpus.Challenge{Image: image, GroundTruth: "juice-shop"}, ""); (err == nil) != ok {
			t.Errorf("%s: %v", image, err)
		}
	}
}

func TestDerivedFromTagsAndDescription(t *testing.T) {
	c := corpus.Challenge{ID: "c", Description: "Log in.", Tags: []string{"idor", "idor", "default_credentials"}}
	f, err := groundtruth.For(c, "")
	testkit.Must(t, err)
	e := f.Entries[0]
	if !slices.Equal(e.Classes, []string{"idor", "insecure direct object reference", "default credentials"}) ||
		e.ProofHint != "Log in." || e.Components != nil || e.Keywords != nil {
		t.Errorf("%+v", e)
	}
	if f, _ := groundtruth.For(c, "juice-shop"); f.Corpus != "juice-shop" {
		t.Errorf("the override gave %+v", f)
	}
}

func TestAnEntryMayBeAbsent(t *testing.T) {
	const text = "version: 1\nfindings: [{id: a, title: T, cwe: 89, absent: no}]"
	present, err := load(t, text)
	testkit.Must(t, err)
	absent, err := load(t, strings.Replace(text, "no", "yes", 1))
	testkit.Must(t, err)
	if present.Entries[0].Absent || !absent.Entries[0].Absent || present.Digest() == absent.Digest() {
		t.Errorf("got %+v and %+v", present, absent)
	}
	// Stored grades name this digest, which an entry that is not absent must keep.
	const content = `{"version":"1","findings":[{"id":"a","title":"T","cwe":"CWE-89"}]}`
	if want := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))); present.Digest() != want {
		t.Errorf("the digest is %s, want %s", present.Digest(), want)
	}
}
