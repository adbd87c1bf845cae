package ordering

import (
	"slices"
	"time"
)

// blindAfter is how far into the time that the gateway is off a value stands.
const blindAfter = time.Hour

// Alive says that a sensor has been heard, if without this value. That keeps a
// value standing, but brings back none that has ended.
func (m *Machine) Alive(now Now, id RoomID, q Quantity, at Stamp) {
	r, s := m.lookup(id, q)
	at = min(at, m.Time(now))
	if s != nil && s.lasts(at) && at > s.Alive {
		s.Alive = at
		m.touch(r)
	}
}

// EndHold ends the value that stands for a sensor, which is no longer to be believed.
func (m *Machine) EndHold(id RoomID, q Quantity) {
	if r, s := m.lookup(id, q); s != nil && s.Standing != nil {
		m.countStanding(s, &s.Counters.Surplus)
		s.Standing = nil
		m.touch(r)
	}
}

// Hold returns how long a sensor's last value stands. It reports false while
// that is yet to be learned.
func (m *Machine) Hold(id RoomID, q Quantity) (hold time.Duration, known bool) {
	_, s := m.lookup(id, q)
	switch {
	case s == nil:
		return 0, false
	case s.Standing != nil:
		return s.holdOf(s.Standing.Value), !s.Learns || s.Cadence.Known()
	}
	return s.hold, !s.Learns || s.Cadence.Known()
}

// Awaits reports whether a room's slots wait for the sensor unless it is silent.
func (m *Machine) Awaits(id RoomID, q Quantity) bool {
	_, s := m.lookup(id, q)
	return s != nil && s.awaited
}

func (s *sensor) holdOf(v Value) time.Duration {
	if s.HoldOn > 0 && v.Number != 0 {
		return s.HoldOn
	}
	return s.hold
}

// lasts reports whether the sensor's standing value does so until then.
func (s *sensor) lasts(until Stamp) bool {
	return s.Standing != nil && until.sub(max(s.Standing.Stamp, s.Alive)) <= s.holdOf(s.Standing.Value)
}

func (r *room) stands(s *sensor, slot Stamp) bool {
	return s.lasts(slot) && (!r.isBlind(slot) || s.Standing.Stamp >= r.blindFrom)
}

func (r *room) isBlind(slot Stamp) bool { return r.blindFrom < slot && slot < r.blindTo }

// keepSuccessor keeps a value that has lost its slot to a nearer one, but is
// newer and so stands after it.
func (m *Machine) keepSuccessor(slot *slot, s *sensor, v Value) {
	v.Held = true
	i := slices.IndexFunc(slot.Values, func(other Value) bool { return other.Held && other.Quantity == v.Quantity })
	if i < 0 {
		m.buffer.add(slot, v)
		return
	}
	s.countRepeat(slot.Values[i], v)
	if v.Stamp > slot.Values[i].Stamp {
		slot.Values[i] = v
	}
}

// standLate lets a newer value take over from the next slot. That settles it,
// unless it is too old to stand, or its own slot needs it: that had no value at
// all, or a slot has gone with an older one since it was measured.
func (m *Machine) standLate(now Now, r *room, s *sensor, v Value) (_ Verdict, settled bool) {
	if standing := s.Standing; standing != nil && v.Stamp <= standing.Stamp {
		settled = v.Stamp == standing.Stamp
		if settled {
			s.countRepeat(standing.Value, v)
		}
		return Repeat, settled
	}
	m.stand(now, r, s, v, now.Uptime, true)
	if rev := m.reopen(now, r, r.slotOf(s, v.Stamp)); rev != nil {
		if own := rev.value(v.Quantity); own == nil || own.Held && v.Stamp <= r.last {
			return Accepted, false
		}
	}
	return Accepted, m.awaitUse(r, s)
}

// stand makes a value the sensor's standing one. If the one before has been in
// no record, it revises its own slot.
func (m *Machine) stand(now Now, r *room, s *sensor, v Value, since time.Duration, isNew bool) {
	if old := s.Standing; old != nil && !old.Counted && r.slotOf(s, old.Stamp) != r.slotOf(s, v.Stamp) {
		m.reviseStanding(now, r, s)
	}
	m.countStanding(s, &s.Counters.Surplus)
	v = s.standing(v)
	v.Held, v.New = false, isNew
	s.Standing = &Kept{Value: v, Since: since, Counted: true}
}

func (m *Machine) reviseStanding(now Now, r *room, s *sensor) {
	m.countStanding(s, new(uint64))
	v := s.Standing.Value
	v.New = false
	m.revise(now, r, s, v)
}

// awaitUse leaves the standing value to be counted when the next slot goes, if
// it stands that long.
func (m *Machine) awaitUse(r *room, s *sensor) bool {
	s.Standing.Counted = !r.stands(s, r.following())
	if !s.Standing.Counted {
		m.kept++
	}
	return !s.Standing.Counted
}

// countStanding counts the standing value, unless that has been done.
func (m *Machine) countStanding(s *sensor, counter *uint64) {
	if s.Standing != nil && !s.Standing.Counted {
		s.Standing.Counted = true
		m.kept--
		*counter++
	}
}

// standingSince returns the uptime from which a standing value could have
// gone into the slot, or forever if none does.
func (r *room) standingSince(slot Stamp) time.Duration {
	since := forever
	for i := range r.sensors {
		if s := &r.sensors[i]; r.stands(s, slot) {
			since = min(since, max(s.Standing.Since, r.resumed))
		}
	}
	return since
}

// applyHolds adds the standing values to the slot that has just gone, and lets
// its own values, or their successors, stand from now on.
func (m *Machine) applyHolds(now Now, r *room, w *Waiting) {
	var successors []Value
	w.Values = slices.DeleteFunc(w.Values, func(v Value) bool {
		if v.Held {
			successors = append(successors, v)
		}
		return v.Held
	})
	for i := range r.sensors {
		s := &r.sensors[i]
		if s.hold == 0 && s.Standing == nil {
			continue
		}
		if own := find(w.Values, s.Quantity); own != nil {
			if r.stands(s, w.Slot.add(-r.interval)) {
				*own = r.carry(s, s.Standing.Value, *own)
			}
			m.stand(now, r, s, *own, w.Since, false)
			if s.hold == 0 {
				s.Standing = nil
			}
		} else if r.stands(s, w.Slot) {
			m.countStanding(s, &s.Counters.Used)
			held := s.Standing.Value
			held.Held, s.Standing.New = true, false
			w.Values = append(w.Values, held)
		} else if s.Standing != nil {
			s.Standing.New = false
		}
	}
	for _, v := range successors {
		if s := r.sensor(v.Quantity); s != nil {
			m.stand(now, r, s, v, w.Since, true)
			if !m.awaitUse(r, s) {
				s.Counters.Surplus++
			}
		}
	}
}
