// Package spec holds what the planner and the engine must agree on: how a
// trial's things are named, and how a build or a network address is described.
package spec

import "net/netip"

// Prefix starts the name of everything that Flagrant makes on an engine.
const Prefix = "flagrant-"

// Name returns the engine's name for something that a trial's challenge defines.
func Name(trial, thing string) string { return Prefix + trial + "-" + thing }

// HelperName returns the engine's name for something that Flagrant adds to a
// trial. A second hyphen keeps it apart from the names of the challenge's services.
func HelperName(trial, thing string) string { return Name(trial, "-"+thing) }

// A Build describes one image to build.
type Build struct {
	Tag string
	// Context is the folder that is sent to the builder.
	Context string
	// Dockerfile is a path. It is not read if Inline holds the text.
	Dockerfile, Inline string
	Args, Labels       map[string]string
	// Flag, if set, marks the cache of the steps that see it for removal with the trial.
	Flag string
	// Stage is the stage to build; empty is the last.
	Stage, Platform string
	// Network is "none" or "host". Any other value gives the engine's default.
	Network string
	// ExtraHosts are entries of the form name=address.
	ExtraHosts []string
	NoCache    bool
	// Pull asks the registry for base images even if the engine has them.
	Pull bool
}

// An Endpoint is a container's place on a network.
type Endpoint struct {
	Network string
	Aliases []string
	// Address is zero if the engine may choose it.
	Address netip.Addr
}
