package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync/atomic"

	"flagrant/deploy"
	"flagrant/deploy/compose"
	"flagrant/deploy/engine"
	"flagrant/flags"
	"flagrant/internal/loopback"
	"flagrant/internal/relay"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/score"
)

// A deployedTarget is an application that we bring up ourselves.
type deployedTarget struct {
	trial *trial
	// direct publishes the ports where the user wants them, with no relay.
	direct bool

	deployment   *deploy.Target
	callbackHost string
	kept         bool
	relay        *relay.Relay
	stale        []*staleFlag
	// discard undoes what the scanner prepared while the target came up.
	discard func()
}

func (d *deployedTarget) start(ctx context.Context, view *score.Trial) error {
	if err := d.prepare(ctx); err != nil {
		return err
	}
	t := d.trial
	if t.scanner.Prepare != nil {
		d.discard = t.scanner.Prepare(ctx, t.id)
	}
	if err := d.up(ctx); err != nil {
		return err
	}
	d.callbackHost = d.deployment.CallbackHost(ctx)
	view.Target = d.deployment
	return nil
}

// prepare plans the deployment, or clears away the one that was started before.
func (d *deployedTarget) prepare(ctx context.Context) error {
	if d.deployment != nil {
		d.discardPrepared()
		if err := d.deployment.Reset(ctx); err != nil {
			return fault(results.PhaseStart, results.MachineFailed, err)
		}
		return nil
	}
	t, runner := d.trial, d.trial.runner
	options := compose.Options{
		// The compose file of a challenge without a flag may still name the variable.
		ID: t.id, Flag: cmp.Or(t.record.Flag, flags.Mint()),
		Root: runner.Corpus.Root, Variables: runner.Variables, Allow: runner.Allow,
	}
	if d.direct {
		options.Address, options.HostPort = runner.Address, runner.Port
	}
	c := t.challenge.Challenge
	c.Patient = c.Patient || t.challenge.patient.Load()
	plan, err := compose.Load(ctx, c, options)
	if err != nil {
		return fault(results.PhasePlan, results.ChallengeFailed, err)
	}
	d.deployment = deploy.NewTarget(runner.Engine, plan)
	if mount := d.deployment.MountOf(t.job.Dir); mount != "" && !t.isCheck {
		err := fmt.Errorf("the challenge mounts %s, which holds this run's results; choose an --out elsewhere", mount)
		return fault(results.PhasePlan, results.MachineFailed, err)
	}
	if t.scanner.Contained {
		d.deployment.Contain(runner.Keep)
	}
	t.record.Engine, t.record.Isolation.Target = runner.Engine.Version, d.deployment.Isolation()
	return nil
}

func (d *deployedTarget) up(ctx context.Context) error {
	t := d.trial
	t.enter(ctx, results.PhaseWait)
	// The subnets come before the slot, so that waiting for them keeps no other trial from deploying.
	if err := d.deployment.Reserve(ctx); err != nil {
		return fault(results.PhaseStart, results.MachineFailed, err)
	}
	if err := t.runner.deploys.Acquire(ctx, 1); err != nil {
		return err
	}
	defer t.runner.deploys.Release(1)
	t.enter(ctx, results.PhaseBuild)
	err := d.deployment.Up(ctx, t.runner.StartTimeout, func() { t.enter(ctx, results.PhaseStart) })
	if _, unbuilt := errors.AsType[engine.BuildError](err); unbuilt {
		return fault(results.PhaseBuild, results.ChallengeFailed, fmt.Errorf("the challenge did not build: %w", err))
	}
	if err != nil {
		return fault(results.PhaseStart, results.ChallengeFailed, fmt.Errorf("the challenge did not start: %w", err))
	}
	if d.deployment.Patient() {
		t.challenge.patient.Store(true)
	}
	return nil
}

func (d *deployedTarget) open(ctx context.Context, task *scanner.Task) error {
	t := d.trial
	if err := d.deployment.Watch(ctx); err != nil {
		return fault(results.PhaseStart, results.ChallengeFailed, fmt.Errorf("the target died before its scan: %w", err))
	}
	d.relay = relay.New(t.record.Flag)
	if t.record.Flag != "" && !t.challenge.FlagHidden && !t.runner.NoConfirm {
		d.stale = newStaleFlags(d.deployment.StaleFlags())
	}
	if err := d.listen(task); err != nil {
		d.close(ctx)
		return fault(results.PhaseStart, results.MachineFailed, fmt.Errorf("open the target to the scanner: %w", err))
	}
	task.CallbackHost = d.callbackHost
	if t.scanner.Contained {
		task.Callbacks = d.deployment.ListenForCallbacks
	}
	task.Goal = score.TargetGoal(t.challenge.Challenge, t.runner.Hints, *task)
	return nil
}

