package ordering

// This file is for readings that have no stamp of their own, and waited on
// their way for nobody knows how long. Only a sensor's newest says anything of
// the present, and which that is shows only once the backlog has ended.

// CaughtUp says that nothing more waits on its way from a sensor.
func (m *Machine) CaughtUp(now Now, id RoomID, q Quantity) {
	r, s := m.lookup(id, q)
	if s == nil {
		return
	}
	s.caughtUp = true
	m.enqueue(r)
	if s.Newest == nil {
		return
	}
	v := *s.Newest
	s.Newest, s.LastUnstamped = nil, &v.Number
	m.kept--
	m.markChanged(r)
	m.admit(m.observe(now), r, s, v, now.Uptime)
}

// addUnstamped takes a reading that is dated by its arrival.
func (m *Machine) addUnstamped(now Now, r *room, s *sensor, reading Reading) Verdict {
	if reading.Retained {
		last := s.LastUnstamped
		if s.Newest != nil {
			last = &s.Newest.Number
		}
		if last != nil && *last == reading.Number {
			s.Counters.Duplicate++
			return Repeat
		}
		reading.Waited, reading.Resent = false, false
	}
	repeated := reading.Resent && s.LastUnstamped != nil && *s.LastUnstamped == reading.Number
	if reading.Resent && !reading.Waited { // It is out of its turn, so not even the newest.
		if repeated {
			s.Counters.Duplicate++
		} else {
			s.Counters.Undated++
		}
		return Repeat
	}
	superseded := m.dropNewest(s)
	switch {
	case repeated:
		s.Counters.Duplicate++
		return Repeat
	case !reading.Waited:
		s.LastUnstamped = new(reading.Number)
		return m.admit(now, r, s, reading.Value, now.Uptime)
	}
	s.Newest = new(reading.Value)
	m.kept++
	if superseded {
		return Repeat
	}
	return Accepted
}

// dropNewest counts a reading that has turned out not to be the newest.
func (m *Machine) dropNewest(s *sensor) bool {
	if s.Newest == nil {
		return false
	}
	s.Newest = nil
	s.Counters.Undated++
	m.kept--
	return true
}
