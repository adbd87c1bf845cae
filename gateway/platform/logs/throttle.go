package logs

import (
	"log/slog"
	"sync"
	"sync/atomic"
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
	// past is nil until the first fault, as each sensor has several throttles.
	past atomic.Pointer[faults]
}

type faults struct {
	mu             sync.Mutex
	lines, skipped int
	pause          time.Duration
	logged, seen   time.Time
}

// Warn logs the fault, with how many were left out before it, unless that
// would be too soon. It reports whether it did.
func (t *Throttle) Warn(log *slog.Logger, message string, err error) bool {
	if t.past.Load() == nil {
		t.past.CompareAndSwap(nil, &faults{})
	}
	skipped, ok := t.past.Load().allow(time.Now())
	switch {
	case ok && skipped > 0:
		log.Warn(message, "error", err, "repeats_not_logged", skipped)
	case ok:
		log.Warn(message, "error", err)
	}
	return ok
}

func (f *faults) allow(now time.Time) (skipped int, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if now.Sub(f.seen) > longestPause {
		f.lines, f.pause = 0, 0
	}
	f.seen = now
	if now.Sub(f.logged) < f.pause {
		f.skipped++
		return 0, false
	}
	f.lines++
	if f.lines >= burst {
		f.pause = min(max(2*f.pause, firstPause), longestPause)
	}
	skipped, f.skipped, f.logged = f.skipped, 0, now
	return skipped, true
}
