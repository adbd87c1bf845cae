package ordering

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

// naiveRoom is the rules written down the slow way, for one room: it is asked
// every second, keeps everything, and scans for what it needs. Its wall clock
// is origin plus the uptime.
type naiveRoom struct {
	Room
	config   Config
	counters Counters
	out      []released

	waiting  []naiveReading
	late     []Value
	last     Stamp
	passed   map[Stamp]time.Duration
	first    Stamp
	sent     map[Stamp]Transaction
	missed   map[Quantity]int
	excused  map[Quantity]Stamp
	standing map[Quantity]*Kept
	resumed  time.Duration
}

type naiveReading struct {
	Value
	since time.Duration
}

func newNaiveRoom(config Config, room Room) *naiveRoom {
	return &naiveRoom{
		Room: room, config: config, last: never,
		passed: map[Stamp]time.Duration{}, sent: map[Stamp]Transaction{},
		missed: map[Quantity]int{}, excused: map[Quantity]Stamp{}, standing: map[Quantity]*Kept{},
	}
}

func (n *naiveRoom) slotOf(v Value) Stamp {
	return origin.add(time.Duration(math.Floor(float64(v.Stamp-origin)/float64(n.Interval)+0.5)) * n.Interval)
}

func (n *naiveRoom) hold(q Quantity) time.Duration {
	return n.Sensors[slices.IndexFunc(n.Sensors, func(s Sensor) bool { return s.Quantity == q })].Hold
}

func (n *naiveRoom) repeat(kept, v Value) {
	if kept.Stamp == v.Stamp && kept.Number == v.Number {
		n.counters.Duplicate++
	} else {
		n.counters.Surplus++
	}
}

func (n *naiveRoom) better(kept, v Value) Value {
	n.repeat(kept, v)
	if n.hold(v.Quantity) > 0 {
		return slices.MaxFunc([]Value{kept, v}, func(a, b Value) int { return cmp.Compare(a.Stamp, b.Stamp) })
	}
	return slices.MinFunc([]Value{kept, v}, func(a, b Value) int {
		return cmp.Or(cmp.Compare(a.Stamp.sub(n.slotOf(v)).Abs(), b.Stamp.sub(n.slotOf(v)).Abs()), cmp.Compare(a.Stamp, b.Stamp))
	})
}

func (n *naiveRoom) add(now time.Duration, v Value) {
	switch age := origin.add(now).sub(v.Stamp); {
	case math.IsNaN(v.Number) || age > n.config.MaxAge:
		n.counters.Invalid++
		return
	case -age > n.config.MaxAhead:
		n.counters.Future++
		return
	}
	n.missed[v.Quantity] = 0
	if n.slotOf(v) <= n.last {
		n.addLate(now, v)
		return
	}
	for i, w := range n.waiting {
		if w.Quantity == v.Quantity && n.slotOf(w.Value) == n.slotOf(v) {
			n.waiting[i].Value = n.better(w.Value, v)
			return
		}
	}
	n.waiting = append(n.waiting, naiveReading{v, max(now, n.slotOf(v).sub(origin))})
}

func (n *naiveRoom) addLate(now time.Duration, v Value) {
	slot, standing, hold := n.slotOf(v), n.standing[v.Quantity], n.hold(v.Quantity)
	if standing != nil && standing.Stamp == v.Stamp {
		n.repeat(standing.Value, v)
		return
	}
	revisable := now-n.passed[max(slot, n.first)] <= n.config.ReviseFor
	sent := find(n.sent[slot].Values, v.Quantity)
	if hold > 0 && (standing == nil || standing.Stamp < v.Stamp) {
		onlyStands := (!revisable || sent != nil) && n.last.add(n.Interval).sub(v.Stamp) <= hold
		n.replaceStanding(Kept{Value: v, Since: now, Counted: !onlyStands})
		if onlyStands {
			return
		}
	}
	rival := slices.IndexFunc(n.late, func(l Value) bool { return l.Quantity == v.Quantity && n.slotOf(l) == slot })
	switch {
	case !revisable:
		n.counters.TooLate++
	case sent != nil:
		n.repeat(*sent, v)
	case rival >= 0:
		n.late[rival] = n.better(n.late[rival], v)
	default:
		n.late = append(n.late, v)
	}
}

func (n *naiveRoom) replaceStanding(value Kept) {
	if old := n.standing[value.Quantity]; old != nil && !old.Counted {
		n.counters.Surplus++
	}
	n.standing[value.Quantity] = &value
}

