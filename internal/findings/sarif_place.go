package findings

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type sarifLocation struct {
	Physical struct {
		Artifact sarifArtifact `json:"artifactLocation"`
		Region   struct {
			StartLine text `json:"startLine"`
			Snippet   struct {
				Text text `json:"text"`
			} `json:"snippet"`
			Message sarifMessage `json:"message"`
		} `json:"region"`
		Other jsontext.Value `json:",embed"`
	} `json:"physicalLocation"`
	Logical firstOf[struct {
		Name     text `json:"name"`
		FullName text `json:"fullyQualifiedName"`
	}] `json:"logicalLocations"`
	Message    sarifMessage    `json:"message"`
	Properties sarifProperties `json:"properties"`
	Other      jsontext.Value  `json:",embed"`
}

// other returns what the location says beside its file, line, snippet and attack.
func (l *sarifLocation) other() string {
	logical := l.Logical.value
	return join("\n",
		labelled("in", string(cmp.Or(logical.FullName, logical.Name))), l.Logical.other("logicalLocations"),
		labelled("message", l.Message.plain()), labelled("message", l.Physical.Region.Message.plain()),
		otherOf(l.Physical.Other), l.Properties.other(), otherOf(l.Other))
}

type sarifArtifact struct {
	URI   text `json:"uri"`
	Base  text `json:"uriBaseId"`
	Index text `json:"index"`
}

// maxPath is more than any system allows. Longer paths are not resolved, since
// one could be copied into every finding.
const maxPath = 4096

// place turns a finding's URI into a plain path from the root of the repository.
// An absolute path stays so when the run does not say where that root was.
func (run *sarifRun) place(f *Finding, links sarifLinks, roots []string) {
	if run.Tool.isNuclei() {
		// Its URI is not what matched; the location's message is.
		f.File = ""
		return
	}
	artifact := sarifArtifact{URI: text(f.File), Base: text(links.base)}
	if i := int(links.artifact); f.File == "" && i >= 0 && i < len(run.Artifacts) {
		artifact = run.Artifacts[i]
	}
	if artifact.URI == "" || len(artifact.URI) > maxPath {
		f.Location = cmp.Or(f.Location, string(artifact.URI))
		return
	}
	if originOf(string(artifact.URI)) != "" {
		f.Location = string(artifact.URI)
		return
	}
	file := plainPath(artifact.URI)
	// A base can be a folder within another base. The bound ends a cycle of them.
	base := run.Bases[string(artifact.Base)]
	for range 8 {
		if base.Base == "" || isAbsolute(file) || len(base.URI)+len(file) >= maxPath {
			break
		}
		file, base = path.Join(plainPath(base.URI), file), run.Bases[string(base.Base)]
	}
	for _, root := range roots {
		if rest, ok := strings.CutPrefix(file, root); ok {
			file = rest
			break
		}
	}
	f.Location = file
	if links.line > 0 {
		f.Location = fileLocation(file, strconv.Itoa(int(links.line)))
	}
	f.File = f.Location[:len(file)] // The same text as file, sharing the location's memory.
}

// roots returns the absolute folders that the run's paths may start with, each
// with its final slash: its bases, outermost first, then where the tool ran.
func (run *sarifRun) roots() []string {
	var roots []string
	add := func(folder sarifArtifact) {
		if root := plainPath(folder.URI); isAbsolute(root) && root != "/" && len(roots) < 16 {
			roots = append(roots, root+"/")
		}
	}
	for _, id := range slices.Sorted(maps.Keys(run.Bases)) {
		add(run.Bases[id])
	}
	slices.Sort(roots)
	for _, invocation := range run.Invocations {
		add(invocation.WorkingDirectory)
	}
	return roots
}

func plainPath(uri text) string {
	file := string(uri)
	if rest, ok := strings.CutPrefix(file, "file:"); ok {
		file = strings.TrimPrefix(strings.TrimPrefix(rest, "//localhost"), "//")
	}
	if decoded, err := url.PathUnescape(file); err == nil {
		file = strings.ToValidUTF8(decoded, "\uFFFD")
	}
	file = path.Clean(strings.ReplaceAll(file, `\`, "/"))
	if len(file) > 2 && file[0] == '/' && file[2] == ':' {
		return file[1:] // A Windows drive.
	}
	return file
}

func isAbsolute(file string) bool { return path.IsAbs(file) || len(file) > 1 && file[1] == ':' }
