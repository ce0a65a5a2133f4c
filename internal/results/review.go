package results

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/internal/textfile"
)

// ReviewFile is the one file of a run folder that the user writes.
const ReviewFile = "review.yaml"

// A Review marks discovery candidates, by the ids that the reports show.
type Review struct {
	Confirmed []string `json:"confirmed,omitempty" jsonschema_description:"Candidates that are real weaknesses."`
	Rejected  []string `json:"rejected,omitempty" jsonschema_description:"Candidates that are false."`
}

// LoadReview reads a run's review, which is empty when there is none.
func LoadReview(dir string) (Review, error) {
	var review Review
	file := filepath.Join(dir, ReviewFile)
	if err := textfile.Load(file, &review, textfile.Strict); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return review, err
	}
	if err := review.tidy(); err != nil {
		return review, fmt.Errorf("%s: %w", file, err)
	}
	return review, nil
}

func (r *Review) tidy() error {
	r.Confirmed, r.Rejected = tidyIDs(r.Confirmed), tidyIDs(r.Rejected)
	for _, id := range r.Confirmed {
		if _, both := slices.BinarySearch(r.Rejected, id); both {
			return fmt.Errorf("candidate %q is both confirmed and rejected: remove one of the two", id)
		}
	}
	return nil
}

// tidyIDs also takes several ids on one line.
func tidyIDs(lines []string) []string {
	ids := strings.Fields(strings.ToLower(strings.ReplaceAll(strings.Join(lines, " "), ",", " ")))
	slices.Sort(ids)
	return slices.Compact(ids)
}
