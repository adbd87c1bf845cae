package ordering

import "time"

// alarm is a time, on one of the two clocks, at which a room may release.
type alarm struct {
	room     *room
	at       time.Duration
	position int
}

// alarms holds one clock's alarms, the earliest on top.
type alarms struct{ heap[*alarm] }

func newAlarms() alarms {
	return alarms{heap[*alarm]{
		position: func(a *alarm) *int { return &a.position },
		less: func(a, b *alarm) bool {
			return a.at < b.at || a.at == b.at && a.room.index < b.room.index
		},
	}}
}

// set moves an alarm; forever turns it off.
func (as *alarms) set(a *alarm, at time.Duration) {
	switch {
	case at == forever:
		as.remove(a)
	case at != a.at || a.position == 0:
		a.at = at
		as.put(a)
	}
}

// until returns the time to the earliest alarm, or forever.
func (as *alarms) until(now time.Duration) time.Duration {
	if a, ok := as.top(); ok {
		return max(a.at-now, 0)
	}
	return forever
}

// due returns a room whose alarm has been reached.
func (as *alarms) due(now time.Duration) *room {
	if a, ok := as.top(); ok && a.at <= now {
		return a.room
	}
	return nil
}
