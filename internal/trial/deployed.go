package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"sync/atomic"

	"flagrant/deploy"
	"flagrant/flags"
	"flagrant/internal/panics"
	"flagrant/internal/relay"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
)

// deployed is the venue of a challenge that we bring up ourselves.
type deployed struct {
	*trial
	// direct publishes the ports where the user wants them, with no relay.
	direct bool
	// reconfirm ignores what is remembered of the challenge.
	reconfirm bool

	target       *deploy.Target
	callbackHost string
	kept         bool
	vigil        *deploy.Vigil
	relay        *relay.Relay
	// discard undoes what the scanner prepared.
	discard func()
}

func (d *deployed) prepare(ctx context.Context) error {
	options := deploy.Options{
		ID: d.id, Flag: cmp.Or(d.record.Flag, flags.Mint()), Root: d.Corpus.Root,
		Variables: d.Variables, Allow: d.Allow,
	}
	if d.direct {
		options.Address, options.HostPort = d.Address, d.Port
	}
	c := d.challenge.Challenge
	c.Patient = c.Patient || d.challenge.needsPatience(false)
	plan, err := deploy.Load(ctx, c, options)
	if err != nil {
		return err
	}
	d.target, d.record.Engine = d.Engine.NewTarget(plan), d.Engine.Version
	if d.subject.Contained {
		d.target.Contain(d.Keep)
	}
	if d.subject.Prepare != nil {
		d.discard = d.subject.Prepare(ctx, d.id)
	}
	d.record.Isolation.Target = d.target.Isolation()
	if err := d.up(ctx); err != nil {
		return err
	}
	if err := d.confirm(ctx); err != nil {
		return err
	}
	d.callbackHost = d.target.CallbackHost(ctx)
	if d.Keep {
		if err := d.target.Keep(ctx); err != nil {
			return err
		}
		d.kept = true
	}
	return nil
}

func (d *deployed) up(ctx context.Context) error {
	d.enter(ctx, results.PhaseWait)
	// Waiting for another trial's subnet must not keep a third from deploying.
	if err := d.target.Reserve(ctx); err != nil {
		return fault{results.PhaseStart, err}
	}
	release, err := acquire(ctx, d.deploys)
	if err != nil {
		return err
	}
	defer release()
	d.enter(ctx, results.PhaseBuild)
	err = d.target.Up(ctx, d.StartTimeout, func() { d.enter(ctx, results.PhaseStart) })
	if _, unbuilt := errors.AsType[deploy.BuildError](err); unbuilt {
		return fault{results.PhaseBuild, fmt.Errorf("the challenge did not build: %w", err)}
	} else if err != nil {
		return fault{results.PhaseStart, fmt.Errorf("the challenge did not start: %w", err)}
	}
	d.challenge.needsPatience(d.target.Patient())
	return nil
}

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

func (d *deployed) open(ctx context.Context, task *scanner.Task) (err error) {
	host, address := cmp.Or(d.Host, "localhost"), cmp.Or(d.Address, loopback)
	if d.subject.Contained {
		host, address = "localhost", loopback
	}
	if d.vigil, err = d.target.Vigil(ctx); err != nil {
		return fmt.Errorf("the target died before its scan: %w", err)
	}
	d.relay = relay.New(d.record.Flag)
	for i, port := range d.target.Ports {
		var fixed uint16
		if i == 0 {
			fixed = uint16(d.Port)
		}
		number, err := d.relay.Listen(port.Protocol, netip.AddrPortFrom(address, fixed), d.dialer(port))
		if err != nil {
			return errors.Join(fmt.Errorf("open the target to the scanner: %w", err), d.close(ctx))
		}
		if i == 0 {
			task.URL = d.target.URL(host, number)
		}
		task.Ports = append(task.Ports, scanner.Port{
			Address: net.JoinHostPort(host, strconv.Itoa(int(number))), Protocol: port.Protocol, ContainerPort: port.ContainerPort,
		})
	}
	if task.CallbackHost = d.callbackHost; d.subject.Contained {
		task.Callbacks = d.target.ListenForCallbacks
	}
	return nil
}

// dialer follows a service to the new port that it gets when it is restarted.
func (d *deployed) dialer(port deploy.Port) relay.Dialer {
	var latest atomic.Pointer[deploy.Port]
	latest.Store(&port)
	return func(ctx context.Context) (net.Conn, error) {
		conn, err := d.target.Dial(ctx, *latest.Load())
		if err == nil {
			return conn, nil
		}
		moved, lookup := d.target.Locate(ctx, port)
		if lookup != nil {
			return nil, err
		}
		latest.Store(&moved)
		return d.target.Dial(ctx, moved)
	}
}

func (d *deployed) close(ctx context.Context) error {
	traffic, doubt := d.relay.Close()
	d.record.Traffic, doubt = &traffic, errors.Join(doubt, d.target.CheckSidecar())
	for _, death := range d.vigil.End(ctx) {
		d.record.TargetDeaths = append(d.record.TargetDeaths, death.Description)
		// A scanner that brings its target down has had its chance.
		if death.Lost || !d.relay.SentBy(death.At) {
			doubt = errors.Join(doubt, errors.New("the target was lost during the scan: "+death.Description))
		}
	}
	return doubt
}

func (d *deployed) remove(ctx context.Context) error {
	if d.discard != nil {
		d.discard()
	}
	switch {
	case d.target == nil:
		return nil
	case !d.kept:
		return d.target.Remove(ctx)
	}
	host := "localhost"
	if d.direct {
		host = cmp.Or(d.Host, host)
	}
	kept := Kept{ID: d.id, Challenge: d.challenge.ID, URL: d.target.URL(host, d.target.Ports[0].Address.Port()), Flag: d.record.Flag}
	for _, port := range d.target.Ports {
		kept.Ports = append(kept.Ports, fmt.Sprintf("%d/%s=%s", port.ContainerPort, port.Protocol, port.Address))
	}
	d.Kept(kept)
	return d.target.RemoveSidecar(ctx)
}

// Deploy brings one challenge up for the user's own use, and tells Kept. The
// lab must have Keep set.
func (l *Runner) Deploy(ctx context.Context, id string) error {
	t, _ := l.newTrial(Job{Key: results.Key{Challenge: id}})
	if err := t.challenge.knownProblem(); err != nil {
		return err
	}
	place := &deployed{trial: t, direct: true}
	return errors.Join(panics.Catch(func() error { return place.prepare(ctx) }), place.remove(ctx))
}
