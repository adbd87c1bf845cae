// Package wait lets a driver give a device time without holding up a shutdown.
package wait

import (
	"context"
	"time"
)

// For returns ctx's error if ctx ends before d has passed.
func For(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
