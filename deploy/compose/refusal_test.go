package compose

import (
	"slices"
	"strings"
	"testing"

	"flagrant/corpus"
)

func wantRefusal(t *testing.T, in input, says string) {
	t.Helper()
	_, err := in.load(t)
	if err == nil || !strings.Contains(err.Error(), says) || !strings.Contains(err.Error(), "compose.yaml") {
		t.Errorf("got %v, want the file's name and %q, for\n%s", err, says, in.compose)
	}
}

func TestAccessToTheHostNeedsItsOwnPermission(t *testing.T) {
	for keys, access := range map[string]string{
		"privileged: true":                     Privileged,
		"security_opt: ['seccomp:unconfined']": Privileged,
		"network_mode: host":                   HostNamespaces,
		"pid: host":                            HostNamespaces,
		"ipc: host":                            HostNamespaces,
		"uts: host":                            HostNamespaces,
		"userns_mode: host":                    HostNamespaces,
		"build: {context: app, network: host}": HostNamespaces,
		"cap_add: [NET_ADMIN]":                 Capabilities,
		"devices: ['/dev/null:/dev/other']":    Devices,
		"volumes: ['../outside/some.sock:/s']": EngineSocket,
		"volumes: ['../outside:/o']":           OutsideFiles,
		"volumes: ['./link:/o']":               OutsideFiles,
		"env_file: link/env":                   OutsideFiles,
		"build: ../outside":                    OutsideFiles,
		"build: {context: app, dockerfile: ../link/Dockerfile}": OutsideFiles,
		"extends: {file: ../outside/more.yaml, service: base}":  OutsideFiles,
	} {
		t.Run(keys, func(t *testing.T) {
			in := input{compose: web + "  other: {image: x, " + keys + "}"}
			in.options.Allow = slices.DeleteFunc(slices.Clone(Access),
				func(other string) bool { return other == access })
			wantRefusal(t, in, "--allow "+access)
			in.options.Allow = []string{access}
			in.plan(t)
		})
	}
}

func TestWhatCannotBeHonouredIsRefusedByName(t *testing.T) {
	const onNetwork = "    networks: [n]\nnetworks: {n: "
	for rest, says := range map[string]string{
		"    cgroup_parent: x\n    runtime: y":                   "services.web.cgroup_parent, services.web.runtime;",
		"    scale: 2":                                           "services.web.scale",
		"    pull_policy: daily":                                 "services.web.pull_policy: daily",
		"    logging: {driver: syslog}":                          "services.web.logging.driver",
		"    build: {context: app, network: mine}":               "services.web.build.network",
		"    build: {context: app, ssh: [default]}":              "services.web.build.ssh",
		"  db: {image: x, network_mode: mine}":                   "services.db.network_mode: mine",
		"  db: {image: x, pid: 'container:mine'}":                "services.db.pid: container:mine",
		"    volumes: ['vol:/v']\nvolumes: {vol: {driver: nfs}}": "volumes.vol.driver: nfs",
		onNetwork + "{external: true}}":                          "networks.n.external",
		onNetwork + "{driver: macvlan}}":                         "networks.n.driver: macvlan",
		onNetwork + "{enable_ipv6: true}}":                       "networks.n.enable_ipv6",
		"include: [{path: a.yaml, env_file: a.env}]":             "include.env_file",
	} {
		wantRefusal(t, input{compose: web + rest}, says)
	}
}

func TestBadInputSaysWhatToDo(t *testing.T) {
	for compose, says := range map[string]string{
		"services: [":                           "fix the YAML",
		"services: {web: {image: x}}":           "no published TCP port",
		web + "  db: {image: x, ports: [1]}":    "several ports are published (db:1, web:80)",
		web + "    user: ${WHO:?}":              "--env NAME=VALUE",
		web + "    build: nowhere":              "correct build.context",
		web + "    build: https://x.test/a.git": "copy it into the corpus",
		web + "include: [$FILE]":                "write it out",
		web + "    network_mode: none":          "cannot publish a port",
		web + "networks: {default: {ipam: {config: [{subnet: 'fd00::/64'}]}}}": "give an IPv4 subnet",
	} {
		wantRefusal(t, input{compose: compose}, says)
	}
	misnamed := corpus.Challenge{Target: corpus.Target{Service: "www"}}
	wantRefusal(t, input{compose: web, challenge: misnamed}, `"www" is not one of ["web"]`)
}