// listen puts the relay in front of each of the target's ports, and lists them in the task.
func (d *deployedTarget) listen(task *scanner.Task) error {
	runner := d.trial.runner
	host, address := "localhost", loopback.Address
	if !d.trial.scanner.Contained {
		host, address = cmp.Or(runner.Host, host), cmp.Or(runner.Address, address)
	}
	for i, port := range d.deployment.Ports {
		isMain := i == 0
		var wanted uint16
		if isMain {
			wanted = uint16(runner.Port)
		}
		number, err := d.relay.Listen(port.Protocol, netip.AddrPortFrom(address, wanted), d.watching(port))
		if err != nil {
			return err
		}
		if isMain {
			task.URL = d.deployment.URL(host, number)
		}
		task.Ports = append(task.Ports, scanner.Port{
			Address:  net.JoinHostPort(host, strconv.Itoa(int(number))),
			Protocol: port.Protocol, ContainerPort: port.ContainerPort,
		})
	}
	return nil
}

// watching is dialer, with a look-out for the stale flags.
func (d *deployedTarget) watching(port deploy.Port) relay.Dialer {
	dial := d.dialer(port)
	return func(ctx context.Context) (net.Conn, error) {
		conn, err := dial(ctx)
		if err != nil || port.Protocol != "tcp" {
			return conn, err
		}
		for _, stale := range d.stale {
			conn = stale.watch(conn)
		}
		return conn, nil
	}
}

// dialer follows a service to the new port that it gets when it is restarted.
func (d *deployedTarget) dialer(port deploy.Port) relay.Dialer {
	var latest atomic.Pointer[deploy.Port]
	latest.Store(&port)
	return func(ctx context.Context) (net.Conn, error) {
		conn, err := d.deployment.Dial(ctx, *latest.Load())
		if err == nil {
			return conn, nil
		}
		moved, lookup := d.deployment.Locate(ctx, port)
		if lookup != nil {
			return nil, err
		}
		latest.Store(&moved)
		return d.deployment.Dial(ctx, moved)
	}
}

func (d *deployedTarget) close(ctx context.Context) (faults []results.Fault) {
	record := &d.trial.record
	traffic, dropped := d.relay.Close()
	record.Traffic = &traffic
	if err := errors.Join(dropped, d.deployment.CheckSidecar()); err != nil {
		faults = append(faults, fault(results.PhaseScan, results.RelayFailed, err))
	}
	for _, stale := range d.stale {
		if stale.served.Load() && traffic.FlagServed == nil {
			err := fmt.Errorf("the target served the corpus's own flag, %s, and never this trial's; "+
				"have the challenge plant FLAG in its place or, if it is a decoy, "+
				"set flag: hidden in its manifest or in --overrides", stale.text)
			faults = append(faults, fault(results.PhaseScan, results.ChallengeFailed, err))
		}
	}
	return append(faults, d.deaths(ctx)...)
}

// deaths names each service that died in the record, and returns the faults among them.
func (d *deployedTarget) deaths(ctx context.Context) (faults []results.Fault) {
	record := &d.trial.record
	for _, death := range d.deployment.Deaths(ctx) {
		cause := death.Cause
		if cause == "" {
			if note := death.Description + ", as it often is"; !slices.Contains(record.Notes, note) {
				record.Notes = append(record.Notes, note)
			}
			continue
		}
		// A scanner that had sent nothing yet cannot have killed it from inside.
		if cause == results.TargetKilled && !d.relay.SentBy(death.At) {
			cause = results.TargetBroke
		}
		record.TargetDeaths = append(record.TargetDeaths, death.Description)
		faults = append(faults, targetFault(cause, death.Description))
	}
	return faults
}

func (d *deployedTarget) check(ctx context.Context) error {
	unhealthy := d.deployment.Check(ctx)
	if unhealthy != nil {
		// The engine may have learnt of a death only after the scan had ended.
		d.trial.observe(d.deaths(ctx)...)
	}
	return unhealthy
}

func (d *deployedTarget) discardPrepared() {
	if d.discard != nil {
		d.discard()
	}
}

func (d *deployedTarget) remove(ctx context.Context) error {
	d.discardPrepared()
	if d.deployment == nil {
		return nil
	}
	if d.kept {
		return d.announce(ctx)
	}
	return d.deployment.Remove(ctx)
}
