package ordering

// This file is what happens when the gateway's clock is set.

// isAstray reports whether a slot is further ahead than any reading can be.
func (m *Machine) isAstray(now Now, r *room, slot Stamp) bool {
	return slot.sub(now.Wall)-r.interval > m.config.MaxAhead
}

// rewind brings back a room whose last slot has turned out to lie in the
// future. Left there, it would take every reading for a late one.
func (m *Machine) rewind(now Now, r *room) {
	if !m.isAstray(now, r, r.last) {
		return
	}
	r.last = max(r.floor(now.Wall).add(-r.interval), 0)
	for i := range r.sensors {
		s := &r.sensors[i]
		s.latest, s.excused = never, min(s.excused, r.last)
		if s.Standing != nil && s.Standing.Stamp > now.Wall {
			m.countStanding(s, &s.Counters.Future)
			s.Standing = nil
		}
	}
	m.markChanged(r)
}

// wasSent reports whether a slot ahead went out before the clock was set back.
// It must not go out as a first version again.
func (m *Machine) wasSent(r *room, slot Stamp) bool {
	if slot > r.highest {
		return false
	}
	sent, known := m.buffer.shelf.Sent(r.id, slot)
	return known && sent.Slot == slot
}

// Restamp moves the waiting and standing values whose stamps are unsynced to
// the times that correct gives. It leaves those for which that reports false.
func (m *Machine) Restamp(now Now, correct func(Stamp) (Stamp, bool)) {
	now = m.observe(now)
	restamp := func(v *Value) {
		if right, ok := correct(v.Stamp); ok && v.Unsynced {
			v.Stamp, v.Unsynced = right, false
		}
	}
	for _, r := range m.listed {
		var waiting []Waiting
		for r.due != nil {
			waiting = append(waiting, m.buffer.takeDue(r))
		}
		r.deadlines = nil
		for i := range r.sensors {
			s := &r.sensors[i]
			if s.latest = never; s.Standing == nil {
				continue
			}
			if restamp(&s.Standing.Value); r.nearest(s.Standing.Stamp) > r.last { // Its slot is yet to come.
				waiting = append(waiting, Waiting{Since: now.Uptime, Values: []Value{s.Standing.Value}})
				m.countStanding(s, new(uint64))
				s.Standing = nil
			}
		}
		m.rewind(now, r)
		for _, w := range waiting {
			for _, v := range w.Values {
				restamp(&v)
				v.Held = false
				s := r.sensor(v.Quantity)
				if s == nil {
					s = &sensor{} // It has been removed, but its reading still goes out.
				}
				m.place(now, r, s, v, min(w.Since, now.Uptime))
			}
		}
		m.touch(r)
	}
}
