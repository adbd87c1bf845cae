// Package retry paces the attempts at something that keeps failing.
package retry

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"
)

// Backoff doubles a pause up to a limit. The zero value goes from 200 ms to 10 s.
type Backoff struct {
	First, Longest time.Duration
	failures       int
}

// After returns the pause that follows so many earlier ones.
func (b Backoff) After(pauses int) time.Duration {
	pause, longest := cmp.Or(b.First, 200*time.Millisecond), cmp.Or(b.Longest, 10*time.Second)
	for ; pauses > 0 && pause < longest; pauses-- {
		pause *= 2
	}
	return min(pause, longest)
}

// Next returns the next pause.
func (b *Backoff) Next() time.Duration {
	b.failures++
	return b.After(b.failures - 1)
}

// Wait sleeps for the next pause, less up to a third, so that a building's
// gateways do not all return at once.
func (b *Backoff) Wait(ctx context.Context) {
	pause := b.Next()
	_ = Sleep(ctx, pause-rand.N(pause/3)) // The caller's loop looks at ctx.
}

// Reset makes the next pause the shortest.
func (b *Backoff) Reset() { b.failures = 0 }

// Sleep waits for d, or returns ctx's error.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
