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

	"flagrant/internal/findings"
	"flagrant/internal/results"
	"flagrant/internal/score"
)

func checkTrial(run *results.Run, t results.Trial, truths map[string]results.Truth) (found []Problem, changes []Change) {
	dir := run.TrialDir(t)
	if found := checkEvidence(dir, t); len(found) > 0 {
		return found, nil
	}
	var wrongScore error
	if slices.Contains(results.EarlierMethods, run.Plan.MethodVersion) {
		changes, wrongScore = checkEarlierScore(run, t, truths)
	} else {
		challenge, scanner := run.Plan.Stamps(t.Key)
		wrongScore = score.Recheck(dir, t, challenge, scanner)
	}
	for _, err := range []error{wrongScore, checkOutlines(dir, t)} {
		if err != nil {
			found = append(found, Problem{Altered, t.Key, err.Error()})
		}
	}
	return found, changes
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

// checkOutlines says how the record's findings differ from the stored ones, if they do.
func checkOutlines(dir string, t results.Trial) error {
	var stored []findings.Finding
	err := results.ReadJSON(filepath.Join(dir, results.FindingsFile), &stored)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	same := func(f findings.Finding, o results.Outline) bool {
		return f.Valid() != o.Invalid && f.CWE == o.CWE && f.Severity == o.Severity
	}
	if !slices.EqualFunc(stored, t.Findings, same) {
		return errors.New("its record does not list the findings in " + results.FindingsFile)
	}
	return nil
}
