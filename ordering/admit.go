package ordering

import (
	"math"
	"time"
)

// Verdict is what Add made of a reading's stamp and number.
type Verdict int

// The verdicts. The last four are worth telling the operator.
const (
	// Accepted is the sensor's first reading for its slot.
	Accepted Verdict = iota
	// Repeat is a further one, which may have taken the first one's place.
	Repeat
	// TooLate is for a slot that can no longer be revised.
	TooLate
	// Parked is over MaxAhead from a clock that is not trusted. It is used if
	// the time catches up with it within the timeout, and else counts as Future.
	Parked
	// Future is over MaxAhead from now.
	Future
	// Invalid is not finite, too old, or for no known sensor.
	Invalid
)

// Add takes one reading. It releases nothing: that is for Next, so that the
// readings of one instant enter together.
func (m *Machine) Add(now Now, reading Reading) Verdict {
	r, s := m.lookup(reading.Room, reading.Quantity)
	if s == nil {
		return Invalid
	}
	m.touch(r)
	reading.Quantity, reading.Held, reading.New = s.Quantity, false, false
	now = m.hurry(m.listen(m.observe(now), s, reading), r)
	m.settle(now, r)
	m.reviewParked(now, r, s)

	// Age goes by the gateway's own time, as the stamps' may be wrong.
	age := m.consensus.own().add(now.Uptime).sub(reading.Stamp)
	switch tooOld := reading.Stamp < 0 || m.config.MaxAge > 0 && age > m.config.MaxAge; {
	case !isFinite(reading.Number) || tooOld:
		s.Counters.Invalid++
		return Invalid
	case reading.Unstamped:
		return m.addUnstamped(now, r, s, reading)
	}
	m.dropNewest(s)
	return m.admit(now, r, s, reading.Value, now.Uptime)
}

func isFinite(number float64) bool { return !math.IsNaN(number) && !math.IsInf(number, 0) }

// listen gives a reading's stamp its say in the time, and returns that.
func (m *Machine) listen(now Now, s *sensor, reading Reading) Now {
	first := m.markHeard(s)
	if now.Trusted {
		return now
	}
	if voted := reading.StampedBy != "" && m.consensus.addVote(now.Uptime, reading); voted || first {
		return m.countVotes(now)
	}
	return now
}

func (m *Machine) markHeard(s *sensor) (first bool) {
	first = !s.heard
	if first {
		s.heard = true
		m.consensus.unheard--
	}
	return first
}

// admit takes a valid reading, which may yet be from the future.
func (m *Machine) admit(now Now, r *room, s *sensor, v Value, arrived time.Duration) Verdict {
	if m.isFuture(now, v) {
		return m.park(now, s, v)
	}
	return m.place(now, r, s, v, arrived)
}

// Reject counts a reading that the caller found invalid.
func (m *Machine) Reject(id RoomID, q Quantity) {
	if r, s := m.lookup(id, q); s != nil {
		s.Counters.Invalid++
		m.markChanged(r)
	}
}

// Excuse says that a polled sensor can deliver no more slots up to through.
func (m *Machine) Excuse(id RoomID, q Quantity, through Stamp) {
	if r, s := m.lookup(id, q); s != nil {
		s.excused = through
		m.markHeard(s)
		m.enqueue(r)
	}
}

func (m *Machine) lookup(id RoomID, q Quantity) (*room, *sensor) {
	r := m.rooms[id]
	if r == nil {
		return nil, nil
	}
	return r, r.sensor(q)
}

func (m *Machine) isFuture(now Now, v Value) bool {
	return v.Stamp >= lastStamp || v.Stamp.sub(now.Wall) > m.config.MaxAhead
}

// place puts a valid reading into its slot.
func (m *Machine) place(now Now, r *room, s *sensor, v Value, arrived time.Duration) Verdict {
	s.Missed = 0
	m.rewind(now, r)
	if s.Learns {
		m.learn(now, r, s, v.Stamp)
	}
	at := r.slotOf(s, v.Stamp)
	if at <= r.last {
		return m.placeLate(now, r, s, v)
	}
	s.latest = max(s.latest, at)
	slot := m.open(now, r, at, arrived)
	defer m.buffer.trim()
	kept := find(slot.Values, v.Quantity)
	if kept == nil {
		m.buffer.add(slot, v)
		return Accepted
	}
	if s.Aggregate != Nearest {
		var news bool
		if *kept, news = s.merge(*kept, v); !news {
			return Repeat
		}
		m.buffer.markUnsaved(slot)
		return Accepted
	}
	if v.Stamp != kept.Stamp {
		m.buffer.markUnsaved(slot)
	}
	if loser := contest(kept, v, at); s.hold > 0 && loser.Stamp > kept.Stamp {
		m.keepSuccessor(slot, s, loser)
	} else {
		s.countRepeat(*kept, loser)
	}
	return Repeat
}

// open returns a waiting slot. A new one's timeout counts from its time, if
// that is yet to come.
func (m *Machine) open(now Now, r *room, at Stamp, arrived time.Duration) *slot {
	r.furthest = max(r.furthest, at)
	return m.buffer.open(r, at, max(arrived, now.Uptime+at.sub(now.Wall)))
}
