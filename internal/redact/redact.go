// Package redact blanks credentials and this machine's paths out of what a run
// stores, so that the run can be published. It finds a credential in every form
// in which a flag would be found. It leaves the flag, and the structure of a
// report, as they are.
package redact

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"flagrant/flags"
	"flagrant/internal/archive"
	"flagrant/internal/reveal"
)

// A Redactor replaces fixed texts. The zero value replaces nothing, and adding
// to one returns another.
type Redactor struct {
	secrets []string
	paths   []path
	// spared are the proofs of the flags that must stay readable.
	spared []reveal.Needle
	// The finders are made when they are first needed. They are nil if there is nothing to find.
	secretFinder, sparedFinder func() *reveal.Finder
}

type path struct{ text, with string }

func lazyFinder(needles []reveal.Needle) func() *reveal.Finder {
	if len(needles) == 0 {
		return nil
	}
	return sync.OnceValue(func() *reveal.Finder { return reveal.NewFinder(needles...) })
}

// Secrets adds credentials. One that is an everyday word of reports, such as
// "password", is left alone: blanking it would change findings, and give it away.
func (r Redactor) Secrets(secrets ...string) Redactor {
	all := slices.Clone(r.secrets)
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if !everyday.MatchString(secret) && !slices.Contains(all, secret) {
			all = append(all, secret)
		}
	}
	return r.withSecrets(all)
}

// withSecrets takes the secrets with some added or some removed.
func (r Redactor) withSecrets(secrets []string) Redactor {
	if len(secrets) == len(r.secrets) {
		return r
	}
	// The end of one line and the start of the next could spell a shorter secret, or a number, by chance.
	const shortestFolded = 8
	var needles []reveal.Needle
	for _, secret := range secrets {
		folds := len(secret) >= shortestFolded && !unquotedJSON.MatchString(secret)
		needles = append(needles, reveal.Needle{Text: secret, Folds: folds})
	}
	r.secrets, r.secretFinder = secrets, lazyFinder(needles)
	return r
}

// Path adds an absolute path. One as short as /root says nothing of this
// machine, and may well be a target's own, so it is left alone.
func (r Redactor) Path(text, with string) Redactor {
	known := slices.ContainsFunc(r.paths, func(p path) bool { return p.text == text })
	if !known && strings.Count(text, "/") >= 2 {
		r.paths = append(slices.Clone(r.paths), path{text, with})
	}
	return r
}

// Sparing drops the secrets and paths that are part of a text. If the text is
// a flag, nothing that shows it is changed, in any form.
func (r Redactor) Sparing(text string) Redactor {
	r.paths = slices.DeleteFunc(slices.Clone(r.paths), func(p path) bool { return strings.Contains(text, p.text) })
	r = r.withSecrets(slices.DeleteFunc(slices.Clone(r.secrets), func(secret string) bool {
		return strings.Contains(text, secret)
	}))
	if flags.Check(text) != nil {
		return r
	}
	if proof := flags.Proof(text); !slices.Contains(r.spared, proof[0]) {
		r.spared = slices.Concat(r.spared, proof)
		r.sparedFinder = lazyFinder(r.spared)
	}
	return r
}

// String redacts a text.
func (r Redactor) String(text string) string {
	var redacted strings.Builder
	_ = r.copyPlain(&redacted, strings.NewReader(text)) // neither end can fail
	return redacted.String()
}

// Copy redacts a stream, in constant memory. An archive that holds a secret is
// packed again with its members redacted. Any other is copied as it is.
func (r Redactor) Copy(to io.Writer, from io.Reader) error {
	buffered := bufio.NewReader(from)
	if archive.Detect(buffered) == "" {
		return r.copyPlain(to, buffered)
	}
	content, release, err := archive.Seekable(buffered, from)
	if err != nil {
		return err
	}
	defer release()
	fromStart := func() io.Reader { return io.NewSectionReader(content, 0, content.Size()) }

	err = r.checkClean(fromStart())
	if err == nil && len(r.secrets) > 0 {
		// A path that only shows once it is unpacked is not worth changing the archive for.
		secretsOnly := r
		secretsOnly.paths = nil
		err = archive.Walk(fromStart(), archive.NewBudget(content.Size()), func(member archive.Member) error {
			return secretsOnly.checkClean(io.MultiReader(strings.NewReader(member.Path+"\n"), member.Content))
		})
	}
	if errors.Is(err, errNotClean) {
		edit := archive.Edit{Name: r.String, Content: r.copyPlain}
		return archive.Rewrite(to, fromStart(), archive.NewBudget(content.Size()), edit)
	}
	if err != nil {
		return err
	}
	_, err = io.Copy(to, fromStart())
	return err
}

var errNotClean = errors.New("there is something to redact")

// checkClean returns errNotClean if copyPlain would change a stream.
func (r Redactor) checkClean(from io.Reader) error {
	return reveal.Blocks(from, func(block reveal.Block) error {
		if len(r.edits(block)) > 0 {
			return errNotClean
		}
		return nil
	})
}

// copyPlain redacts a stream without looking into archives.
func (r Redactor) copyPlain(to io.Writer, from io.Reader) error {
	var written int64 // how much of the stream is dealt with
	var out []byte
	return reveal.Blocks(from, func(block reveal.Block) error {
		edits := r.edits(block)
		for _, e := range edits {
			for _, o := range e.overwrites {
				block.Data[o.at] = o.with
			}
		}
		done := int(written - block.Offset)
		out = out[:0]
		for _, e := range edits {
			if e.replacement != nil && e.end > done {
				out = append(out, block.Data[done:max(done, e.start)]...)
				out = append(out, *e.replacement...)
				done = e.end
			}
		}
		end := max(done, block.To)
		written = block.Offset + int64(end)
		if _, err := to.Write(out); err != nil {
			return err
		}
		_, err := to.Write(block.Data[done:end])
		return err
	})
}
