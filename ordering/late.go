package ordering

import "time"

type slotKey struct {
	room RoomID
	slot Stamp
}

// revision is a slot that has gone, reopened until Next sends it again.
type revision struct {
	Transaction
	room *room
	// sent is how many of the values went out before.
	sent int
}

type revisions struct {
	shelf Shelf
	open  map[slotKey]*revision
	queue queue[*revision]
}

// placeLate takes a reading whose slot has gone.
func (m *Machine) placeLate(now Now, r *room, s *sensor, v Value) Verdict {
	standing := s.Standing
	if s.hold > 0 && standing != nil && standing.Stamp == v.Stamp {
		s.countRepeat(standing.Value, v)
		return Accepted
	}
	at := r.nearest(v.Stamp)
	rev := m.revisions.reopen(r, at, now.Uptime-m.config.ReviseFor)
	fillsHole := rev != nil && find(rev.Values[:rev.sent], v.Quantity) == nil

	if s.hold > 0 && (standing == nil || v.Stamp > standing.Stamp) {
		m.stand(s, Kept{Value: v, Since: now.Uptime, Counted: true})
		if !fillsHole && s.standsIn(r.following()) {
			s.Standing.Counted = false // It is used when the next slot goes.
			m.kept++
			return Accepted
		}
	}
	if rev == nil {
		s.Counters.TooLate++
		return TooLate
	}
	switch kept := find(rev.Values, v.Quantity); {
	case kept == nil:
		m.revisions.add(rev, v)
	case fillsHole:
		s.contest(kept, v, at)
	default:
		s.countRepeat(*kept, v)
	}
	return Accepted
}

// reopen returns what was sent for a slot, or nil if the slot went before
// the given uptime or has been forgotten.
func (rs *revisions) reopen(r *room, at Stamp, passedSince time.Duration) *revision {
	if rev := rs.open[slotKey{r.id, at}]; rev != nil {
		return rev
	}
	sent, known := rs.shelf.Sent(r.id, at)
	if !known || sent.Passed < passedSince {
		return nil
	}
	rev := &revision{room: r, Transaction: Transaction{Room: r.id, Slot: at, Passed: sent.Passed, Late: true}}
	if sent.Slot == at {
		rev.sent = len(sent.Values)
		rev.Values = sent.Values[:rev.sent:rev.sent] // Appending must not touch the shelf's copy.
		rev.Rev, rev.Late, rev.AfterGap = sent.Rev+1, false, sent.AfterGap
	}
	return rev
}

func (rs *revisions) add(rev *revision, v Value) {
	if len(rev.Values) == rev.sent {
		rs.open[slotKey{rev.Room, rev.Slot}] = rev
		rs.queue.push(rev)
	}
	rev.Values = append(rev.Values, v)
}

func (rs *revisions) next() (Transaction, bool) {
	rev, ok := rs.queue.front()
	if !ok {
		return Transaction{}, false
	}
	rs.queue.pop()
	delete(rs.open, slotKey{rev.Room, rev.Slot})
	for _, v := range rev.Values[rev.sent:] {
		rev.room.countUsed(v)
	}
	sortValues(rev.Values)
	return rev.Transaction, true
}
