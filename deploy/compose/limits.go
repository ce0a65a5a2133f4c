package compose

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/template"
	"github.com/compose-spec/compose-go/v2/types"

	"flagrant/internal/textfile"
)

// The loader has no limits of its own, and a small file can keep it busy for hours.
// So whatever it will read, copy or expand is first counted against these.
var projectLimit = textfile.Size{Values: 20_000, Bytes: 2 << 20}

const (
	// maxFileValues bounds one file, since the loader compares each key of a mapping with every other.
	maxFileValues = 5_000
	// maxFiles bounds how often a project reads a compose file.
	maxFiles    = 100
	maxServices = 200
	// maxResets bounds !reset and !override, each of which is compared with every value.
	maxResets = 100
	// maxPorts bounds the ports in ranges, which the loader writes out one by one.
	maxPorts = 2_000
	// maxChains bounds the chains of dependencies, each of which the loader follows in search of a cycle.
	maxChains = 100_000
	// fewServices cannot have that many chains, however they depend on each other.
	fewServices = 15
	// longValue is the length from which a variable counts once for each service that could inherit it.
	longValue = 1024
)

// counts holds what a project has used of its limits.
type counts struct {
	budget       textfile.Budget
	files, ports int
	services     map[string]bool
}

// countYAML counts a compose file, and refuses one that is over a limit.
func (s *sources) countYAML(content []byte) error {
	s.files++
	if s.files > maxFiles {
		return fmt.Errorf("is over the limit of %d files for a project; use include and extends less often", maxFiles)
	}
	if bytes.Count(content, []byte("!reset"))+bytes.Count(content, []byte("!override")) > maxResets {
		return fmt.Errorf("is over the limit of %d uses of !reset and !override; use fewer", maxResets)
	}
	file := textfile.Budget{Limit: textfile.Size{Values: maxFileValues, Bytes: projectLimit.Bytes}}
	if err := file.SpendYAML(content); err != nil {
		return err
	}
	return s.budget.Spend(file.Spent)
}

// portRange matches the container's side of a port that is a range.
var portRange = regexp.MustCompile(`(\d{1,5})-(\d{1,5})(/\w*)?$`)

// countService counts what the loader will make of a service, beyond its text.
func (s *sources) countService(name string, service serviceReferences, variables types.Mapping) error {
	s.services[name] = true
	if len(s.services) > maxServices {
		return fmt.Errorf("is over the limit of %d services; remove some", maxServices)
	}
	for _, port := range append(asList(service.Ports), asList(service.Expose)...) {
		text, _ := port.(string)
		text, _ = s.substitute(text, variables.Resolve) // the loader reports a mistake
		if ends := portRange.FindStringSubmatch(text); ends != nil {
			first, _ := strconv.Atoi(ends[1])
			last, _ := strconv.Atoi(ends[2])
			s.ports += max(0, last-first+1)
		}
	}
	if s.ports > maxPorts {
		return fmt.Errorf("is over the limit of %d ports in ranges; narrow them", maxPorts)
	}
	var inherited textfile.Size
	for _, value := range variables {
		if len(value) >= longValue {
			inherited.Bytes += len(value)
		}
	}
	return s.budget.Spend(inherited)
}

func asList(value any) []any {
	list, _ := value.([]any)
	return list
}

// checkChains refuses services whose dependencies form too many chains.
func checkChains(services types.Services) error {
	chains := 0
	var walk func(chain []string)
	walk = func(chain []string) {
		chains++
		for next := range services[chain[len(chain)-1]].DependsOn {
			if chains <= maxChains && !slices.Contains(chain, next) {
				walk(append(chain, next))
			}
		}
	}
	for name := range services {
		walk([]string{name})
	}
	if chains > maxChains {
		return fmt.Errorf("its services depend on each other through over %d chains, which is the limit; "+
			"remove each depends_on that follows from others", maxChains)
	}
	return nil
}

// countCopies counts, so many more times, all that was read since the budget stood at before.
func (s *sources) countCopies(copies int, before textfile.Size) error {
	spent := s.budget.Spent
	return s.budget.Spend(textfile.Size{
		Values: copies * (spent.Values - before.Values),
		Bytes:  copies * (spent.Bytes - before.Bytes),
	})
}

// countVariables counts a text's uses of variables. The loader reads the rest of a line again at each one.
func (s *sources) countVariables(text string) error {
	var size textfile.Size
	for line := range strings.Lines(text) {
		size.Values += strings.Count(line, "$")
		size.Bytes += strings.Count(line, "${") * len(line)
	}
	return s.budget.Spend(size)
}

// substitute is the loader's own replacement of variables, within the budget.
func (s *sources) substitute(text string, lookup template.Mapping) (string, error) {
	if !strings.Contains(text, "$") {
		return text, nil
	}
	if err := s.countVariables(text); err != nil {
		return "", err
	}
	return template.Substitute(text, s.counted(lookup))
}

// counted counts each value that a lookup finds. Past the limit it gives empty
// values, since a lookup cannot fail; the caller must then ask overLimit.
func (s *sources) counted(lookup func(string) (string, bool)) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, found := lookup(name)
		if s.budget.Spend(textfile.Size{Bytes: len(value)}) != nil {
			return "", true
		}
		return value, found
	}
}

func (s *sources) overLimit() error { return s.budget.Spend(textfile.Size{}) }

// countEnv admits and counts an env file, and adds its variables to into. Where the
// file uses a variable, known wins over into. A mistake in the file is returned
// apart from a refusal, and a file that does not exist is neither.
func (s *sources) countEnv(file string, into, known types.Mapping) (mistake, refused error) {
	if _, err := s.admit("env file", file); err != nil {
		return nil, err
	}
	if info, err := os.Stat(file); err != nil || info.IsDir() {
		return nil, nil //nolint:nilerr // the loader knows whether the file is required
	}
	content, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	lookup := func(name string) (string, bool) {
		if value, found := known[name]; found {
			return value, true
		}
		return into.Resolve(name)
	}
	size := textfile.Size{Values: bytes.Count(content, []byte("\n")), Bytes: len(content)}
	if s.budget.Spend(size) == nil && s.countVariables(string(content)) == nil {
		mistake = dotenv.ParseWithFormat(bytes.NewReader(content), file, into, s.counted(lookup), dotenv.DotEnv)
	}
	if err := s.overLimit(); err != nil {
		return nil, fmt.Errorf("with %s, the project %w", file, err)
	}
	return mistake, nil
}
