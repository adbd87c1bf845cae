package ordering

import (
	"slices"
	"time"
)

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
// unless its own slot had no value at all, or it is too old to stand.
func (m *Machine) standLate(now Now, r *room, s *sensor, v Value) (_ Verdict, settled bool) {
	if standing := s.Standing; standing != nil && v.Stamp <= standing.Stamp {
		settled = v.Stamp == standing.Stamp
		if settled {
			s.countRepeat(standing.Value, v)
		}
		return Repeat, settled
	}
	m.stand(now, r, s, v, now.Uptime)
	rev := m.reopen(now, r, v)
	lacked := rev != nil && !slices.ContainsFunc(rev.Values[:rev.sent], func(sent Value) bool { return sent.Quantity == v.Quantity })
	return Accepted, !lacked && m.awaitUse(r, s)
}

// stand makes a value the sensor's standing one. If the one before has been in
// no record, as when a backlog comes in, it revises its own slot.
func (m *Machine) stand(now Now, r *room, s *sensor, v Value, since time.Duration) {
	if old := s.Standing; old != nil && !old.Counted && r.nearest(old.Stamp) != r.nearest(v.Stamp) {
		m.kept--
		m.revise(now, r, s, old.Value)
	} else {
		m.countStanding(s, &s.Counters.Surplus)
	}
	v.Held = false
	s.Standing = &Kept{Value: v, Since: since, Counted: true}
}

// awaitUse leaves the standing value to be counted when the next slot goes, if
// it stands that long.
func (m *Machine) awaitUse(r *room, s *sensor) bool {
	s.Standing.Counted = !s.standsIn(r.following())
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
		if s := &r.sensors[i]; s.standsIn(slot) {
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
		if s.hold == 0 {
			continue
		}
		if own := find(w.Values, s.Quantity); own != nil {
			m.stand(now, r, s, *own, w.Since)
		} else if s.standsIn(w.Slot) {
			m.countStanding(s, &s.Counters.Used)
			held := s.Standing.Value
			held.Held = true
			w.Values = append(w.Values, held)
		}
	}
	for _, v := range successors {
		if s := r.sensor(v.Quantity); s != nil {
			m.stand(now, r, s, v, w.Since)
			if !m.awaitUse(r, s) {
				s.Counters.Surplus++
			}
		}
	}
}
