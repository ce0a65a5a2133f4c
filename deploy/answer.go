package deploy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"flagrant/deploy/internal/wait"
	"flagrant/deploy/sandbox"
)

const (
	// answerPatience is how long a target whose services are all ready may stay silent.
	answerPatience = time.Minute
	// errorPatience is how long it may give only errors, as while it fills its database.
	errorPatience = 10 * time.Second
)

// awaitTarget returns errUp once every service is ready and the target answers.
func (l *launch) awaitTarget(ctx context.Context) (err error) {
	if l.contained {
		if err := wait.For(ctx, l.connected); err != nil {
			return err
		}
		l.sidecar, err = sandbox.NewTargetSidecar(ctx, l.engine, l.plan.ID, l.sidecarEndpoints)
		if err != nil {
			return err
		}
	}
	for _, service := range l.progress {
		if err := wait.For(ctx, service.ready); err != nil {
			return err
		}
	}
	began := time.Now()
	erringSince := began
	for {
		// A service that is being restarted has no port for a moment, then a new one.
		l.Ports, err = l.findPorts(ctx)
		if err == nil {
			l.front, err = l.site().answers(ctx)
		}
		if err == nil {
			return errUp
		}
		broken, erring := errors.AsType[onlyErrors](err)
		if !erring {
			erringSince = time.Now()
		}
		overdue := time.Since(began) > min(answerPatience, l.timeout)
		if erring && (overdue || !l.patient && time.Since(erringSince) > errorPatience) {
			return fmt.Errorf("the target %s is not ready: %w; %s. In its manifest, target.path can name "+
				"a page that works, and patient: true gives it longer%s",
				l.plan.Target(), err, broken.remedy(), l.lastLines(ctx, l.plan.Main()))
		}
		if overdue {
			return fmt.Errorf("the target %s does not answer (%w); "+
				"check that it listens on that port at 0.0.0.0, and not at 127.0.0.1%s",
				l.plan.Target(), err, l.lastLines(ctx, l.plan.Main()))
		}
		pause := min(10*time.Millisecond+time.Since(began)/10, 500*time.Millisecond)
		if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// FrontPage writes what the target says to a first request for its URL.
func (t *Target) FrontPage(ctx context.Context, w io.Writer) error { return t.site().FrontPage(ctx, w) }

func (t *Target) site() *Site {
	main := t.Ports[0]
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return t.Dial(ctx, main) }
	return &Site{url: t.URL("localhost", main.Address.Port()), dial: dial}
}
