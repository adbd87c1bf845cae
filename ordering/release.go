package ordering

import (
	"cmp"
	"slices"
	"time"
)

// Next returns the next transaction to go out now. The temp store's Sent must know
// it before the machine is called again.
func (m *Machine) Next(now Now) (Transaction, bool) {
	now = m.observe(now)
	for {
		if tx, ok := m.revisions.next(); ok {
			m.markChanged(m.rooms[tx.Room])
			return tx, true
		}
		r := m.nextRoom(now)
		if r == nil {
			return Transaction{}, false
		}
		now = m.hurry(now, r)
		// A clock that lags after a restart may catch up before the room's next reading.
		m.settle(now, r)
		if now.Trusted || r.last.sub(now.Wall) > MaxLead {
			m.rewind(now, r)
		}
		for i := range r.sensors {
			m.reviewParked(now, r, &r.sensors[i])
		}
		plan := m.plan(now, r)
		for i := 0; plan.ready && i < len(r.sensors); i++ {
			m.spreadStanding(now, r, &r.sensors[i], r.last)
		}
		if _, revised := m.revisions.queue.front(); revised {
			continue
		}
		if plan.ready {
			if tx, news := m.release(now, r, plan); news {
				return tx, true
			}
			continue
		}
		m.uptimeAlarms.set(&r.uptimeAlarm, min(plan.uptimeAlarm, r.parkedDeadline()))
		m.wallAlarms.set(&r.wallAlarm, plan.wallAlarm)
		r.queued = false
		m.ready.pop()
	}
}

// nextRoom returns the room at the front of the ready queue, after filling
// that from the alarms if need be.
func (m *Machine) nextRoom(now Now) *room {
	if r, ok := m.ready.front(); ok {
		return r
	}
	r := m.uptimeAlarms.due(now.Uptime)
	if r == nil {
		r = m.wallAlarms.due(time.Duration(now.Wall))
	}
	if r != nil {
		m.enqueue(r)
	}
	return r
}

// plan is a room's next slot with a value, and whether or when it can go.
type plan struct {
	slot  Stamp
	ready bool
	// standingSince is the uptime from which a standing value has waited.
	standingSince          time.Duration
	uptimeAlarm, wallAlarm time.Duration
}

func (m *Machine) plan(now Now, r *room) plan {
	p := plan{slot: lastStamp, standingSince: forever, uptimeAlarm: forever, wallAlarm: forever}
	var values []Value
	if r.due != nil {
		p.slot, values, p.uptimeAlarm = r.due.Slot, r.due.Values, r.due.deadline()
		if len(r.deadlines) > 0 {
			p.uptimeAlarm = min(p.uptimeAlarm, r.deadlines[0].at)
		}
	}
	// A standing value waits like a reading that arrives on every slot.
	following := r.following()
	if r.isBlind(following) && r.standingSince(following) == forever {
		following = r.floor(r.blindTo.add(r.interval - 1))
	}
	following = min(p.slot, following)
	if since := r.standingSince(following); since != forever {
		if following < p.slot {
			p.slot, values = following, nil
		}
		p.standingSince = max(since, now.Uptime+p.slot.sub(now.Wall))
		if overdue := p.slot.add(r.timeout); now.Wall < overdue {
			p.wallAlarm = time.Duration(overdue)
		} else {
			p.uptimeAlarm = min(p.uptimeAlarm, since+r.timeout)
		}
	}
	// For a slot of the time before the start, a newer value may be on its way.
	catchingUp := values == nil && now.Uptime+p.slot.sub(now.Wall) < r.resumed &&
		slices.ContainsFunc(r.sensors, func(s sensor) bool { return !s.caughtUp && s.excused < p.slot })
	complete := p.slot != lastStamp && !catchingUp && m.isComplete(r, p.slot, values)
	p.ready = complete || now.Uptime >= p.uptimeAlarm || m.isCrowding(r)
	if p.ready && now.Wall < p.slot { // Nothing sends a slot before its time.
		p.ready, p.uptimeAlarm, p.wallAlarm = false, forever, time.Duration(p.slot)
	}
	return p
}

// isCrowding reports whether too much waits, and the room is to blame.
func (m *Machine) isCrowding(r *room) bool {
	most := m.config.MaxWaiting
	return most > 0 && m.buffer.inMemory+m.buffer.onDisk > most && r.due != nil &&
		(r.evicted+len(r.buffered))*max(len(r.sensors), 1) > most/len(m.listed)
}

// isComplete reports whether no sensor is awaited for the slot, nor for any
// empty one before it.
func (m *Machine) isComplete(r *room, slot Stamp, values []Value) bool {
	hasGap := r.last != never && slot > r.following()
	for i := range r.sensors {
		s := &r.sensors[i]
		if s.Missed >= m.config.SilentAfter || !r.awaits(s, slot) {
			continue
		}
		if s.isBeingPolled() || r.hasMoreFor(s, slot) || find(values, s.Quantity) == nil || hasGap && s.excused < slot.add(-r.interval) && !r.hasSkipped(s) {
			return false
		}
	}
	return true
}

func (r *room) awaits(s *sensor, slot Stamp) bool {
	return s.excused < slot && (s.isBeingPolled() || s.awaited && !r.stands(s, slot))
}

// isBeingPolled reports whether a slot that has a reading from it still lacks the last.
func (s *sensor) isBeingPolled() bool { return s.Polled && s.Aggregate != Nearest }

// release passes the planned slot and the empty ones before it. It reports
// false if the slot has been sent before, and has nothing new.
func (m *Machine) release(now Now, r *room, p plan) (Transaction, bool) {
	sent, again := m.sentBefore(r, p.slot)
	w := Waiting{Slot: p.slot, Since: forever}
	if r.due != nil && r.due.Slot == p.slot {
		w = m.buffer.takeDue(r)
	}
	m.countMissed(r, p.slot)
	afterGap := r.last == never || p.slot.sub(r.last) != r.interval
	r.last, r.highest = p.slot, max(r.highest, p.slot)
	r.deadlines.pass(p.slot)
	m.applyHolds(now, r, &w)
	m.markChanged(r)
	sortValues(w.Values)
	tx := Transaction{
		Room: r.id, Slot: p.slot, Values: w.Values, Passed: now.Uptime, AfterGap: afterGap,
		Wait: max(now.Uptime-min(w.Since, p.standingSince), 0), ByStamps: m.isByStamps(now, p.slot),
	}
	if again {
		return r.redo(tx, sent)
	}
	for _, v := range tx.Values {
		r.countUsed(v)
	}
	return tx, true
}

// isByStamps reports whether only sensors' stamps say that a slot's time has come.
func (m *Machine) isByStamps(now Now, slot Stamp) bool {
	return slot > m.consensus.own().add(now.Uptime)
}

// countMissed charges the slots that go to the sensors that were awaited in
// vain. One with a reading further on has plainly not fallen silent.
func (m *Machine) countMissed(r *room, slot Stamp) {
	for i := range r.sensors {
		s := &r.sensors[i]
		if s.latest >= slot || !r.awaits(s, slot) {
			continue
		}
		passed := time.Duration(1)
		if r.last != never {
			passed = max(slot.sub(r.floor(max(r.last, s.excused)))/r.interval, 1)
		}
		s.Missed = int(min(time.Duration(s.Missed)+passed, time.Duration(m.config.SilentAfter)))
	}
}

func sortValues(values []Value) {
	slices.SortFunc(values, func(a, b Value) int { return cmp.Compare(a.Quantity, b.Quantity) })
}
