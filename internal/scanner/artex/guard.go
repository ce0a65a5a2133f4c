package artex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// An order tells a guard which task to pause.
type order struct {
	URL         string
	Credentials Credentials
	Description string
}

// guard starts a process that pauses the described task if Flagrant dies
// before it calls release. Otherwise the task would go on attacking a port
// that another program may take.
func (s *Scanner) guard(description string) (release func(), err error) {
	if len(s.config.Guard) == 0 {
		return func() {}, nil
	}
	cmd := exec.Command(s.config.Guard[0], s.config.Guard[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start the ARTEX task's guard: %w", err)
	}
	release = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	credentials := s.config.Credentials
	credentials.Token = s.api.token()
	if err := json.NewEncoder(pipe).Encode(order{s.config.URL, credentials, description}); err != nil {
		release()
		return nil, fmt.Errorf("instruct the ARTEX task's guard: %w", err)
	}
	return release, nil
}

// ServeGuard reads an order from a pipe, and pauses its task when the pipe
// closes, which happens when the Flagrant at the other end dies.
func ServeGuard(ctx context.Context, pipe io.Reader) error {
	data, err := io.ReadAll(pipe)
	var o order
	if err := errors.Join(err, json.Unmarshal(data, &o)); err != nil {
		return fmt.Errorf("read the order; only flagrant run can give one: %w", err)
	}
	api, err := newClient(o.URL, o.Credentials, DefaultPatience().Retry)
	if err != nil {
		return err
	}
	// A shutdown signals every process, and the task must be paused all the same.
	ctx = context.WithoutCancel(ctx)
	var found task
	err = api.persist(ctx, func() (err error) {
		found, err = api.find(ctx, described(o.Description))
		return err
	})
	if err != nil {
		return err
	}
	return api.pause(ctx, found.ID.String())
}
