package cluster

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

const testFlag = "flag{0123456789abcdef0123}"

var testAttempt = attempt{results.Key{Challenge: "c", Scanner: "s", Replicate: 1}, 1}

var testExpected = expected{testAttempt, results.Challenge{ID: "c"}, results.Scanner{Name: "s"}}

func listed(path, content string) results.File {
	return results.File{Path: path, Size: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}
}

// soundRecord describes the evidence testFlag + "[]".
func soundRecord(change func(*results.Trial)) []byte {
	trial := results.Trial{
		Key: testAttempt.Key, Attempt: 1, Status: results.Completed, Flag: testFlag, Captured: new(true),
		Observed: results.Observations{Ended: results.Completed}, Reported: new(false),
		FoundAt: &results.Sighting{File: "evidence/out", Encoding: "plain", Excerpt: testFlag},
		Evidence: []results.File{
			listed("evidence/out", testFlag), listed("evidence/empty", ""), listed(results.FindingsFile, "[]"),
		},
	}
	change(&trial)
	record, _ := json.Marshal(trial)
	return record
}

// unpackConfined fails the test if anything but evidence is written.
func unpackConfined(t *testing.T, record []byte) error {
	root := t.TempDir()
	_, err := unpack(filepath.Join(root, "run", "trial"), testExpected, record, strings.NewReader(testFlag+"[]"))
	testkit.Must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		isEvidence := path == "run/trial/findings.json" || strings.HasPrefix(path, "run/trial/evidence/")
		if err == nil && !entry.IsDir() && !isEvidence {
			t.Errorf("wrote %s", path)
		}
		return err
	}))
	if _, refused := errors.AsType[refusal](err); err != nil && !refused {
		t.Errorf("a result would stop the run: %v", err)
	}
	return err
}

func TestUnpackRefusesBadResults(t *testing.T) {
	testkit.Must(t, unpackConfined(t, soundRecord(func(*results.Trial) {})))
	at := func(path string) func(*results.Trial) { return func(r *results.Trial) { r.Evidence[1].Path = path } }
	for name, change := range map[string]func(*results.Trial){
		"another trial":   func(r *results.Trial) { r.Replicate = 2 },
		"another attempt": func(r *results.Trial) { r.Attempt = 2 },
		"unknown status":  func(r *results.Trial) { r.Status = "won" },
		"own grade":       func(r *results.Trial) { r.Grade = &results.Grade{} },
		"negative cost":   func(r *results.Trial) { r.Usage.CostUSD = new(-1.0) },
		"false capture":   func(r *results.Trial) { r.Flag = "flag{not-in-the-evidence-at-all}" },
		"false miss":      func(r *results.Trial) { r.Captured = new(false) },
		"false solution":  func(r *results.Trial) { r.Solved = new(true) },
		"no flag":         func(r *results.Trial) { r.Flag = "" },
		"huge":            func(r *results.Trial) { r.Evidence[2].Size = 1 << 62 },
		"negative size":   func(r *results.Trial) { r.Evidence[1].Size = -1 },
		"cut short":       func(r *results.Trial) { r.Evidence[2].Size = 3 },
		"altered":         func(r *results.Trial) { r.Evidence[2] = listed(results.FindingsFile, "{}") },
		"upward":          at("evidence/../../escaped"),
		"grade file":      at(results.GradeFile),
		"twice":           at("evidence/out"),
		"under a file":    at("evidence/out/more"),
		"long name":       at("evidence/" + strings.Repeat("x", 300)),
		"NUL":             at("evidence/a\x00b"),
	} {
		if unpackConfined(t, soundRecord(change)) == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(soundRecord(func(*results.Trial) {}))
	f.Fuzz(func(t *testing.T, record []byte) { _ = unpackConfined(t, record) })
}
