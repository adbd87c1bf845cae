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
	// successor is the newest of the slot, if that is not the nearest.
	successor *Value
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

// better returns the nearer reading first.
func (n *naiveRoom) better(kept, v Value) (winner, loser Value) {
	slot := n.slotOf(v)
	if cmp.Or(cmp.Compare(v.Stamp.sub(slot).Abs(), kept.Stamp.sub(slot).Abs()), cmp.Compare(v.Stamp, kept.Stamp)) < 0 {
		return v, kept
	}
	return kept, v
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
			winner, loser := n.better(w.Value, v)
			n.waiting[i].Value = winner
			switch {
			case n.hold(v.Quantity) == 0 || loser.Stamp <= winner.Stamp:
				n.repeat(winner, loser)
			case w.successor == nil:
				n.waiting[i].successor = &loser
			default:
				n.repeat(*w.successor, loser)
				if loser.Stamp > w.successor.Stamp {
					n.waiting[i].successor = &loser
				}
			}
			return
		}
	}
	n.waiting = append(n.waiting, naiveReading{Value: v, since: max(now, n.slotOf(v).sub(origin))})
}

func (n *naiveRoom) revisable(now time.Duration, v Value) bool {
	return now-n.passed[max(n.slotOf(v), n.first)] <= n.config.ReviseFor
}

func (n *naiveRoom) standsNext(v Value) bool {
	return n.last.add(n.Interval).sub(v.Stamp) <= n.hold(v.Quantity)
}

func (n *naiveRoom) addLate(now time.Duration, v Value) {
	standing := n.standing[v.Quantity]
	if standing != nil && standing.Stamp == v.Stamp {
		n.repeat(standing.Value, v)
		return
	}
	if n.hold(v.Quantity) > 0 && (standing == nil || standing.Stamp < v.Stamp) {
		n.stand(now, Kept{Value: v, Since: now, Counted: true})
		n.standing[v.Quantity].New = true
		isIn := n.lateRival(v) >= 0 || slices.ContainsFunc(n.sent[n.slotOf(v)].Values, func(sent Value) bool {
			return sent.Quantity == v.Quantity && (!sent.Held || v.Stamp > n.last)
		})
		if (isIn || !n.revisable(now, v)) && n.standsNext(v) {
			n.standing[v.Quantity].Counted = false
			return
		}
	}
	n.revise(now, v)
}

func (n *naiveRoom) lateRival(v Value) int {
	return slices.IndexFunc(n.late, func(l Value) bool { return l.Quantity == v.Quantity && n.slotOf(l) == n.slotOf(v) })
}

func (n *naiveRoom) revise(now time.Duration, v Value) {
	switch sent, rival := find(n.sent[n.slotOf(v)].Values, v.Quantity), n.lateRival(v); {
	case !n.revisable(now, v):
		n.counters.TooLate++
	case sent != nil:
		n.repeat(*sent, v)
	case rival >= 0:
		winner, loser := n.better(n.late[rival], v)
		n.late[rival] = winner
		n.repeat(winner, loser)
	default:
		n.late = append(n.late, v)
	}
}

func (n *naiveRoom) stand(now time.Duration, value Kept) {
	switch old := n.standing[value.Quantity]; {
	case old == nil || old.Counted:
	case n.slotOf(old.Value) == n.slotOf(value.Value):
		n.counters.Surplus++
	default:
		old.New = false
		n.revise(now, old.Value)
	}
	n.standing[value.Quantity] = &value
}

func (n *naiveRoom) tick(now time.Duration) {
	for n.reviseOne(now) || n.releaseOne(now) {
	}
}

func (n *naiveRoom) reviseOne(now time.Duration) bool {
	if len(n.late) == 0 {
		return false
	}
	slot := n.slotOf(n.late[0])
	before, revised := n.sent[slot]
	tx := Transaction{Room: n.ID, Slot: slot, Values: slices.Clone(before.Values), Late: !revised}
	if revised {
		tx.Rev = before.Rev + 1
	}
	n.late = slices.DeleteFunc(n.late, func(v Value) bool {
		if n.slotOf(v) == slot {
			tx.Values = append(slices.DeleteFunc(tx.Values, func(held Value) bool { return held.Quantity == v.Quantity }), v)
			n.counters.Used++
		}
		return n.slotOf(v) == slot
	})
	n.emit(now, tx)
	return true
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
			held = append(held, naiveReading{Value: s.Value, since: max(s.Since, n.resumed, slot.sub(origin))})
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
	catchingUp := len(own) == 0 && slot.sub(origin) < n.resumed &&
		slices.ContainsFunc(n.Sensors, func(s Sensor) bool { return n.excused[s.Quantity] < slot })
	if !overdue && (awaited || catchingUp || origin.add(now) < slot) {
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
			if n.excused[s.Quantity] < slot && !slices.ContainsFunc(n.waiting, func(w naiveReading) bool { return w.Quantity == s.Quantity }) {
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
	slices.SortFunc(own, func(a, b naiveReading) int { return cmp.Compare(a.Quantity, b.Quantity) })
	for _, w := range own {
		tx.Values = append(tx.Values, w.Value)
		n.counters.Used++
		since := slices.MinFunc(own, func(a, b naiveReading) int { return cmp.Compare(a.since, b.since) }).since
		if n.hold(w.Quantity) > 0 {
			n.stand(now, Kept{Value: w.Value, Since: since, Counted: true})
		}
		if w.successor != nil {
			n.stand(now, Kept{Value: *w.successor, Since: since, Counted: !n.standsNext(*w.successor)})
			n.standing[w.Quantity].New = true
			if !n.standsNext(*w.successor) {
				n.counters.Surplus++
			}
		}
	}
	for _, w := range held {
		if standing := n.standing[w.Quantity]; find(tx.Values, w.Quantity) == nil {
			w.Held, standing.New = true, false
			tx.Values = append(tx.Values, w.Value)
			if !standing.Counted {
				standing.Counted = true
				n.counters.Used++
			}
		}
	}
	n.emit(now, tx)
}
