package pipeline

import (
	"bytes"
	"time"

	"roomgate/gateway/core/internal/codec"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
)

// This file is the layout of what waits in the store; see package codec.

// A waiting slot.

func appendWaiting(b []byte, w ordering.Waiting) []byte {
	return codec.AppendValues(codec.AppendInt(b, w.Since), w.Values, w.Slot)
}

func decodeWaiting(slot ordering.Stamp, data []byte) (ordering.Waiting, bool) {
	d := codec.Decoder{Rest: data}
	w := ordering.Waiting{Slot: slot, Since: time.Duration(d.Int()), Values: d.Values(slot)}
	return w, !d.Bad
}

// A room's state. The estimator's follows it, to the end of the value.

type savedRoom struct {
	building, floor record.ID
	ordering        ordering.RoomState
	estimator       []byte
}

func counterFields(c *ordering.Counters) [6]*uint64 {
	return [...]*uint64{&c.Used, &c.Duplicate, &c.Surplus, &c.TooLate, &c.Future, &c.Invalid}
}

func appendRoom(b []byte, building, floor record.ID, state ordering.RoomState) []byte {
	b = codec.AppendText(codec.AppendText(b, building), floor)
	b = codec.AppendInt(codec.AppendInt(codec.AppendFlags(b, state.Started), state.Last), state.Highest-state.Last)
	state.Sensors = withAnnexes(state.Sensors)
	b = codec.AppendInt(b, len(state.Sensors))
	for _, s := range state.Sensors {
		b = codec.AppendInt(codec.AppendQuantity(b, s.Quantity), s.Missed)
		for _, counter := range counterFields(&s.Counters) {
			b = codec.AppendInt(b, *counter)
		}
		b = codec.AppendFlags(b, s.Standing != nil)
		if s.Standing != nil {
			b = appendKept(b, *s.Standing, state.Last)
		}
		b = codec.AppendInt(b, len(s.Parked))
		for _, parked := range s.Parked {
			b = appendKept(b, parked, state.Last)
		}
	}
	return b
}

func decodeRoom(data []byte) (savedRoom, bool) {
	d := codec.Decoder{Rest: data}
	room := savedRoom{building: record.ID(d.Text()), floor: record.ID(d.Text())}
	state := &room.ordering
	d.Flags(&state.Started)
	state.Last = ordering.Stamp(d.Int())
	state.Highest, state.Sensors = state.Last+ordering.Stamp(d.Int()), make([]ordering.SensorState, d.Count())
	for i := range state.Sensors {
		s := &state.Sensors[i]
		s.Quantity, s.Missed = ordering.Quantity(d.Quantity()), int(d.Int())
		for _, counter := range counterFields(&s.Counters) {
			*counter = uint64(d.Int())
		}
		var stands bool
		d.Flags(&stands)
		if stands {
			s.Standing = new(readKept(&d, state.Last))
		}
		for range d.Count() {
			s.Parked = append(s.Parked, readKept(&d, state.Last))
		}
	}
	state.Sensors, room.estimator = foldAnnexes(state.Sensors), bytes.Clone(d.Rest)
	return room, !d.Bad
}

// What a sensor knows of readings without a stamp has no place in its layout.
// It follows as an annex: a sensor without a name, which a release that knows
// no annexes drops like any other that is not configured.

func withAnnexes(sensors []ordering.SensorState) []ordering.SensorState {
	all := make([]ordering.SensorState, 0, len(sensors))
	for _, s := range sensors {
		annex := ordering.SensorState{Counters: ordering.Counters{Used: s.Counters.Undated}}
		if s.LastUnstamped != nil {
			annex.Standing = &ordering.Kept{Value: ordering.Value{Number: *s.LastUnstamped}}
		}
		if s.Newest != nil {
			annex.Parked = []ordering.Kept{{Value: *s.Newest}}
		}
		all = append(all, s)
		if s.Counters.Undated > 0 || s.LastUnstamped != nil || s.Newest != nil {
			all = append(all, annex)
		}
	}
	return all
}

func foldAnnexes(all []ordering.SensorState) []ordering.SensorState {
	sensors := all[:0]
	for _, entry := range all {
		if entry.Quantity != "" || len(sensors) == 0 {
			sensors = append(sensors, entry)
			continue
		}
		s := &sensors[len(sensors)-1]
		s.Counters.Undated = entry.Counters.Used
		if entry.Standing != nil {
			s.LastUnstamped = &entry.Standing.Number
		}
		if len(entry.Parked) > 0 {
			s.Newest = &entry.Parked[0].Value
		}
	}
	return sensors
}

func appendKept(b []byte, kept ordering.Kept, base ordering.Stamp) []byte {
	return codec.AppendValue(codec.AppendInt(codec.AppendFlags(b, kept.Counted), kept.Since), kept.Value, base)
}

func readKept(d *codec.Decoder, base ordering.Stamp) (kept ordering.Kept) {
	d.Flags(&kept.Counted)
	kept.Since, kept.Value = time.Duration(d.Int()), d.Value(base)
	return kept
}
