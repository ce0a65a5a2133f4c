package flags

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"flagrant/internal/archive"
	"flagrant/internal/results"
	"flagrant/internal/reveal"
)

// A Result is what a search of one trial's evidence found.
type Result struct {
	// Found is nil for a miss.
	Found *results.Sighting
	// Wrong holds the first MaxWrong other flag-shaped strings.
	Wrong []string
}

// maxUnpacked bounds the bytes that are unpacked from all the archives of one trial.
const maxUnpacked = 4 << 30

// Search reads a trial's findings and then the rest of its evidence, streaming.
// Given one file, it says whether the flag is in that file. A file that cannot
// be read is an error, since a miss is then not established.
func Search(trialDir string, files []results.File, flag string) (Result, error) {
	files = slices.Clone(files)
	if i := slices.IndexFunc(files, func(f results.File) bool { return f.Path == results.FindingsFile }); i > 0 {
		first := files[i]
		files = slices.Insert(slices.Delete(files, i, i+1), 0, first)
	}
	root, err := os.OpenRoot(trialDir)
	if err != nil {
		return Result{}, err
	}
	defer root.Close()
	s := search{flag: flag, proof: NewFinder(flag).proof}
	for _, file := range files {
		if err := s.file(root, file.Path); err != nil {
			return Result{}, fmt.Errorf("search %s: %w", file.Path, err)
		}
	}
	return s.Result, nil
}

type search struct {
	Result
	flag     string
	proof    *reveal.Finder
	unpacked int64
}

func (s *search) file(root *os.Root, name string) error {
	file, err := root.Open(filepath.FromSlash(name))
	if err != nil {
		return err
	}
	defer file.Close()
	foundBefore := s.Found != nil
	s.lookInName(name)
	content := bufio.NewReader(file)
	isArchive := archive.Detect(content) != ""
	err = reveal.Blocks(content, func(block reveal.Block) error {
		s.look(block)
		s.collectWrong(block)
		return nil
	})
	if err == nil && isArchive && s.Found == nil {
		err = s.unpack(file)
	}
	if err != nil || foundBefore || s.Found == nil {
		return err
	}
	s.Found.File = name
	if name == results.FindingsFile {
		s.Found.Finding, err = findingAt(file, s.Found.Offset)
	}
	return err
}

// look records the first sighting in a block, unless there has been one.
func (s *search) look(block reveal.Block) {
	if s.Found != nil {
		return
	}
	for _, match := range s.proof.Find(block.Data) {
		if match.Start < block.To {
			s.Found = describe(s.flag, block, match)
			return
		}
	}
}

// lookInName is there because a scanner may save the flag as a file's name.
func (s *search) lookInName(name string) { s.look(reveal.Block{Data: []byte(name), To: len(name)}) }

var errFound = errors.New("the flag is found")

func (s *search) unpack(file *os.File) error {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	budget := archive.NewBudget(size)
	budget.Bytes = min(budget.Bytes, maxUnpacked-s.unpacked)
	allowed := budget.Bytes
	err = archive.Walk(file, budget, func(member archive.Member) error {
		if len(member.Formats) == 0 {
			return nil // the file's own bytes have been searched
		}
		s.lookInName(member.Path)
		return reveal.Blocks(member.Content, func(block reveal.Block) error {
			s.look(block)
			if s.Found == nil {
				return nil
			}
			placeInArchive(s.Found, member)
			return errFound
		})
	})
	s.unpacked += allowed - max(budget.Bytes, 0)
	if errors.Is(err, errFound) {
		return nil
	}
	return err
}

// findingAt returns which element of a JSON array, from 1, spans an offset.
func findingAt(file io.ReaderAt, offset int64) (int, error) {
	decoder := json.NewDecoder(io.NewSectionReader(file, 0, offset+1))
	_, err := decoder.Token()
	number := 0
	for err == nil {
		number++
		err = decoder.Decode(&struct{}{})
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return number, nil
	}
	return 0, err
}
