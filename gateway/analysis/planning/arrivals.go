package planning

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"roomgate/gateway/analysis/planning/queueing"
	"roomgate/gateway/analysis/replay"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/ordering"
)

// roomDelays is how long after each of a room's slots its readings came.
type roomDelays struct {
	room    record.Room
	sensors []sensorDelays
	slots   []slotDelays
	last    ordering.Stamp
}

// sensorDelays is a sensor that slots wait for, as its value is not held.
type sensorDelays struct {
	quantity ordering.Quantity
	delays   []queueing.Seconds
	// missed is how many slots in a row have lacked it.
	missed int
}

type slotDelays struct {
	// delays is indexed like the sensors. It is infinite for a reading that never
	// came. A sensor that is silent by then is not waited for, so it gets the least.
	delays []queueing.Seconds
	// afterGap is set if an empty slot blocks this one until the timeout.
	afterGap bool
}

// ReadDelays returns readings with their times of arrival: those of the files,
// or without files those that the gateway has seen since a time.
func ReadDelays(ctx context.Context, s replay.Source, from time.Time) (*replay.Recording, error) {
	if len(s.Files) == 0 {
		return s.ReadHistory(ctx, from)
	}
	r, err := s.ReadFiles()
	if err == nil && r.Setup.Punctual {
		err = cli.Usagef("the readings have no arrival column, so they say nothing of delays; name it with --map arrival=COLUMN")
	}
	return r, err
}

// observe joins the readings with a timeout that none of them exceeds.
func observe(ctx context.Context, r *replay.Recording) ([]roomDelays, error) {
	final := map[ordering.RoomID]map[ordering.Stamp][]ordering.Value{}
	for _, room := range r.Setup.Rooms {
		final[ordering.RoomID(room.ID)] = map[ordering.Stamp][]ordering.Value{}
	}
	trial := withTimeout(r, longestDelay(r))
	trial.Setup.OnJoin = func(tx ordering.Transaction) { final[tx.Room][tx.Slot] = tx.Values }
	last, err := trial.Run(ctx)
	if err != nil {
		return nil, err
	}
	var observed []roomDelays
	for _, room := range r.Setup.Rooms {
		a := roomDelays{room: room}
		for _, s := range room.Sources {
			if !last.Rooms[room.ID].Of(s.Quantity, s.Sensor).Stands {
				a.sensors = append(a.sensors, sensorDelays{quantity: ordering.Quantity(s.Name())})
			}
		}
		slots := final[ordering.RoomID(room.ID)]
		for _, slot := range slices.Sorted(maps.Keys(slots)) {
			a.add(slot, slots[slot], r.Setup.Ordering.SilentAfter)
		}
		observed = append(observed, a)
	}
	return observed, nil
}

func (a *roomDelays) add(slot ordering.Stamp, values []ordering.Value, silentAfter int) {
	never := queueing.Seconds(math.Inf(1))
	delays, afterGap := slices.Repeat([]queueing.Seconds{never}, len(a.sensors)), a.last != 0 && time.Duration(slot-a.last) > a.room.Interval
	first := never
	for _, v := range values {
		if i := slices.IndexFunc(a.sensors, func(s sensorDelays) bool { return s.quantity == v.Quantity }); i >= 0 {
			delays[i] = queueing.Seconds(max(time.Duration(v.Stamp-slot)+v.Delay, 0).Seconds())
			first = min(first, delays[i])
		}
	}
	a.last = slot
	if first == never {
		return
	}
	for i := range a.sensors {
		s := &a.sensors[i]
		if delays[i] != never {
			s.delays, s.missed = append(s.delays, delays[i]), 0
			continue
		}
		s.missed++
		if s.missed > silentAfter {
			delays[i] = first
		}
	}
	a.slots = append(a.slots, slotDelays{delays, afterGap})
}

// longestDelay is a timeout within which every reading comes.
func longestDelay(r *replay.Recording) (longest time.Duration) {
	for reading := range r.Readings {
		longest = max(longest, reading.Arrival.Sub(reading.Time))
	}
	return longest + slices.MaxFunc(r.Setup.Rooms, func(a, b record.Room) int { return cmp.Compare(a.Interval, b.Interval) }).Interval
}

// withTimeout returns a copy in which every room has this timeout.
func withTimeout(r *replay.Recording, timeout time.Duration) *replay.Recording {
	changed := *r
	changed.Setup.Rooms = slices.Clone(r.Setup.Rooms)
	for i := range changed.Setup.Rooms {
		changed.Setup.Rooms[i].Timeout, changed.Setup.Rooms[i].Queries = timeout, nil
	}
	return &changed
}
