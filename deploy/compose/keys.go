package compose

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// The keys that a plan honours. Any other is refused, as dropping it could
// change the challenge. attach and develop affect only Compose's own terminal.
const (
	serviceKeys = `name attach build cap_add cap_drop command container_name cpu_period cpu_quota cpu_shares cpus
		cpuset depends_on deploy develop devices dns dns_opt dns_search domainname entrypoint env_file environment
		expose extends extra_hosts group_add healthcheck hostname image init ipc labels links logging mem_limit
		mem_reservation memswap_limit network_mode networks pid pids_limit platform ports privileged profiles
		pull_policy read_only restart scale security_opt shm_size stdin_open stop_grace_period stop_signal sysctls
		tmpfs tty ulimits user userns_mode uts volumes working_dir`
	buildKeys = `args context dockerfile dockerfile_inline extra_hosts labels network no_cache pull target`
)

func unsupported(keys ...string) error {
	return fmt.Errorf("cannot honour %s; remove what is not needed, or leave this challenge out",
		strings.Join(keys, ", "))
}

// keyCheck collects the keys that are set but not honoured.
type keyCheck []string

// only notes every field of a struct that is set and not named in honoured.
func (k *keyCheck) only(path string, config any, honoured string) {
	value := reflect.Indirect(reflect.ValueOf(config))
	if !value.IsValid() {
		return
	}
	for _, field := range reflect.VisibleFields(value.Type()) {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		v := value.FieldByIndex(field.Index)
		empty := v.IsZero() || (v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.Len() == 0
		if !empty && key != "" && key != "-" && key != "#extensions" {
			k.when(!slices.Contains(strings.Fields(honoured), key), path+key)
		}
	}
}

// oneOf notes a key whose value is set and not named in honoured.
func (k *keyCheck) oneOf(key, value, honoured string) {
	k.when(value != "" && !slices.Contains(strings.Fields(honoured), value), key)
}

func (k *keyCheck) when(refused bool, key string) {
	if refused {
		*k = append(*k, key)
	}
}

func refuseKeys(project *types.Project) error {
	var k keyCheck
	k.when(len(project.Jobs) > 0, "jobs")
	for _, name := range project.ServiceNames() {
		k.service("services."+name+".", project.Services[name])
	}
	for _, name := range slices.Sorted(maps.Keys(project.Networks)) {
		config, path := project.Networks[name], "networks."+name+"."
		k.only(path, config, "name attachable driver enable_ipv6 internal ipam labels")
		k.oneOf(path+"driver: "+config.Driver, config.Driver, "bridge")
		k.when(config.EnableIPv6 != nil && *config.EnableIPv6, path+"enable_ipv6")
		k.only(path+"ipam.", config.Ipam, "config driver")
		k.oneOf(path+"ipam.driver", config.Ipam.Driver, "default")
		k.when(len(config.Ipam.Config) > 1, path+"ipam.config with several subnets")
		for _, pool := range config.Ipam.Config {
			k.only(path+"ipam.config.", pool, "subnet gateway ip_range")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(project.Volumes)) {
		config, path := project.Volumes[name], "volumes."+name+"."
		k.only(path, config, "name driver labels")
		k.oneOf(path+"driver: "+config.Driver, config.Driver, "local")
	}
	if len(k) > 0 {
		return unsupported(k...)
	}
	return nil
}

func (k *keyCheck) service(path string, s types.ServiceConfig) {
	k.only(path, s, serviceKeys)
	k.only(path+"build.", s.Build, buildKeys)
	k.oneOf(path+"build.network", orZero(s.Build).Network, "default none host")
	k.when(s.GetScale() != 1, path+"scale or deploy.replicas other than 1")
	k.oneOf(path+"pull_policy: "+s.PullPolicy, s.PullPolicy, "missing if_not_present always never build")
	k.oneOf(path+"logging.driver", orZero(s.Logging).Driver, "json-file local none")
	namespace := func(key, mode, honoured string) {
		if !strings.HasPrefix(mode, types.ServicePrefix) {
			k.oneOf(path+key+": "+mode, mode, honoured)
		}
	}
	// The engine takes any other network_mode for the name of a network, which would be the user's.
	namespace("network_mode", s.NetworkMode, "host none")
	namespace("pid", s.Pid, "host none")
	namespace("ipc", s.Ipc, "host none private shareable")
	if d := s.Deploy; d != nil {
		k.only(path+"deploy.", d, "mode replicas resources restart_policy")
		k.only(path+"deploy.resources.limits.", d.Resources.Limits, "cpus memory pids")
		k.only(path+"deploy.resources.reservations.", d.Resources.Reservations, "cpus memory")
		k.only(path+"deploy.restart_policy.", d.RestartPolicy, "condition max_attempts")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Networks)) {
		k.only(path+"networks."+name+".", s.Networks[name], "aliases ipv4_address priority")
	}
	for _, volume := range s.Volumes {
		k.when(!slices.Contains([]string{"bind", "volume", "tmpfs"}, volume.Type), path+"volumes.type: "+volume.Type)
		k.only(path+"volumes.bind.", volume.Bind, "create_host_path selinux")
		k.only(path+"volumes.volume.", volume.Volume, "nocopy")
	}
}
