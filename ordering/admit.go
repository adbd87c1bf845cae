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
	v := reading.Value
	v.Quantity, v.Held = s.Quantity, false
	canWitness := !now.Trusted && reading.StampedBy != "" && v.Stamp >= 0 && v.Stamp < lastStamp
	if m.observe(now); canWitness && m.witnesses.hear(now, reading.StampedBy, v.Stamp) {
		m.touchParked()
	}
	now.Wall = m.witnesses.time(now)
	m.rewind(now, r)
	m.reviewParked(now, r, s)

	tooOld := v.Stamp < 0 || m.config.MaxAge > 0 && now.Wall.sub(v.Stamp) > m.config.MaxAge
	switch {
	case math.IsNaN(v.Number) || math.IsInf(v.Number, 0) || tooOld:
		s.Counters.Invalid++
		return Invalid
	case !m.isFuture(now, v):
		return m.place(now, r, s, v, now.Uptime)
	case canWitness && len(s.Parked) < maxParked:
		s.Parked = append(s.Parked, Kept{Value: v, Since: now.Uptime})
		m.kept++
		return Parked
	}
	s.Counters.Future++
	return Future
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

// place puts a sound reading into its slot.
func (m *Machine) place(now Now, r *room, s *sensor, v Value, arrived time.Duration) Verdict {
	s.Missed = 0
	at := r.nearest(v.Stamp)
	if at <= r.last || m.wasSent(r, at) {
		return m.placeLate(now, r, s, v)
	}
	s.latest = max(s.latest, at)
	since := arrived
	if !m.isAstray(now, r, at) {
		since = max(since, now.Uptime+at.sub(now.Wall))
	}
	slot := m.buffer.open(r, at, since)
	defer m.buffer.trim()
	kept := find(slot.Values, v.Quantity)
	if kept == nil {
		m.buffer.add(slot, v)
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
