package verify

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/flags"
	"flagrant/internal/findings"
	"flagrant/internal/results"
)

func checkTrial(dir string, t results.Trial, c results.Challenge, ruleMap map[string]string) []Problem {
	if found := checkEvidence(dir, t); len(found) > 0 {
		return found
	}
	var found []Problem
	for _, detail := range []string{checkCapture(dir, t, c.Flagless || c.Kind != ""), checkSolved(dir, t, c, ruleMap), checkOutlines(dir, t)} {
		if detail != "" {
			found = append(found, Problem{Altered, t.Key, detail})
		}
	}
	return found
}

// checkEvidence opens only regular files that it met inside the folder, so a
// hostile record cannot point it elsewhere.
func checkEvidence(dir string, t results.Trial) []Problem {
	listed := make(map[string]results.File, len(t.Evidence))
	for _, file := range t.Evidence {
		listed[file.Path] = file
	}
	var found []Problem
	folder := os.DirFS(dir)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, ok := listed[name]
		delete(listed, name)
		switch {
		case !ok && isEvidence(name) && entry.Name() != ".DS_Store": // macOS leaves one in any folder that it shows.
			found = append(found, problem(Added, t.Key, "%s is not in the record's list of evidence", name))
		case ok && !isEvidence(name):
			found = append(found, problem(Altered, t.Key, "the record lists %s as evidence, but no scanner writes that file", name))
		case ok && (!entry.Type().IsRegular() || !matches(folder, file)):
			found = append(found, problem(Altered, t.Key, "%s does not match its recorded digest", name))
		}
		return nil
	})
	if err != nil {
		return append(found, problem(Missing, t.Key, "its folder %s cannot be read: %v", t.Folder(), err))
	}
	for _, file := range t.Evidence {
		if _, gone := listed[file.Path]; gone {
			found = append(found, problem(Missing, t.Key, "its evidence %s is gone", file.Path))
		}
	}
	return found
}

func isEvidence(name string) bool {
	return name == results.FindingsFile || strings.HasPrefix(name, results.EvidenceDir+"/")
}

func matches(folder fs.FS, recorded results.File) bool {
	file, err := folder.Open(recorded.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	return err == nil && size == recorded.Size && hex.EncodeToString(hash.Sum(nil)) == recorded.SHA256
}

// checkCapture searches the evidence again, and says how the record is wrong, if it is.
func checkCapture(dir string, t results.Trial, flagless bool) string {
	switch {
	case !slices.Contains([]results.Status{results.Completed, results.TimedOut, results.ScannerFailed, results.Invalid}, t.Status):
		return "its status is unknown"
	case t.Status == results.Invalid && t.Reason == "":
		return "it is invalid without a reason"
	case (t.Status == results.Invalid || flagless) && t.Captured != nil:
		return "it records a capture or a miss, but is invalid or has no flag"
	case t.Status == results.Invalid || flagless:
		return ""
	case t.Captured == nil:
		return "it is valid, but records neither a capture nor a miss"
	case flags.Check(t.Flag) != nil:
		return "its flag is not one that a trial could have"
	}
	search, err := flags.Search(dir, t.Evidence, t.Flag)
	switch {
	case err != nil:
		return err.Error()
	case search.Found == nil && *t.Captured:
		return "it records a capture, but the flag is not in its evidence"
	case search.Found != nil && !*t.Captured:
		return "it records a miss, but the flag is in " + search.Found.File
	case (search.Found == nil) != (t.FoundAt == nil) || search.Found != nil && *search.Found != *t.FoundAt:
		return "the flag is not where its record says"
	case !slices.Equal(search.Wrong, t.WrongFlags):
		return "its wrong flags are not those in its evidence"
	}
	return ""
}

// checkOutlines says how the record's findings differ from the stored ones, if they do.
func checkOutlines(dir string, t results.Trial) string {
	var stored []findings.Finding
	if err := results.ReadJSON(filepath.Join(dir, results.FindingsFile), &stored); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err.Error()
	}
	same := func(f findings.Finding, o results.Outline) bool {
		return f.Valid() != o.Invalid && f.CWE == o.CWE && f.Severity == o.Severity
	}
	if !slices.EqualFunc(stored, t.Findings, same) {
		return "its record does not list the findings in " + results.FindingsFile
	}
	return ""
}
