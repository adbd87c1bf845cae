package mqtt

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"
)

const (
	firstPause   = 200 * time.Millisecond
	longestPause = 10 * time.Second
)

// Backoff paces retries. The zero value is ready.
type Backoff struct {
	// Longest is 10 s if left out.
	Longest time.Duration
	pause   time.Duration
}

// Wait pauses about twice as long as last time, up to Longest, or until ctx ends.
// Jitter keeps a building's gateways from all returning at once.
func (b *Backoff) Wait(ctx context.Context) {
	b.pause = min(max(2*b.pause, firstPause), cmp.Or(b.Longest, longestPause))
	select {
	case <-time.After(b.pause - rand.N(b.pause/3)):
	case <-ctx.Done():
	}
}

// Reset makes the next pause the shortest.
func (b *Backoff) Reset() { b.pause = 0 }
