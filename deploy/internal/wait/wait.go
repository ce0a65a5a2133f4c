// Package wait holds waits that end early when their context does.
package wait

import (
	"context"
	"time"
)

// For returns once a channel delivers or is closed.
func For[T any](ctx context.Context, channel <-chan T) error {
	select {
	case <-channel:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Sleep returns once d has passed.
func Sleep(ctx context.Context, d time.Duration) error { return For(ctx, time.After(d)) }
