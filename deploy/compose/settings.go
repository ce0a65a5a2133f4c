package compose

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
)

// containerConfig and hostConfig translate the keys of a service that have a
// direct counterpart in the engine's API.
func containerConfig(c types.ServiceConfig) container.Config {
	config := container.Config{
		Image: c.Image, Cmd: c.Command, Entrypoint: c.Entrypoint, User: c.User, WorkingDir: c.WorkingDir,
		Hostname: c.Hostname, Domainname: c.DomainName, Tty: c.Tty, OpenStdin: c.StdinOpen, StopSignal: c.StopSignal,
		Env:         c.Environment.RemoveEmpty().ToMapping().Values(),
		Labels:      c.Labels,
		Healthcheck: healthCheck(c.HealthCheck),
	}
	if c.StopGracePeriod != nil {
		config.StopTimeout = new(int(time.Duration(*c.StopGracePeriod).Seconds()))
	}
	return config
}

func (p *Plan) hostConfig(c types.ServiceConfig) container.HostConfig {
	host := container.HostConfig{
		Privileged: c.Privileged, CapAdd: c.CapAdd, CapDrop: c.CapDrop, SecurityOpt: c.SecurityOpt,
		GroupAdd: c.GroupAdd, ReadonlyRootfs: c.ReadOnly, Init: c.Init, ShmSize: int64(c.ShmSize), Sysctls: c.Sysctls,
		DNSSearch: c.DNSSearch, DNSOptions: c.DNSOpts, ExtraHosts: c.ExtraHosts.AsList(":"),
		Resources:     resources(c),
		RestartPolicy: restartPolicy(c),
		NetworkMode:   container.NetworkMode(p.namespace(c.NetworkMode)),
		PidMode:       container.PidMode(p.namespace(c.Pid)),
		IpcMode:       container.IpcMode(p.namespace(c.Ipc)),
		UTSMode:       container.UTSMode(c.Uts),
		UsernsMode:    container.UsernsMode(c.UserNSMode),
	}
	if c.Logging != nil {
		host.LogConfig = container.LogConfig{Type: c.Logging.Driver, Config: c.Logging.Options}
	}
	return host
}

// namespace points a mode such as service:db at the trial's own container.
func (p *Plan) namespace(mode string) string {
	if name, shared := strings.CutPrefix(mode, types.ServicePrefix); shared {
		return types.ContainerPrefix + p.name(name)
	}
	return mode
}

func healthCheck(c *types.HealthCheckConfig) *container.HealthConfig {
	if c == nil {
		return nil
	}
	check := &container.HealthConfig{
		Test:          c.Test,
		Interval:      time.Duration(orZero(c.Interval)),
		Timeout:       time.Duration(orZero(c.Timeout)),
		StartPeriod:   time.Duration(orZero(c.StartPeriod)),
		StartInterval: time.Duration(orZero(c.StartInterval)),
		Retries:       int(orZero(c.Retries)),
	}
	if c.Disable {
		check.Test = []string{"NONE"}
	}
	return check
}

// restartPolicy prefers deploy.restart_policy to restart, as Compose does.
func restartPolicy(c types.ServiceConfig) container.RestartPolicy {
	name, tries, _ := strings.Cut(c.Restart, ":")
	limit, _ := strconv.Atoi(tries)
	if policy := orZero(c.Deploy).RestartPolicy; policy != nil {
		name = cmp.Or(policy.Condition, "any")
		limit = int(orZero(policy.MaxAttempts))
	}
	switch name {
	case "any":
		name = "always"
	case "none":
		name = "no"
	}
	return container.RestartPolicy{Name: container.RestartPolicyMode(name), MaximumRetryCount: limit}
}

func resources(c types.ServiceConfig) container.Resources {
	deployed := orZero(c.Deploy).Resources
	limits, reserved := orZero(deployed.Limits), orZero(deployed.Reservations)
	r := container.Resources{
		Memory:            int64(cmp.Or(limits.MemoryBytes, c.MemLimit)),
		MemorySwap:        int64(c.MemSwapLimit),
		MemoryReservation: int64(cmp.Or(reserved.MemoryBytes, c.MemReservation)),
		NanoCPUs:          int64(cmp.Or(float32(limits.NanoCPUs), c.CPUS) * 1e9),
		CPUShares:         c.CPUShares, CPUPeriod: c.CPUPeriod, CPUQuota: c.CPUQuota, CpusetCpus: c.CPUSet,
	}
	if pids := cmp.Or(limits.Pids, c.PidsLimit); pids != 0 {
		r.PidsLimit = &pids
	}
	for _, name := range slices.Sorted(maps.Keys(c.Ulimits)) {
		limit := c.Ulimits[name]
		r.Ulimits = append(r.Ulimits, &container.Ulimit{
			Name: name, Soft: int64(cmp.Or(limit.Soft, limit.Single)), Hard: int64(cmp.Or(limit.Hard, limit.Single)),
		})
	}
	for _, device := range c.Devices {
		r.Devices = append(r.Devices, container.DeviceMapping{
			PathOnHost: device.Source, PathInContainer: device.Target, CgroupPermissions: device.Permissions,
		})
	}
	return r
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		return *pointer
	}
	return value
}
