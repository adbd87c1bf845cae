package ordering

import "math"

// Verdict is what Add made of a reading's stamp and number.
type Verdict int

// The verdicts. All but Accepted are worth telling the operator.
const (
	// Accepted will be used, or is a repeat.
	Accepted Verdict = iota
	// TooLate is for a slot that can no longer be revised.
	TooLate
	// Future is over MaxAhead from now. While the clock is not trusted, the
	// sensor's latest such reading is still used if the time catches up with
	// it within the timeout.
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
	if canWitness && m.witnesses.hear(now, reading.StampedBy, v.Stamp) {
		m.touchParked()
	}
	now = m.observe(now)
	m.reviewParked(now, r, s)

	tooOld := v.Stamp < 0 || m.config.MaxAge > 0 && now.Wall.sub(v.Stamp) > m.config.MaxAge
	switch {
	case math.IsNaN(v.Number) || math.IsInf(v.Number, 0) || tooOld:
		s.Counters.Invalid++
		return Invalid
	case !m.isFuture(now, v):
		return m.place(now, r, s, v)
	case canWitness:
		m.park(now, s, v)
	default:
		s.Counters.Future++
	}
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
func (m *Machine) place(now Now, r *room, s *sensor, v Value) Verdict {
	s.Missed = 0
	at := r.nearest(v.Stamp)
	if at <= r.last {
		return m.placeLate(now, r, s, v)
	}
	s.latest = max(s.latest, at)
	slot := m.buffer.open(r, at, now.Uptime+max(at.sub(now.Wall), 0))
	if kept := find(slot.Values, v.Quantity); kept == nil {
		m.buffer.add(slot, v)
	} else if s.contest(kept, v, at) {
		m.buffer.markUnsaved(slot)
	}
	m.buffer.trim()
	return Accepted
}

func (m *Machine) park(now Now, s *sensor, v Value) {
	if s.Parked != nil {
		s.Counters.Future++
	} else {
		m.kept++
	}
	s.Parked = &Kept{Value: v, Since: now.Uptime}
}

// reviewParked places or counts a parked reading, once that can be decided.
func (m *Machine) reviewParked(now Now, r *room, s *sensor) {
	parked := s.Parked
	if parked == nil {
		return
	}
	future := m.isFuture(now, parked.Value)
	if future && !now.Trusted && now.Uptime < parked.Since+r.timeout {
		return
	}
	s.Parked = nil
	m.kept--
	m.markChanged(r)
	if future {
		s.Counters.Future++
	} else {
		m.place(now, r, s, parked.Value)
	}
}

// touchParked has Next review the parked readings after the time has moved.
func (m *Machine) touchParked() {
	if m.kept == 0 {
		return
	}
	for _, r := range m.listed {
		for i := range r.sensors {
			if r.sensors[i].Parked != nil {
				m.enqueue(r)
			}
		}
	}
}
