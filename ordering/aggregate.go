package ordering

import "slices"

// Aggregate is how a sensor's readings make a slot's value. All but Nearest
// take those since the slot before, up to the slot's own time.
type Aggregate uint8

// The aggregates.
const (
	Nearest Aggregate = iota
	Mean
	Min
	Max
	Sum
	Latest
	// State is like Max, and includes the value that stood at the slot before.
	State
)

const (
	// maxFoldStamps is how many readings of a mean or sum are known if they come again.
	maxFoldStamps = 32
	// maxSpread is how many slots a late value corrects after its own.
	maxSpread = 10_000
)

// Fold is what a value keeps of its readings, so that a late one can join them.
// It is shared, and never changes.
type Fold struct {
	Count int
	// Last is the latest reading's number, and Own the aggregate without a
	// state from before.
	Last, Own float64
	// Earlier are the latest stamps before the value's own, rising.
	Earlier []Stamp
}

func (v Value) fold() Fold {
	if v.Fold != nil {
		return *v.Fold
	}
	return Fold{Count: 1, Last: v.Number, Own: v.Number}
}

// slotOf returns the slot that a stamp belongs to. Of two as near, that is the later.
func (r *room) slotOf(s *sensor, stamp Stamp) Stamp {
	if s == nil || s.Aggregate == Nearest {
		return r.floor(stamp.add(r.interval / 2))
	}
	return r.floor(stamp.add(r.interval - 1))
}

// merge returns a slot's value with one more reading. It counts that, and
// reports false if it is a repeat.
func (s *sensor) merge(kept, v Value) (Value, bool) {
	a, b := kept.fold(), v.fold()
	switch {
	case v.Stamp == kept.Stamp && b.Last == a.Last, slices.Contains(a.Earlier, v.Stamp):
		s.Counters.Duplicate++
		return kept, false
	case len(a.Earlier) == maxFoldStamps && v.Stamp < a.Earlier[0]:
		s.Counters.Surplus++
		return kept, false
	}
	merged, f, earlier := kept, a, v.Stamp
	if v.Stamp >= kept.Stamp {
		merged, f.Last, earlier = v, b.Last, kept.Stamp
	}
	f.Count += b.Count
	switch s.Aggregate {
	case Mean:
		f.Own += (b.Own - a.Own) * float64(b.Count) / float64(f.Count)
	case Sum:
		f.Own += b.Own
	case Min:
		f.Own = min(a.Own, b.Own)
	case Latest:
		f.Own = f.Last
	default:
		f.Own = max(a.Own, b.Own)
	}
	if !isFinite(f.Own) {
		s.Counters.Invalid++
		return kept, false
	}
	if (s.Aggregate == Mean || s.Aggregate == Sum) && !s.Polled { // A repeat does no harm to the others.
		f.Earlier = append(slices.Clone(a.Earlier), earlier)
		slices.Sort(f.Earlier)
		f.Earlier = f.Earlier[max(len(f.Earlier)-maxFoldStamps, 0):]
	}
	merged.Number, merged.Fold = f.Own, &f
	if s.Aggregate == State {
		merged.Number = max(kept.Number, v.Number)
	}
	s.Counters.Used++
	return merged, true
}

// carry returns a slot's own value, given the one that stood before it.
func (r *room) carry(s *sensor, before, own Value) Value {
	if s.Aggregate != State {
		return own
	}
	f, slot := own.fold(), r.slotOf(s, own.Stamp)
	// Samples on the slots, as in an export, each speak for their own.
	sampled := f.Count == 1 && own.Stamp == slot && before.Stamp == slot.add(-r.interval)
	own.Number = f.Own
	if before.Number > f.Own && !sampled {
		own.Number, own.Fold = before.Number, &f
	}
	return own
}

// standing returns what stands after a slot's value. Nothing more has been
// added to a sum while nothing comes.
func (s *sensor) standing(v Value) Value {
	v.Number, v.Fold = v.fold().Last, nil
	if s.Aggregate == Sum {
		v.Number = 0
	}
	return v
}

// mergeLate takes a reading of an aggregate whose slot has gone.
func (m *Machine) mergeLate(now Now, r *room, s *sensor, v Value) Verdict {
	slot, newest := r.slotOf(s, v.Stamp), s.hold > 0 && (s.Standing == nil || v.Stamp >= s.Standing.Stamp)
	if newest && (s.Standing == nil || v.Stamp > s.Standing.Stamp || s.standing(v).Number != s.Standing.Number) {
		// The slots after its own are put right only when the next one is due, as
		// each reading of a backlog would otherwise revise them all.
		m.spreadStanding(now, r, s, slot)
		m.stand(now, r, s, v, now.Uptime, true)
	}
	rev := m.reopen(now, r, slot)
	if rev == nil || !m.mayFillHole(now, r, s, slot) {
		s.Counters.TooLate++
		return TooLate
	}
	merged, old := v, rev.value(v.Quantity)
	switch {
	case old == nil || old.Unsynced && !v.Unsynced:
		s.Counters.Used++
	case old.Held:
		merged = r.carry(s, *old, v)
		s.Counters.Used++
	default:
		var news bool
		if merged, news = s.merge(*old, v); !news {
			return Repeat
		}
	}
	m.revisions.add(rev, merged)
	if !newest && merged.Stamp == v.Stamp {
		m.spread(now, r, s, s.standing(v), r.last)
	}
	return Accepted
}

func (m *Machine) spreadStanding(now Now, r *room, s *sensor, through Stamp) {
	if s.Standing != nil && s.Standing.New && s.Aggregate != Nearest {
		m.spread(now, r, s, s.Standing.Value, through)
	}
}

// spread lets a late value stand in the slots that have gone without it, up to
// the sensor's next reading.
func (m *Machine) spread(now Now, r *room, s *sensor, v Value, through Stamp) {
	v.Held, v.New = true, false
	from := r.slotOf(s, v.Stamp)
	if through.sub(from)/r.interval > maxSpread {
		from = through.add(-maxSpread * r.interval)
	}
	for slot := from.add(r.interval); slot <= through && slot.sub(v.Stamp) <= s.holdOf(v); slot = slot.add(r.interval) {
		rev := m.reopen(now, r, slot)
		if rev == nil {
			continue
		}
		switch old := rev.value(v.Quantity); {
		case old != nil && !old.Held:
			if carried := r.carry(s, v, *old); carried.Number != old.Number {
				m.revisions.add(rev, carried)
			}
			return
		case old != nil && old.Stamp > v.Stamp:
			return
		case old == nil || old.Stamp < v.Stamp || old.Number != v.Number:
			if !m.mayFillHole(now, r, s, slot) {
				return
			}
			m.revisions.add(rev, v)
		}
	}
}
