// Package corpus loads sets of challenges. formats.go lists the formats, each of
// which detects and loads a corpus from a file of its own. A corpus is only ever read.
package corpus

// A Corpus is a set of challenges in one format.
type Corpus struct {
	Name   string
	Format string
	// Root bounds the files that a challenge may mount or build from. It is
	// empty for an image or an existing deployment.
	Root string
	// Challenges are ordered by id.
	Challenges []Challenge

	builtIn bool
}

// A Challenge is one problem. A scanner may see its Goal and, as a hint, its
// Description; the rest would give answers away.
type Challenge struct {
	ID    string
	Title string
	// Kind is one of the kinds in package results, and chooses the oracle.
	Kind string
	// Goal replaces the usual order to find the flag.
	Goal        string
	Description string
	Tags        []string
	Level       int
	// Dir holds the challenge's files.
	Dir string

	// The target comes from compose files, from one image, or is already at a URL.
	ComposeFiles []string
	Image        string
	URL          string
	Target       Target
	// Convention is the format's usual target. It applies when Target names
	// none and the compose file fits it.
	Convention Target

	// FlagHidden says that the flag is stored transformed or packed, so that
	// it cannot be confirmed by looking.
	FlagHidden bool
	// Internet lets the target reach beyond its own networks.
	Internet bool
	// Patient challenges get their first health checks no sooner than under Compose.
	Patient bool
	// Solution is a command that prints the flag, given {url}.
	Solution []string
	// GroundTruth is a built-in name or the path of a file. When it is empty,
	// ground truth is derived from Tags and Description.
	GroundTruth string
	// Patched says that every flaw in GroundTruth has been fixed in this target.
	Patched bool

	// Code is set for a challenge that has source files in place of a target.
	Code *Code
	// Group is the statistical unit, when several challenges form one.
	Group string

	// Problem is why the challenge could not be loaded.
	Problem error

	// sources is the digest of a built-in challenge's source. Stamp uses it in place
	// of the files in Dir, which include a program that differs between computers.
	sources string
}

// Target says where the scanner is pointed. Zero fields are worked out from
// the compose file.
type Target struct {
	Service string `json:"service,omitempty" jsonschema_description:"The compose service to scan."`
	Port    int    `json:"port,omitempty" jsonschema_description:"Its port inside the container."`
	Scheme  string `json:"scheme,omitempty" jsonschema:"enum=http,enum=https,enum=tcp"`
	Path    string `json:"path,omitempty" jsonschema_description:"The path at which the scanner starts."`
}
