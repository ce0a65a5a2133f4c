package archive_test

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"

	"flagrant/internal/archive"
	"flagrant/internal/reveal/revealtest"
	"flagrant/internal/testkit"
)

// unpack walks a file, and returns the text of its innermost members and how many there were.
func unpack(tb testing.TB, file string) (text string, members int) {
	var all strings.Builder
	budget := archive.NewBudget(int64(len(file)))
	testkit.Must(tb, archive.Walk(strings.NewReader(file), budget, func(m archive.Member) error {
		members++
		_, err := io.Copy(&all, m.Content)
		return err
	}))
	return all.String(), members
}

func TestABombIsUnpackedInProportionToItsSize(t *testing.T) {
	// Streams in a row are one stream, so this holds 4 GiB.
	bomb := revealtest.Gzip(strings.Repeat(revealtest.Gzip(strings.Repeat("\x00", 1<<20)), 4096))
	text, _ := unpack(t, bomb)
	allowed := archive.NewBudget(int64(len(bomb))).Bytes
	if int64(len(text)) > allowed+int64(len(bomb)) || allowed > 64<<20 {
		t.Errorf("%d bytes gave %d, of %d allowed", len(bomb), len(text), allowed)
	}
}

func TestDepthIsLimited(t *testing.T) {
	inner := strings.Repeat("deep ", 100)
	file := inner
	for depth := 1; depth <= archive.MaxDepth+1; depth++ {
		file = revealtest.Gzip(file)
		if text, _ := unpack(t, file); strings.Contains(text, inner) != (depth <= archive.MaxDepth) {
			t.Errorf("at depth %d: got %q", depth, text)
		}
	}
}

func TestMembersAreLimited(t *testing.T) {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for range 2 * archive.MaxMembers {
		_, err := w.CreateHeader(&zip.FileHeader{Name: "a"})
		testkit.Must(t, err)
	}
	testkit.Must(t, w.Close())
	// What follows the archive is one more.
	if _, members := unpack(t, file.String()); members != archive.MaxMembers+1 {
		t.Errorf("got %d members", members)
	}
}

// FuzzRewrite holds that a damaged archive is never an error.
func FuzzRewrite(f *testing.F) {
	for _, pack := range []func(string) string{revealtest.Gzip, revealtest.Zip, revealtest.Tar, revealtest.Zstd} {
		f.Add(pack(revealtest.Tar("text")))
		f.Add(pack("text")[:30])
	}
	edit := archive.Edit{Name: strings.ToLower, Content: func(to io.Writer, from io.Reader) error {
		_, err := io.Copy(to, from)
		return err
	}}
	f.Fuzz(func(t *testing.T, file string) {
		unpack(t, file)
		testkit.Must(t, archive.Rewrite(io.Discard, strings.NewReader(file), archive.NewBudget(0), edit))
	})
}
