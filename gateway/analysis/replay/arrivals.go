package replay

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"roomgate/gateway/analysis/planning/queueing"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
)

// arrivals is how long after each of a room's slots its readings came.
type arrivals struct {
	room    record.Room
	sensors []awaited
	slots   []arrival
	last    ordering.Stamp
}

// awaited is a sensor without hold.
type awaited struct {
	quantity ordering.Quantity
	delays   []queueing.Seconds
	// missed is how many slots in a row have lacked it.
	missed int
}

type arrival struct {
	// came is indexed like the sensors. It is infinite for a reading that never
	// came, but that of the first for a sensor that is silent by then.
	came []queueing.Seconds
	// afterGap is set if an empty slot blocks this one until the timeout.
	afterGap bool
}

// observe joins the readings with all the patience that they need.
func (r *recording) observe(ctx context.Context) ([]arrivals, error) {
	final := map[ordering.RoomID]map[ordering.Stamp][]ordering.Value{}
	for _, room := range r.setup.Rooms {
		final[ordering.RoomID(room.ID)] = map[ordering.Stamp][]ordering.Value{}
	}
	patient := r.withTimeout(r.longestDelay())
	patient.setup.OnJoin = func(tx ordering.Transaction) { final[tx.Room][tx.Slot] = tx.Values }
	if err := patient.run(ctx); err != nil {
		return nil, err
	}
	var observed []arrivals
	for _, room := range r.setup.Rooms {
		a := arrivals{room: room}
		for _, q := range room.Quantities {
			if room.Holds[q] == 0 {
				a.sensors = append(a.sensors, awaited{quantity: ordering.Quantity(q)})
			}
		}
		slots := final[ordering.RoomID(room.ID)]
		for _, slot := range slices.Sorted(maps.Keys(slots)) {
			a.add(slot, slots[slot], r.setup.Ordering.SilentAfter)
		}
		observed = append(observed, a)
	}
	return observed, nil
}

func (a *arrivals) add(slot ordering.Stamp, values []ordering.Value, silentAfter int) {
	never := queueing.Seconds(math.Inf(1))
	came, afterGap := slices.Repeat([]queueing.Seconds{never}, len(a.sensors)), a.last != 0 && time.Duration(slot-a.last) > a.room.Interval
	first := never
	for _, v := range values {
		if i := slices.IndexFunc(a.sensors, func(s awaited) bool { return s.quantity == v.Quantity }); i >= 0 {
			came[i] = queueing.Seconds(max(time.Duration(v.Stamp-slot)+v.Delay, 0).Seconds())
			first = min(first, came[i])
		}
	}
	if a.last = slot; first == never {
		return
	}
	for i := range a.sensors {
		if s := &a.sensors[i]; came[i] != never {
			s.delays, s.missed = append(s.delays, came[i]), 0
		} else if s.missed++; s.missed > silentAfter {
			came[i] = first
		}
	}
	a.slots = append(a.slots, arrival{came, afterGap})
}
