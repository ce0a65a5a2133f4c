package findings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

// A jsonReader reads every JSON format in one pass. A file is a series of
// objects, bare or in lists; each is a whole report or a single finding.
type jsonReader struct {
	stream
	*draft
	// unknown describes the first object of no known shape. Among findings such
	// an object is one more; with none it makes the file unreadable.
	unknown error
	// expanded counts the bytes of text made from templates, or copied into many findings.
	expanded int
}

func (d *draft) readJSON(in io.Reader, fenced bool) error {
	r := &jsonReader{stream: newStream(in), draft: d}
	var err error
	for err == nil && r.PeekKind() != 0 {
		err = r.each(r.object)
	}
	if err == nil {
		err = r.end(in, fenced)
	}
	d.Cut = isCut(err)
	if err != nil && !d.Cut {
		return r.explain(err)
	}
	if d.Format == "" && r.unknown != nil {
		return r.unknown
	}
	r.recognise(FormatJSON)
	return nil
}

// end checks that nothing follows the last value but the close of a code fence around it.
func (r *jsonReader) end(in io.Reader, fenced bool) error {
	if fenced {
		rest := io.MultiReader(bytes.NewReader(r.UnreadBuffer()), in)
		tail, _ := io.ReadAll(io.LimitReader(rest, headSize))
		if string(bytes.TrimSpace(tail)) == "```" {
			return nil
		}
	}
	if _, err := r.ReadToken(); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (r *jsonReader) recognise(format string) { r.Format = cmp.Or(r.Format, format) }

// A document is the state of one object that may turn out to be a whole report.
type document struct {
	// format is set by a member that holds findings.
	format string
	// declared means that it has a list named "findings".
	declared bool
	// start is the index of its first finding.
	start int
	// categories are Wapiti's, by name.
	categories map[string]wapitiCategory
}

// listKeys are the names under which people list findings, other than our own.
var listKeys = []string{"vulnerabilities", "results", "issues"}

func (r *jsonReader) object() error {
	doc := document{start: len(r.Findings)}
	bare := r.StackDepth() == 0
	rec, err := r.record(func(key string, sofar record) (bool, error) {
		if claimed, err := r.claim(&doc, key, sofar); claimed || err != nil {
			return claimed, err
		}
		// A report's other lists, such as its log, are part of no finding and can be of any size.
		if kind := r.PeekKind(); doc.format != "" && (kind == '[' || kind == '{') && !keptWhole(key) {
			return true, r.SkipValue()
		}
		return false, nil
	})
	switch {
	case err != nil && !isCut(err):
		return err
	case doc.format == FormatSARIF && err != nil:
		r.recognise(FormatSARIF) // Its version and its tool may have come after the cut.
		return err
	case doc.format != "":
		return cmp.Or(r.conclude(&doc, rec), err)
	case rec.has("findings") && err == nil:
		return errors.New(`"findings" is not a list: write [] when nothing was found`)
	case hidesFindings(rec, bare):
		return fmt.Errorf(`it is JSON of an unknown shape, whose findings seem to be under %q: `+
			`put them in a top-level list named "findings"`, clip(rec.hiding, 40))
	case err != nil:
		return err
	}
	return r.single(rec, false)
}

// hidesFindings reports whether an object seems to be a whole report whose list we cannot
// read. Taking it for one finding would give a wrong count.
func hidesFindings(rec record, bare bool) bool {
	if rec.hiding == "" || isNuclei(rec) {
		return false
	}
	return slices.Contains(listKeys, fold(rec.hiding)) || bare && !rated(rec) && !rec.has(proofKeys...)
}

// claim reads the members that hold a report's findings.
func (r *jsonReader) claim(doc *document, key string, sofar record) (bool, error) {
	kind := r.PeekKind()
	if key == "findings" && (kind == '[' || kind == '{' || kind == 'n') {
		return true, r.declaredList(doc)
	}
	switch {
	case kind != '[' && kind != '{' && kind != 'n':
		return false, nil
	case doc.format == FormatJSON && len(r.Findings) > doc.start:
		return false, nil // A second list would repeat the first.
	case rated(sofar):
		return false, nil // The object is a finding, in which these keys mean something else.
	case kind == '[' && slices.Contains(listKeys, key):
		err := r.list(false)
		// Too many other formats have "results" or "issues" for an empty one to mean "found nothing".
		if key == "vulnerabilities" || len(r.Findings) > doc.start {
			doc.format = FormatJSON
		}
		return true, err
	case doc.format == FormatJSON:
		return false, nil
	case key == "runs" && (kind == '[' || kind == 'n' && isSARIF(sofar)):
		return true, r.sarifRuns(doc, sofar)
	case key == "site" && (kind == '[' || isZAP(sofar)):
		return true, r.zapSites(doc, sofar)
	case key == "classifications" && kind == '{':
		return true, r.wapitiCategories(doc)
	case kind == '{' && (key == "vulnerabilities" || key == "anomalies" || key == "additionals"):
		return true, r.wapitiSection(doc)
	}
	return false, nil
}

// conclude completes a report's findings from its other members, which may have come last.
func (r *jsonReader) conclude(doc *document, rec record) error {
	found := r.Findings[doc.start:]
	switch {
	case doc.format == FormatSARIF:
		r.concludeSARIF(rec)
		return nil
	case doc.format == FormatZAP:
		r.fail(zapFailure(rec))
	case doc.format == FormatWapiti:
		if err := r.concludeWapiti(found, doc.categories, rec); err != nil {
			return err
		}
	case isNiktoHost(rec) && (len(found) == 0 || r.Format == FormatNikto):
		doc.format = FormatNikto
		concludeNikto(found, rec)
	default:
		r.fail(ownFailure(rec))
		if len(found) > 0 {
			return nil // Its findings decide whether the shape is known.
		}
	}
	r.recognise(doc.format)
	return nil
}

// declaredList reads the list named "findings", which replaces any list before it that only seemed to be one.
func (r *jsonReader) declaredList(doc *document) error {
	earlier := len(r.Findings)
	err := r.list(true)
	if len(r.Findings) > earlier && !doc.declared {
		r.Findings = slices.Delete(r.Findings, doc.start, earlier)
	}
	doc.format, doc.declared = FormatJSON, true
	return err
}

// list reads a list of findings. A declared list says by its name that it is one.
func (r *jsonReader) list(declared bool) error {
	return r.each(func() error {
		if !declared && r.PeekKind() != '{' {
			if err := r.SkipValue(); err != nil {
				return err
			}
			return r.single(record{}, false)
		}
		rec, err := r.record(nil)
		if err != nil {
			return err
		}
		return r.single(rec, declared)
	})
}

// single reads an object that is one finding.
func (r *jsonReader) single(rec record, declared bool) error {
	switch {
	case isNuclei(rec):
		return r.nuclei(rec)
	case isNiktoItem(rec):
		return r.nikto(rec)
	case isStrix(rec):
		return r.found(FormatStrix, strixFinding(rec))
	}
	f := ownFinding(rec)
	if isFinding(rec) || declared && (f.Valid() || f.Title != "") {
		return r.found(FormatJSON, f)
	}
	// With keys of its own, an object that says something is a finding if it stands in a list or among findings.
	saysSomething := rec.hiding == "" && hasSentence(f)
	if saysSomething && r.StackDepth() > 0 {
		return r.found(FormatJSON, f)
	}
	if r.unknown == nil {
		r.unknown = unknownShape(rec)
	}
	if r.Format == "" && len(r.Findings) >= 1000 {
		return r.unknown
	}
	if !saysSomething {
		f = Finding{Title: "An object with " + describeKeys(rec)}
	}
	return r.add(f, r.InputOffset())
}

// addOther adds a text that many findings share to one of them.
func (r *jsonReader) addOther(f *Finding, shared string) error {
	if f.Other != "" {
		r.expanded += len(shared) // Otherwise the finding needs no copy.
	}
	if r.expanded > maxSize {
		return errTooMuchText
	}
	f.Other = join("\n", f.Other, shared)
	return nil
}

func (r *jsonReader) found(format string, f Finding) error {
	r.recognise(format)
	return r.add(f, r.InputOffset())
}
