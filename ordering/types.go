package ordering

import (
	"math"
	"time"
)

// RoomID names a room.
type RoomID string

// Quantity names a sensor within its room. Two that measure the same need two names.
type Quantity string

// DeviceID names the owner of a clock. One device may measure many quantities.
type DeviceID string

// Stamp is a time of day and date, in nanoseconds since the Unix epoch.
type Stamp int64

// never comes before every valid stamp.
const never Stamp = -1

// lastStamp leaves room for adding intervals and timeouts. It is in 2242.
const lastStamp = Stamp(math.MaxInt64 - 20*365*24*time.Hour)

// StampOf converts t. A time that does not fit gives a stamp that no machine
// accepts.
func StampOf(t time.Time) Stamp {
	switch seconds := t.Unix(); {
	case seconds < 0:
		return never
	case seconds >= int64(lastStamp)/1e9:
		return lastStamp
	}
	return Stamp(t.UnixNano())
}

// Time returns the stamp in UTC.
func (s Stamp) Time() time.Time { return time.Unix(0, int64(s)).UTC() }

func (s Stamp) add(d time.Duration) Stamp     { return s + Stamp(d) }
func (s Stamp) sub(other Stamp) time.Duration { return time.Duration(s - other) }

// Now is the gateway's two clocks at one instant.
type Now struct {
	Wall Stamp
	// Trusted is set when Wall is known to be right.
	Trusted bool
	// Uptime never steps, stands still while the gateway is down, and goes on
	// from there after a restart. All waiting is counted in it.
	Uptime time.Duration
}

// Config holds for all rooms.
type Config struct {
	// Buffer is how many waiting readings stay in memory.
	Buffer int
	// ReviseFor is how long after a slot has gone a late reading still counts.
	ReviseFor time.Duration
	// SilentAfter is how many slots a sensor may miss and still be awaited.
	SilentAfter int
	// MaxAhead is how far in the future a stamp may lie.
	MaxAhead time.Duration
	// MaxAge is how far in the past a stamp may lie; zero is any age.
	MaxAge time.Duration

	// The limits below stop a flood; zero is no limit.

	// MaxWaiting is how many readings may wait. Beyond it, a room with more
	// than its share of slots releases them without waiting.
	MaxWaiting int
	// LateBurst is how many holes a sensor may fill in one go. It earns back
	// two in each interval, or 100 for the last slot; a reading beyond that is too late.
	LateBurst int
}

// Room is what is joined, and how.
type Room struct {
	ID RoomID
	// Interval must be positive.
	Interval time.Duration
	Timeout  time.Duration
	Sensors  []Sensor
}

// Sensor is the source of one quantity.
type Sensor struct {
	Quantity  Quantity
	Aggregate Aggregate
	// Hold is how long a value stands. With it, the sensor is never awaited.
	Hold time.Duration
	// HoldOn, if set, takes its place for a value other than zero.
	HoldOn time.Duration
	// Learns has the sensor's [Cadence] decide its hold.
	Learns bool
	// Polled is set if [Machine.Excuse] says when its readings for a slot are all in.
	Polled bool
}

// Value is one number with the time it was measured.
type Value struct {
	Quantity Quantity
	Stamp    Stamp
	Number   float64
	// Delay is how long after its stamp it arrived. The machine only passes it on.
	Delay time.Duration
	// Unsynced is set when the stamp is from a gateway clock that was not trusted.
	Unsynced bool
	// Held is set in a transaction when the value stands from an earlier slot,
	// and in a waiting slot when it is to stand from the next one.
	Held bool
	// New is set on a held value that no transaction has had in order before.
	New bool
	// Fold is nil in a single reading.
	Fold *Fold
}

// Reading is a value on its way in.
type Reading struct {
	Room RoomID
	Value
	// StampedBy is empty when the stamp is the gateway's.
	StampedBy DeviceID
	// Unstamped is set when the stamp is only the time of arrival.
	Unstamped bool
	// Waited is set when it may have been on its way for long, as in a backlog.
	// If it is also Unstamped, it is used only as the sensor's last before
	// [Machine.CaughtUp].
	Waited bool
	// Resent is set when it may have arrived before.
	Resent bool
	// Retained is set on an Unstamped one of any age that is known to be the
	// sensor's last. It is used only if it says something new.
	Retained bool
}

