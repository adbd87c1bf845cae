package ordering

import (
	"slices"
	"time"
)

const (
	// maxParked is how many readings of one sensor can be parked.
	maxParked = 500
	// A clock that shows a time after everSet has been set once, and is not
	// behind by maxBehind.
	everSet   = Stamp(50 * year)
	maxBehind = 20 * year
	year      = 365 * 24 * time.Hour
)

// mayHaveCome reports whether a clock can be so far behind a stamp.
func mayHaveCome(stamp, clock Stamp) bool {
	return stamp < lastStamp && (clock < everSet || stamp.sub(clock) < maxBehind)
}

// park keeps a reading from the future, if that may turn out to be the present.
func (m *Machine) park(now Now, s *sensor, v Value) Verdict {
	if now.Trusted || len(s.Parked) >= maxParked || !mayHaveCome(v.Stamp, now.Wall) {
		s.Counters.Future++
		return Future
	}
	s.Parked = append(s.Parked, Kept{Value: v, Since: now.Uptime})
	m.kept++
	return Parked
}

// hurry stops waiting for the sensors that have not had their say, if a parked
// reading would otherwise be lost. It returns the time as it then is.
func (m *Machine) hurry(now Now, r *room) Now {
	if now.Trusted || m.consensus.impatient {
		return now
	}
	isFull := func(s sensor) bool { return len(s.Parked) >= maxParked }
	if now.Uptime < r.parkedDeadline() && !slices.ContainsFunc(r.sensors, isFull) {
		return now
	}
	m.consensus.impatient = true
	return m.countVotes(now)
}

// reviewParked places or counts the parked readings whose fate is clear.
func (m *Machine) reviewParked(now Now, r *room, s *sensor) {
	s.Parked = slices.DeleteFunc(s.Parked, func(parked Kept) bool {
		switch {
		case !m.isFuture(now, parked.Value):
			m.place(now, r, s, parked.Value, now.Uptime)
		case now.Trusted || now.Uptime >= r.parkedUntil(parked):
			s.Counters.Future++
		default:
			return false
		}
		m.kept--
		m.markChanged(r)
		return true
	})
}

// parkedUntil starts over at a restart, as the votes do.
func (r *room) parkedUntil(parked Kept) time.Duration {
	return max(parked.Since, r.resumed) + r.timeout
}

func (r *room) parkedDeadline() time.Duration {
	at := forever
	for i := range r.sensors {
		if parked := r.sensors[i].Parked; len(parked) > 0 {
			at = min(at, r.parkedUntil(parked[0]))
		}
	}
	return at
}
