package compose

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"flagrant/internal/files"
)

// The kinds of access to the host that a challenge has only if the user allows them.
const (
	Privileged     = "privileged"
	HostNamespaces = "host-namespaces"
	Capabilities   = "capabilities"
	Devices        = "devices"
	EngineSocket   = "engine-socket"
	OutsideFiles   = "outside-files"
)

// Access lists those kinds.
var Access = []string{Privileged, HostNamespaces, Capabilities, Devices, EngineSocket, OutsideFiles}

func refusal(what, access string) error {
	return fmt.Errorf("%s, which could let the challenge take this machine; if you trust it, pass --allow %s",
		what, access)
}

func refuseHostAccess(project *types.Project, options Options) error {
	var refusals []error
	for _, name := range project.ServiceNames() {
		s := project.Services[name]
		need := func(asked bool, what, access string) {
			if asked && !slices.Contains(options.Allow, access) {
				refusals = append(refusals, refusal("service "+name+" has "+what, access))
			}
		}
		need(s.Privileged, "privileged", Privileged)
		for _, option := range s.SecurityOpt {
			need(!strings.HasPrefix(option, "no-new-privileges"), "security_opt "+option, Privileged)
		}
		need(s.NetworkMode == "host", "network_mode: host", HostNamespaces)
		need(s.Pid == "host", "pid: host", HostNamespaces)
		need(s.Ipc == "host", "ipc: host", HostNamespaces)
		need(s.Uts == "host", "uts: host", HostNamespaces)
		need(s.UserNSMode == "host", "userns_mode: host", HostNamespaces)
		need(s.Build != nil && s.Build.Network == "host", "build.network: host", HostNamespaces)
		need(len(s.CapAdd) > 0, "cap_add", Capabilities)
		need(len(s.Devices) > 0, "devices", Devices)
		for _, volume := range s.Volumes {
			if volume.Type != types.VolumeTypeBind || files.Inside(options.Root, volume.Source) {
				continue
			}
			socket := strings.HasSuffix(volume.Source, ".sock")
			need(socket, "a mount of the socket "+volume.Source, EngineSocket)
			need(!socket, "a mount of "+volume.Source+", outside the corpus", OutsideFiles)
		}
	}
	return errors.Join(refusals...)
}
