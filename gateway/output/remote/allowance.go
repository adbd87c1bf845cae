package remote

import "time"

// allowance lets a burst of events through, and then one every so often.
type allowance struct {
	burst int
	every time.Duration
	// restored is when the whole burst is there again.
	restored time.Time
}

func (a *allowance) take(now time.Time) bool {
	if a.restored.Before(now) {
		a.restored = now
	}
	if a.restored.Sub(now) > time.Duration(a.burst-1)*a.every {
		return false
	}
	a.restored = a.restored.Add(a.every)
	return true
}
