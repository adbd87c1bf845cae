package ordering

import (
	"math"
	"time"
)

// forever is an uptime that is never reached.
const forever = time.Duration(math.MaxInt64)

type room struct {
	id                RoomID
	interval, timeout time.Duration
	sensors           []sensor
	// index orders rooms whose timers fire at the same instant.
	index int
	// resumed is the uptime at which the room was added.
	resumed time.Duration
	// last is the latest slot to have gone, or never. highest differs from it
	// after the clock has been set back.
	last, highest Stamp
	// No older value stands in the slots between these, when the gateway had long been off.
	blindFrom, blindTo Stamp
	// furthest is no earlier than any waiting slot.
	furthest Stamp
	// unsettled is set while waiting slots may be of another time or interval.
	unsettled bool

	// due is the earliest waiting slot: its readings have weight 1 and stay
	// in memory. The slots ahead of it have weight 0, and are either buffered
	// or counted in evicted.
	due      *slot
	buffered map[Stamp]*slot
	ahead    heap[*slot]
	evicted  int

	deadlines deadlines

	// The room is looked at again when either clock reaches its alarm.
	uptimeAlarm, wallAlarm alarm
	queued, changed        bool
}

type sensor struct {
	SensorState
	Aggregate Aggregate
	// Hold and the rest are as configured.
	Hold, HoldOn   time.Duration
	Learns, Polled bool
	// hold and awaited are in force.
	hold    time.Duration
	awaited bool
	// caughtUp is set once nothing from before the start can be on its way.
	caughtUp bool
	// latest is the latest slot that it has a waiting reading for.
	latest Stamp
	// excused is the latest slot that it can no longer deliver.
	excused Stamp
	// lateUntil is the uptime at which it has earned back the holes it filled.
	lateUntil time.Duration
	// heard is set once it has sent anything in this run.
	heard bool
}

func (r *room) sensor(q Quantity) *sensor {
	for i := range r.sensors {
		if r.sensors[i].Quantity == q {
			return &r.sensors[i]
		}
	}
	return nil
}

// following returns the slot after the last one. That one is off the grid if
// the interval has been changed.
func (r *room) following() Stamp {
	return r.floor(r.last).add(r.interval)
}

func (r *room) floor(stamp Stamp) Stamp {
	return stamp - stamp%Stamp(r.interval)
}

// countUsed counts a value that goes out. Its sensor may have been removed
// from the configuration while it waited.
func (r *room) countUsed(v Value) {
	if s := r.sensor(v.Quantity); s != nil && !v.Held {
		s.Counters.Used++
	}
}

// contest keeps the nearer of two readings of one sensor in one slot, or of two
// as near the earlier, and returns the other.
func contest(kept *Value, rival Value, slot Stamp) (loser Value) {
	near, far := rival.Stamp.sub(slot).Abs(), kept.Stamp.sub(slot).Abs()
	if near < far || near == far && rival.Stamp < kept.Stamp {
		*kept, rival = rival, *kept
	}
	return rival
}

func (s *sensor) countRepeat(kept, repeat Value) {
	if kept.Stamp == repeat.Stamp && kept.Number == repeat.Number {
		s.Counters.Duplicate++
	} else {
		s.Counters.Surplus++
	}
}

// find returns the value that was measured for a slot.
func find(values []Value, q Quantity) *Value {
	for i := range values {
		if values[i].Quantity == q && !values[i].Held {
			return &values[i]
		}
	}
	return nil
}
