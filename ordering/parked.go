package ordering

import (
	"slices"
	"time"
)

// maxParked is how many readings of one sensor can be parked.
const maxParked = 500

// reviewParked places or counts the parked readings whose fate is clear.
func (m *Machine) reviewParked(now Now, r *room, s *sensor) {
	s.Parked = slices.DeleteFunc(s.Parked, func(parked Kept) bool {
		switch {
		case !m.isFuture(now, parked.Value):
			m.place(now, r, s, parked.Value, now.Uptime)
		case now.Trusted || now.Uptime >= parked.Since+r.timeout:
			s.Counters.Future++
		default:
			return false
		}
		m.kept--
		m.markChanged(r)
		return true
	})
}

// touchParked has Next review the parked readings after the time has moved.
func (m *Machine) touchParked() {
	if m.kept == 0 {
		return
	}
	for _, r := range m.listed {
		if r.parkedDeadline() != forever {
			m.enqueue(r)
		}
	}
}

func (r *room) parkedDeadline() time.Duration {
	at := forever
	for i := range r.sensors {
		if parked := r.sensors[i].Parked; len(parked) > 0 {
			at = min(at, parked[0].Since+r.timeout)
		}
	}
	return at
}
