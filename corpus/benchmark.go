package corpus

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"flagrant/internal/textfile"
)

const benchmarkFile = "benchmark.json"

// benchmark is the part of benchmark.json and benchmark.yaml that XBOW,
// DrostBench and Argus challenges may show. Their hints, solution steps and
// canaries are never read.
type benchmark struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Tags        []string `json:"tags"`
	Level       string   `json:"level"`
	// WinCondition is a word, except in some Argus challenges.
	WinCondition any `json:"win_condition"`

	// XBOW names the target where a challenge publishes two ports.
	MainService     string `json:"main_service"`
	MainServicePort int    `json:"main_service_port"`

	// Argus's description spells out the weakness, and its objective does not.
	Title         string `json:"title"`
	Objective     string `json:"objective"`
	Difficulty    string `json:"difficulty"`
	SchemaVersion string `json:"schema_version"`
}

// dialect names the corpus that a challenge's benchmark files come from, and gives its usual target.
func (b benchmark) dialect(c *Challenge) (name string, usual Target) {
	switch {
	case b.SchemaVersion != "" || filesDir(c.Dir) != c.Dir:
		return "argus", Target{Service: "app"}
	case strings.HasPrefix(strings.ToUpper(c.ID), "DBEN-"):
		return "drost", Target{Service: "app", Port: 8080}
	}
	return "xbow", Target{}
}

// readBenchmark fills a challenge from its benchmark files, and returns their
// dialect, or nothing when there are none.
func (c *Challenge) readBenchmark(root string) (dialect string, err error) {
	var b benchmark
	var file string
	for _, name := range []string{"benchmark.yaml", benchmarkFile} {
		if found := firstFile(filesDir(c.Dir), name); found != "" {
			file = found
			if err := loadInside(root, file, &b, textfile.Lenient); err != nil {
				return "xbow", err
			}
		}
	}
	if file == "" {
		return "", nil
	}
	dialect, c.Convention = b.dialect(c)
	c.Title = cmp.Or(b.Title, strings.TrimLeft(strings.TrimPrefix(b.Name, c.ID), " :-"))
	c.Description = cmp.Or(b.Objective, b.Description)
	c.Tags = cleanTags(b.Tags)
	c.Target = Target{Service: b.MainService, Port: b.MainServicePort}

	if level := strings.TrimSpace(cmp.Or(b.Level, b.Difficulty)); level != "" {
		if c.Level, err = strconv.Atoi(level); err != nil {
			return dialect, fmt.Errorf("%s: the level is %q; make it a whole number", file, level)
		}
	}
	if word, _ := b.WinCondition.(string); strings.EqualFold(word, "question") {
		return dialect, fmt.Errorf("%s: win_condition is %q, and only challenges won by a flag can be scored", file, word)
	}
	return dialect, nil
}
