package cluster

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// An outage makes every lease lapse, so no trial may be reclaimed until live workers have had time to renew.
func TestHeartbeatReclaimsOnlyWhileInTouch(t *testing.T) {
	const begins, ends = time.Minute, 5 * time.Minute
	for name, fault := range map[string]func() error{
		"the database is away":  func() error { return errors.New("no answer") },
		"the process is frozen": func() error { time.Sleep(ends - begins); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { // The clock in here is simulated.
				ctx, cancel := context.WithTimeout(t.Context(), ends+time.Minute)
				defer cancel()
				start := time.Now()
				checkIn := func(context.Context) error {
					if now := time.Since(start); now >= begins && now < ends {
						return fault()
					}
					return nil
				}
				var before, after int
				new(Queue).heartbeat(ctx, checkIn, func(context.Context) error {
					switch now := time.Since(start); {
					case now > outageGrace && now < begins:
						before++
					case now > ends-beat+outageGrace:
						after++
					default:
						t.Errorf("reclaimed after %s", now)
					}
					return nil
				})
				if before < 10 || after < 10 {
					t.Errorf("reclaimed %d times before the fault and %d times after it", before, after)
				}
			})
		})
	}
}
