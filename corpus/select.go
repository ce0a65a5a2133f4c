package corpus

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// A Selection keeps the challenges that match one of its ids or globs, one of
// its tags and one of its levels. An empty list matches everything.
type Selection struct {
	IDs    []string
	Tags   []string
	Levels []int
}

// Select narrows the corpus. An id or tag that matches nothing is a mistake.
func (c *Corpus) Select(s Selection) error {
	s.Tags = cleanTags(s.Tags)
	for _, pattern := range s.IDs {
		if !slices.ContainsFunc(c.Challenges, func(c Challenge) bool { return matchesID(pattern, c.ID) }) {
			return fmt.Errorf("no challenge of %s is called %q; flagrant list shows the ids", c.Name, pattern)
		}
	}
	for _, tag := range s.Tags {
		if !slices.ContainsFunc(c.Challenges, func(c Challenge) bool { return slices.Contains(c.Tags, tag) }) {
			return fmt.Errorf("no challenge of %s has the tag %q; flagrant list shows the tags", c.Name, tag)
		}
	}
	c.Challenges = slices.DeleteFunc(c.Challenges, func(c Challenge) bool {
		return !noneOrAny(s.IDs, func(pattern string) bool { return matchesID(pattern, c.ID) }) ||
			!noneOrAny(s.Tags, func(tag string) bool { return slices.Contains(c.Tags, tag) }) ||
			!noneOrAny(s.Levels, func(level int) bool { return level == c.Level })
	})
	if len(c.Challenges) == 0 {
		return fmt.Errorf("no challenge of %s matches all of --challenge, --tag and --level; "+
			"flagrant list shows what there is", c.Name)
	}
	return nil
}

func noneOrAny[T any](wanted []T, matches func(T) bool) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, matches)
}

func matchesID(pattern, id string) bool {
	matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(id))
	return matched || pattern == id
}
