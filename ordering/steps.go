package ordering

import (
	"slices"
	"time"
)

// This file is what happens when the time moves other than by passing.

// countVotes lets the sensors' stamps move the time, and returns that.
func (m *Machine) countVotes(now Now) Now {
	if step := m.consensus.count(); step != 0 {
		m.timeMoved(step)
	}
	now.Wall = m.consensus.present().add(now.Uptime)
	return now
}

// timeMoved has Next look at the rooms that a step concerns. The others' alarms
// hold as they are.
func (m *Machine) timeMoved(step time.Duration) {
	for _, r := range m.listed {
		r.unsettled = r.unsettled || step < 0
		if r.unsettled || r.parkedDeadline() != forever {
			m.enqueue(r)
		}
	}
}

// rewind brings back a room whose last slot has turned out to lie in the
// future. Left there, it would take every reading for a late one.
func (m *Machine) rewind(now Now, r *room) {
	if r.last <= now.Wall {
		return
	}
	r.last = r.floor(now.Wall)
	if !m.wasSent(r, r.last) {
		r.last = max(r.last.add(-r.interval), 0)
	}
	for i := range r.sensors {
		s := &r.sensors[i]
		s.latest, s.excused, s.Alive = never, min(s.excused, r.last), min(s.Alive, now.Wall)
		if s.Standing != nil && s.Standing.Stamp.sub(now.Wall) > r.interval {
			m.countStanding(s, &s.Counters.Future)
			s.Standing = nil
		}
	}
	m.markChanged(r)
}

// settle puts right the slots that wait ahead of the time, after that has gone
// back or the room has been configured anew.
func (m *Machine) settle(now Now, r *room) {
	if !r.unsettled {
		return
	}
	r.unsettled, r.blindTo = false, now.Wall.add(r.resumed-now.Uptime)
	if r.due == nil || r.furthest <= now.Wall {
		return
	}
	misplaced := func(w Waiting) bool {
		return w.Slot > now.Wall && len(r.sensors) > 0 &&
			slices.ContainsFunc(w.Values, func(v Value) bool { return m.isFuture(now, v) || r.slotOf(r.sensor(v.Quantity), v.Stamp) != w.Slot })
	}
	var moving []Waiting
	for _, w := range m.takeWaiting(r) {
		if misplaced(w) {
			moving = append(moving, w)
			continue
		}
		slot := m.open(now, r, w.Slot, w.Since)
		for _, v := range w.Values {
			m.buffer.add(slot, v)
			if s := r.sensor(v.Quantity); s != nil {
				s.latest = w.Slot
			}
		}
		m.buffer.trim()
	}
	m.readmit(now, r, moving)
}

// takeWaiting removes all of a room's waiting slots.
func (m *Machine) takeWaiting(r *room) (waiting []Waiting) {
	for r.due != nil {
		waiting = append(waiting, m.buffer.takeDue(r))
	}
	r.deadlines, r.furthest = nil, never
	for i := range r.sensors {
		r.sensors[i].latest = never
	}
	m.markChanged(r)
	return waiting
}

// readmit puts values where their stamps now say.
func (m *Machine) readmit(now Now, r *room, waiting []Waiting) {
	for _, w := range waiting {
		for _, v := range w.Values {
			v.Held, v.New = false, false
			if s := r.sensor(v.Quantity); s != nil {
				m.admit(now, r, s, v, min(w.Since, now.Uptime))
			} else { // It has been removed, but its reading still goes out.
				m.place(now, r, &sensor{}, v, min(w.Since, now.Uptime))
			}
		}
	}
}

// wasSent reports whether a slot went out before the time was set back.
func (m *Machine) wasSent(r *room, slot Stamp) bool {
	_, ok := m.sentBefore(r, slot)
	return ok
}

func (m *Machine) sentBefore(r *room, slot Stamp) (Transaction, bool) {
	if slot > r.highest {
		return Transaction{}, false
	}
	sent, known := m.buffer.tempStore.Sent(r.id, slot)
	return sent, known && sent.Slot == slot
}

// redo makes a revision of a slot whose time has come a second time. It reports
// false if that would add nothing to what was sent.
func (r *room) redo(tx, sent Transaction) (_ Transaction, news bool) {
	values := slices.Clone(sent.Values)
	for _, v := range tx.Values {
		switch old := find(sent.Values, v.Quantity); {
		case old == nil || r.overrules(v, *old, sent):
			values = append(slices.DeleteFunc(values, func(old Value) bool { return old.Quantity == v.Quantity }), v)
			news = news || !v.Held || sent.ByStamps && !slices.ContainsFunc(sent.Values, v.isSameReading)
			r.countUsed(v)
		case !v.Held && r.sensor(v.Quantity) != nil:
			r.sensor(v.Quantity).countRepeat(*old, v)
		}
	}
	sortValues(values)
	tx.Values, tx.Rev, tx.Redone, tx.AfterGap = values, sent.Rev+1, true, tx.AfterGap || sent.AfterGap
	return tx, news
}

// overrules reports whether a value is better dated than one that was sent for
// its slot. After a restart the gateway's own time may lag behind a right one
// that stamps had given; only within a run can they have taken theirs back.
func (r *room) overrules(v, old Value, sent Transaction) bool {
	if v.Unsynced {
		return old.Unsynced && sent.ByStamps && sent.Passed >= r.resumed
	}
	return old.Unsynced || sent.ByStamps && !v.isSameReading(old)
}

func (v Value) isSameReading(other Value) bool {
	return v.Quantity == other.Quantity && v.Stamp == other.Stamp && v.Number == other.Number
}

// Restamp moves the waiting and standing values whose stamps are unsynced to
// the times that correct gives. It leaves those for which that reports false.
func (m *Machine) Restamp(now Now, correct func(Stamp) (Stamp, bool)) {
	now = m.observe(now)
	restamp := func(v *Value) {
		if right, ok := correct(v.Stamp); ok && v.Unsynced {
			v.Stamp, v.Unsynced = right, !now.Trusted
		}
	}
	for _, r := range m.listed {
		waiting := m.takeWaiting(r)
		for _, w := range waiting {
			for i := range w.Values {
				restamp(&w.Values[i])
			}
		}
		for i := range r.sensors {
			s := &r.sensors[i]
			for i := range s.Parked {
				restamp(&s.Parked[i].Value)
			}
			if s.Newest != nil {
				restamp(s.Newest)
			}
			if s.Standing == nil || !s.Standing.Unsynced {
				continue
			}
			restamp(&s.Standing.Value)
			if r.slotOf(s, s.Standing.Stamp) > r.last { // Its slot is yet to come.
				waiting = append(waiting, Waiting{Since: now.Uptime, Values: []Value{s.Standing.Value}})
				m.countStanding(s, new(uint64))
				s.Standing = nil
			}
		}
		m.rewind(now, r)
		m.readmit(now, r, waiting)
		m.touch(r)
	}
}
