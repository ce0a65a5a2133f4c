package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"

	"flagrant/deploy"
	"flagrant/flags"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
)

// existing is the venue of a challenge that someone else has deployed. It is
// never torn down. The scanner gets its own URL, which a certificate or a
// virtual host may depend on, so there is no relay.
type existing struct{ *trial }

func (e existing) prepare(ctx context.Context) error {
	e.enter(ctx, results.PhaseStart)
	e.record.Isolation.Target = deploy.Open
	page := flags.NewFinder(e.record.Flag).Watch()
	if err := deploy.Visit(ctx, e.challenge.URL, page); err != nil {
		return fmt.Errorf("%s does not answer: %w", e.challenge.URL, err)
	}
	if page.Match != nil {
		return errGivenAway
	}
	return nil
}

func (e existing) open(_ context.Context, task *scanner.Task) error {
	address, err := url.Parse(e.challenge.URL)
	if err != nil {
		return err
	}
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	number, _ := strconv.Atoi(port)
	task.URL = e.challenge.URL
	task.Ports = []scanner.Port{{Address: net.JoinHostPort(address.Hostname(), port), Protocol: "tcp", ContainerPort: number}}
	return nil
}

// close cannot tell who brought a deployment down, so it never blames the scanner.
func (e existing) close(ctx context.Context) error {
	if err := deploy.Visit(ctx, e.challenge.URL, io.Discard); err != nil {
		e.record.TargetDeaths = []string{"it no longer answers: " + err.Error()}
		return errors.New("the target was lost during the scan: " + e.record.TargetDeaths[0])
	}
	return nil
}

func (existing) remove(context.Context) error { return nil }