// Transaction is one room's values for one slot, sorted by quantity.
type Transaction struct {
	Room   RoomID
	Slot   Stamp
	Values []Value
	// Rev counts the revisions of this slot.
	Rev int
	// Late is set on a first version that comes after its slot has gone.
	Late bool
	// Wait is how long the slot's first value waited; zero for a late one.
	Wait time.Duration
	// Passed is the uptime at which the slot went.
	Passed time.Duration
	// AfterGap is set when the slot before this one produced nothing.
	AfterGap bool
	// ByStamps is set when only sensors' stamps said that its time had come.
	ByStamps bool
	// Redone is set on a revision that goes out in order, as the time went back
	// and has reached the slot again.
	Redone bool
}

// Counters say what became of a sensor's readings. Each reading is in exactly
// one, once it no longer waits.
type Counters struct {
	// Used went out in a transaction.
	Used uint64
	// Duplicate had the stamp and number of one that was kept.
	Duplicate uint64
	// Surplus is any other repeat in a slot.
	Surplus uint64
	// TooLate came when its slot could no longer be revised.
	TooLate uint64
	// Future was stamped more than MaxAhead from now.
	Future uint64
	// Invalid was not finite, older than MaxAge, or rejected by the caller.
	Invalid uint64
	// Undated had no stamp, and waited on its way until there was a newer one.
	Undated uint64
}

// Plus returns the sum of two sets of counters.
func (c Counters) Plus(o Counters) Counters {
	return Counters{
		c.Used + o.Used, c.Duplicate + o.Duplicate, c.Surplus + o.Surplus,
		c.TooLate + o.TooLate, c.Future + o.Future, c.Invalid + o.Invalid, c.Undated + o.Undated,
	}
}

// Waiting is the readings of one slot that has not gone out yet.
type Waiting struct {
	Slot Stamp
	// Since is the uptime from which the timeout counts.
	Since  time.Duration
	Values []Value
}

// TempStore is the machine's memory beyond its buffer: the temp store, and the
// transactions that it has released.
type TempStore interface {
	// Put stores or replaces a copy of w.
	Put(room RoomID, w Waiting)
	// Delete removes a slot.
	Delete(room RoomID, slot Stamp)
	// First returns a copy of the room's first slot at or after from.
	First(room RoomID, from Stamp) (Waiting, bool)
	// Sent returns the latest transaction for the slot, or if there was none,
	// the room's next one with AfterGap. It reports false when the slot has
	// been forgotten.
	Sent(room RoomID, slot Stamp) (Transaction, bool)
}

// RoomState is what a room needs, besides its temp store, to go on after a restart.
type RoomState struct {
	// Started is set once a slot has gone out, and Last is that slot. Highest
	// is later than Last only after the clock has been set back.
	Started       bool
	Last, Highest Stamp
	Sensors       []SensorState
}

// SensorState is what the machine knows of one sensor.
type SensorState struct {
	Quantity Quantity
	Counters Counters
	// Missed is how many slots in a row have gone without it, up to SilentAfter.
	Missed int
	// Standing is the last value of a sensor with a hold, which counts from
	// Alive if that is later.
	Standing *Kept
	Alive    Stamp
	Cadence  Cadence
	// Parked are readings from the future of a clock that is not trusted. Each
	// waits one timeout for the clock or other sensors to confirm it.
	Parked []Kept
	// Newest is the latest so far of a backlog without stamps.
	Newest *Value
	// LastUnstamped is the number of the last reading that was dated by its
	// arrival, and tells when that is sent again.
	LastUnstamped *float64
}

// Kept is a reading that a sensor keeps outside any slot.
type Kept struct {
	Value
	// Since is the uptime at which it arrived.
	Since time.Duration
	// Counted is set once it is in one of the Counters.
	Counted bool
}
