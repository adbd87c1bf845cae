package logs

import (
	"log/slog"
	"sync"
	"time"
)

// A fault is logged burst times at once, then at pauses that double from the
// first to the longest. After the longest pause without it, it is news again.
const (
	burst        = 3
	firstPause   = time.Minute
	longestPause = time.Hour
)

// Throttle limits the lines about one kind of fault. The zero value is ready,
// and safe for concurrent use.
type Throttle struct {
	mu             sync.Mutex
	lines, skipped int
	pause          time.Duration
	logged, seen   time.Time
}

// Warn logs the fault, with how many were left out before it, unless that
// would be too soon. It reports whether it did.
func (t *Throttle) Warn(log *slog.Logger, message string, err error) bool {
	skipped, ok := t.allow(time.Now())
	switch {
	case ok && skipped > 0:
		log.Warn(message, "error", err, "repeats_not_logged", skipped)
	case ok:
		log.Warn(message, "error", err)
	}
	return ok
}

func (t *Throttle) allow(now time.Time) (skipped int, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.Sub(t.seen) > longestPause {
		t.lines, t.pause = 0, 0
	}
	t.seen = now
	if now.Sub(t.logged) < t.pause {
		t.skipped++
		return 0, false
	}
	if t.lines++; t.lines >= burst {
		t.pause = min(max(2*t.pause, firstPause), longestPause)
	}
	skipped, t.skipped, t.logged = t.skipped, 0, now
	return skipped, true
}
