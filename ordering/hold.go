package ordering

import "time"

// stand makes a value the sensor's standing one.
func (m *Machine) stand(s *sensor, value Kept) {
	m.countStanding(s, &s.Counters.Surplus)
	s.Standing = &value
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

// applyHolds adds the standing values to a slot that goes out, and lets its
// own values stand from now on.
func (m *Machine) applyHolds(r *room, w *Waiting) {
	for i := range r.sensors {
		s := &r.sensors[i]
		if s.hold == 0 {
			continue
		}
		if own := find(w.Values, s.Quantity); own != nil {
			m.stand(s, Kept{Value: *own, Since: w.Since, Counted: true})
		} else if s.standsIn(w.Slot) {
			m.countStanding(s, &s.Counters.Used)
			held := s.Standing.Value
			held.Held = true
			w.Values = append(w.Values, held)
		}
	}
}
