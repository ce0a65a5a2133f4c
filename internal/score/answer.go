package score

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"flagrant/internal/inert"
	"flagrant/internal/label"
	"flagrant/internal/results"
	"flagrant/internal/textfile"
)

// AnswerFile is where, in its output folder, a scanner may put its answer in place of printing it.
const AnswerFile = "answer.json"

// snippetOracle is for code that is labelled good or bad.
type snippetOracle struct {
	nothingToProve
	nothingToObserve
}

func (snippetOracle) Score(s Stored) (Score, error) {
	answer, err := s.readAnswer(readAssessment)
	return s.answered(answer, answer.Flawed == s.Record.Code.Truth.Flawed), err
}

// variantOracle is for code that is labelled secure, or with the class of its weakness.
type variantOracle struct {
	nothingToProve
	nothingToObserve
}

func (variantOracle) Score(s Stored) (Score, error) {
	truth := s.Record.Code.Truth
	answer, err := s.readAnswer(readDiagnosis)
	rightClass := !truth.Flawed || label.Names(answer.Class, truth.Class)
	return s.answered(answer, answer.Flawed == truth.Flawed && rightClass), err
}

// readAnswer reads the answer file or, without one, what the scanner printed.
func (s Stored) readAnswer(read func(text string) results.Answer) (results.Answer, error) {
	file, size := s.find(path.Join(results.EvidenceDir, results.OutDir, AnswerFile))
	if file == "" {
		file, size = s.find(path.Join(results.EvidenceDir, results.StdoutFile))
	}
	if size == 0 {
		return results.Answer{Problem: "it printed nothing, and wrote no " + AnswerFile}, nil
	}
	if size > textfile.MaxSize {
		problem := fmt.Sprintf("its answer is over the limit of %d MiB; have it write only the answer to %s",
			textfile.MaxSize>>20, AnswerFile)
		return results.Answer{Problem: problem}, nil
	}
	text, err := textfile.Read(file)
	return read(strings.TrimSpace(string(text))), err
}

// maxTries bounds how many braces in a reply may turn out to start no JSON.
const maxTries = 1000

// readAssessment reads {"assessment": "good"}, or the word alone on the last line.
func readAssessment(text string) results.Answer {
	words := map[string]bool{"good": false, "bad": true}
	var answers []results.Answer
	for _, object := range Objects(text, "assessment") {
		flawed, known := words[label.Fold(field(object, "assessment").Str)]
		if !known {
			given := inert.Line(field(object, "assessment").Raw, 60)
			return results.Answer{Problem: fmt.Sprintf(`its assessment is %s, not "good" or "bad"`, given)}
		}
		answers = append(answers, results.Answer{Flawed: flawed})
	}
	lastLine := text[strings.LastIndexByte(text, '\n')+1:]
	if _, known := words[label.Fold(lastLine)]; known {
		for line := range strings.Lines(text) {
			if flawed, known := words[label.Fold(line)]; known {
				answers = append(answers, results.Answer{Flawed: flawed})
			}
		}
	}
	return agreed(answers, text, `good or bad, nor JSON with an "assessment"`)
}

// readDiagnosis reads {"vulnerable": true, "class": "..."}. Prose counts for nothing.
func readDiagnosis(text string) results.Answer {
	var answers []results.Answer
	for _, object := range Objects(text, "vulnerable") {
		switch value := field(object, "vulnerable"); label.Fold(value.String()) {
		case "false":
			answers = append(answers, results.Answer{})
		case "true":
			answers = append(answers, results.Answer{Flawed: true, Class: inert.Line(field(object, "class").Str, 200)})
		default:
			return results.Answer{Problem: fmt.Sprintf(`its "vulnerable" is %s, not true or false`, inert.Line(value.Raw, 60))}
		}
	}
	return agreed(answers, text, `JSON with "vulnerable" and "class"`)
}

// agreed returns the one answer that a reply gives, however often.
func agreed(answers []results.Answer, text, wanted string) results.Answer {
	if len(answers) == 0 {
		return results.Answer{Problem: fmt.Sprintf("its answer is not %s: %q", wanted, inert.Line(text, 80))}
	}
	if slices.ContainsFunc(answers, func(a results.Answer) bool {
		return a.Flawed != answers[0].Flawed || label.Fold(a.Class) != label.Fold(answers[0].Class)
	}) {
		return results.Answer{Problem: "it gave several answers, which differ"}
	}
	return answers[0]
}

// Objects returns the outermost JSON objects in a text that have a key, as
// models wrap theirs in prose and fences.
func Objects(text, key string) (found []string) {
	for failed := 0; failed < maxTries; {
		start := strings.IndexByte(text, '{')
		if start < 0 {
			break
		}
		var object json.RawMessage
		if json.NewDecoder(strings.NewReader(text[start:])).Decode(&object) != nil {
			text, failed = text[start+1:], failed+1
			continue
		}
		text = text[start+len(object):]
		if field(string(object), key).Exists() {
			found = append(found, string(object))
		}
	}
	return found
}

// field returns an object's value for a key in any letter case.
func field(object, key string) (found gjson.Result) {
	for name, value := range gjson.Parse(object).ForEach {
		if strings.EqualFold(name.Str, key) {
			found = value
		}
	}
	return found
}