func (n *naiveRoom) tick(now time.Duration) {
	for len(n.late) > 0 {
		slot := n.slotOf(n.late[0])
		before, revised := n.sent[slot]
		tx := Transaction{Room: n.ID, Slot: slot, Values: slices.Clone(before.Values), Late: !revised}
		if revised {
			tx.Rev = before.Rev + 1
		}
		n.late = slices.DeleteFunc(n.late, func(v Value) bool {
			if n.slotOf(v) == slot {
				tx.Values = append(tx.Values, v)
				n.counters.Used++
			}
			return n.slotOf(v) == slot
		})
		n.emit(now, tx)
	}
	for n.releaseOne(now) {
	}
}

func (n *naiveRoom) emit(now time.Duration, tx Transaction) {
	sortValues(tx.Values)
	n.sent[tx.Slot] = tx
	n.out = append(n.out, released{tx, now})
}

// inSlot returns the readings that wait in a slot, standing ones included.
func (n *naiveRoom) inSlot(slot Stamp) (own, held []naiveReading) {
	for _, w := range n.waiting {
		if n.slotOf(w.Value) == slot {
			own = append(own, w)
		}
	}
	for _, q := range slices.Sorted(maps.Keys(n.standing)) {
		if s := n.standing[q]; slot.sub(s.Stamp) <= n.hold(q) {
			held = append(held, naiveReading{s.Value, max(s.Since, n.resumed, slot.sub(origin))})
		}
	}
	return own, held
}

func (n *naiveRoom) releaseOne(now time.Duration) bool {
	from := n.last.add(n.Interval)
	if n.last == never {
		from = lastStamp
		for _, w := range n.waiting {
			from = min(from, n.slotOf(w.Value))
		}
	}
	// Walk over the empty slots to the first with a value.
	slot, awaited := from, false
	var own, held []naiveReading
	for ; ; slot = slot.add(n.Interval) {
		if slot > origin.add(now+n.config.MaxAhead+n.Interval) {
			return false
		}
		own, held = n.inSlot(slot)
		for _, s := range n.Sensors {
			isIn := slices.ContainsFunc(own, func(w naiveReading) bool { return w.Quantity == s.Quantity })
			awaited = awaited || !isIn && s.Hold == 0 && n.missed[s.Quantity] < n.config.SilentAfter && n.excused[s.Quantity] < slot
		}
		if len(own)+len(held) > 0 {
			break
		}
	}
	overdue := slices.ContainsFunc(slices.Concat(n.waiting, held), func(w naiveReading) bool { return now-w.since >= n.Timeout })
	if !overdue && (awaited || origin.add(now) < slot) {
		return false
	}
	n.pass(now, from, slot)
	n.release(now, slot, own, held)
	return true
}

func (n *naiveRoom) pass(now time.Duration, from, through Stamp) {
	if n.last == never {
		n.first = through
	}
	for slot := from; slot <= through; slot = slot.add(n.Interval) {
		n.passed[slot], n.last = now, slot
		for _, s := range n.Sensors {
			if !slices.ContainsFunc(n.waiting, func(w naiveReading) bool { return w.Quantity == s.Quantity }) {
				n.missed[s.Quantity]++
			}
		}
	}
	n.waiting = slices.DeleteFunc(n.waiting, func(w naiveReading) bool { return n.slotOf(w.Value) == through })
}

func (n *naiveRoom) release(now time.Duration, slot Stamp, own, held []naiveReading) {
	tx := Transaction{Room: n.ID, Slot: slot}
	for _, w := range slices.Concat(own, held) {
		tx.Wait = max(tx.Wait, now-w.since)
	}
	for _, w := range own {
		tx.Values = append(tx.Values, w.Value)
		n.counters.Used++
		if n.hold(w.Quantity) > 0 {
			first := slices.MinFunc(own, func(a, b naiveReading) int { return cmp.Compare(a.since, b.since) })
			n.replaceStanding(Kept{Value: w.Value, Since: first.since, Counted: true})
		}
	}
	for _, w := range held {
		if standing := n.standing[w.Quantity]; find(tx.Values, w.Quantity) == nil {
			w.Held = true
			tx.Values = append(tx.Values, w.Value)
			if !standing.Counted {
				standing.Counted = true
				n.counters.Used++
			}
		}
	}
	n.emit(now, tx)
}
