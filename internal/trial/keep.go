package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"flagrant/internal/panics"
	"flagrant/internal/results"
)

// A Kept target stays up until the user removes it.
type Kept struct {
	ID        string `json:"id"`
	Challenge string `json:"challenge"`
	URL       string `json:"url"`
	Flag      string `json:"flag,omitempty"`
	// Ports are all the published ones, as "container port/protocol=address".
	Ports []string `json:"ports"`
}

// Deploy brings one challenge up for the user's own use, and tells Kept. The
// runner must have Keep set.
func (r *Runner) Deploy(ctx context.Context, id string) error {
	t := r.newTrial(Job{Key: results.Key{Challenge: id}})
	t.target = &deployedTarget{trial: t, direct: true}
	t.isCheck = true
	err := panics.Catch(func() error { return t.prepare(ctx) })
	if err == nil {
		err = t.target.keep(ctx)
	}
	return errors.Join(err, t.target.remove(ctx))
}

// announce tells the user of a target that is kept, and removes what only the scan needed.
func (d *deployedTarget) announce(ctx context.Context) error {
	t, ports := d.trial, d.deployment.Ports
	host := "localhost"
	if d.direct {
		host = cmp.Or(t.runner.Host, host)
	}
	kept := Kept{ID: t.id, Challenge: t.challenge.ID, Flag: t.record.Flag}
	kept.URL = d.deployment.URL(host, ports[0].Address.Port())
	for _, port := range ports {
		kept.Ports = append(kept.Ports, fmt.Sprintf("%d/%s=%s", port.ContainerPort, port.Protocol, port.Address))
	}
	t.runner.Kept(kept)
	return d.deployment.RemoveSidecar(ctx)
}

// keep exempts the target from clean-up from now on, even if this process is killed.
func (d *deployedTarget) keep(ctx context.Context) error {
	err := d.deployment.Keep(ctx)
	d.kept = err == nil
	return err
}
