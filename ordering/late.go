package ordering

import (
	"slices"
	"time"
)

type slotKey struct {
	room RoomID
	slot Stamp
}

// revision is a slot that has gone, reopened until Next sends it again.
type revision struct {
	Transaction
	// sent is how many of the values went out before.
	sent int
}

// value returns the quantity's, whether measured or held.
func (rev *revision) value(q Quantity) *Value {
	if i := slices.IndexFunc(rev.Values, func(v Value) bool { return v.Quantity == q }); i >= 0 {
		return &rev.Values[i]
	}
	return nil
}

type revisions struct {
	tempStore TempStore
	open      map[slotKey]*revision
	queue     queue[*revision]
}

// placeLate takes a reading whose slot has gone.
func (m *Machine) placeLate(now Now, r *room, s *sensor, v Value) Verdict {
	if s.Aggregate != Nearest {
		return m.mergeLate(now, r, s, v)
	}
	if s.hold > 0 {
		if verdict, settled := m.standLate(now, r, s, v); settled {
			return verdict
		}
	}
	return m.revise(now, r, s, v)
}

// revise puts a reading into its slot if that has no measured value for it.
func (m *Machine) revise(now Now, r *room, s *sensor, v Value) Verdict {
	rev := m.reopen(now, r, r.slotOf(s, v.Stamp))
	if rev == nil {
		s.Counters.TooLate++
		return TooLate
	}
	if rival := find(rev.Values[rev.sent:], v.Quantity); rival != nil {
		loser := contest(rival, v, rev.Slot)
		s.countRepeat(*rival, loser)
		return Repeat
	}
	// A value with a valid stamp takes the place of one with an unsynced stamp.
	if sent := find(rev.Values, v.Quantity); sent != nil && (!sent.Unsynced || v.Unsynced) {
		s.countRepeat(*sent, v)
		return Repeat
	}
	if !m.mayFillHole(now, r, s, rev.Slot) {
		s.Counters.TooLate++
		return TooLate
	}
	s.Counters.Used++
	m.revisions.add(rev, v)
	return Accepted
}

func (m *Machine) reopen(now Now, r *room, at Stamp) *revision {
	if at > r.last {
		return nil // It stood before the time went back.
	}
	rev := m.revisions.reopen(r, at, now.Uptime-m.config.ReviseFor)
	if rev != nil && rev.Late {
		rev.ByStamps = m.isByStamps(now, at)
	}
	return rev
}

// mayFillHole keeps stamps scattered over the past from filling the store.
func (m *Machine) mayFillHole(now Now, r *room, s *sensor, slot Stamp) bool {
	cost, until := r.interval/2, max(s.lateUntil, now.Uptime)
	if m.config.LateBurst == 0 {
		return true
	} else if (until-now.Uptime)/cost >= time.Duration(m.config.LateBurst) {
		return false
	}
	if slot == r.last { // Any delay makes some of an aggregate's readings late.
		cost /= 50
	}
	s.lateUntil = until + cost
	return true
}

// reopen returns what was sent for a slot, or nil if the slot went before
// the given uptime or has been forgotten.
func (rs *revisions) reopen(r *room, at Stamp, passedSince time.Duration) *revision {
	if rev := rs.open[slotKey{r.id, at}]; rev != nil {
		return rev
	}
	sent, known := rs.tempStore.Sent(r.id, at)
	if !known || sent.Passed < passedSince {
		return nil
	}
	rev := &revision{Transaction: Transaction{Room: r.id, Slot: at, Passed: sent.Passed, Late: true}}
	if sent.Slot == at {
		rev.Values, rev.sent = sent.Values, len(sent.Values)
		rev.Rev, rev.Late, rev.AfterGap, rev.ByStamps = sent.Rev+1, false, sent.AfterGap, sent.ByStamps
	}
	return rev
}

// add puts a value in the place of the quantity's former one.
func (rs *revisions) add(rev *revision, v Value) {
	if len(rev.Values) == rev.sent {
		rs.open[slotKey{rev.Room, rev.Slot}] = rev
		rs.queue.push(rev)
	}
	isFormer := func(old Value) bool { return old.Quantity == v.Quantity }
	if slices.ContainsFunc(rev.Values[:rev.sent], isFormer) {
		rev.sent--
	}
	rev.Values = append(slices.DeleteFunc(slices.Clone(rev.Values), isFormer), v)
}

func (rs *revisions) next() (Transaction, bool) {
	rev, ok := rs.queue.front()
	if !ok {
		return Transaction{}, false
	}
	rs.queue.pop()
	delete(rs.open, slotKey{rev.Room, rev.Slot})
	sortValues(rev.Values)
	return rev.Transaction, true
}
