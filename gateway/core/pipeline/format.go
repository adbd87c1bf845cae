package pipeline

import (
	"bytes"
	"time"

	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

// This file is the layout of the store's values. Users' files hold it, so a
// change that earlier releases would misread takes a new format version in
// package store, and a migration.

// appendValue stores the stamp relative to base, which makes it short.
func appendValue(b []byte, v ordering.Value, base ordering.Stamp) []byte {
	b = appendInt(appendQuantity(b, v.Quantity), v.Stamp-base)
	b = appendInt(b, v.Delay.Milliseconds())
	return appendFlags(appendFloat(b, v.Number), v.Unsynced, v.Held)
}

func (d *decoder) value(base ordering.Stamp) ordering.Value {
	v := ordering.Value{Quantity: ordering.Quantity(d.quantity()), Stamp: base + ordering.Stamp(d.int())}
	v.Delay, v.Number = time.Duration(d.int())*time.Millisecond, d.float()
	d.flags(&v.Unsynced, &v.Held)
	return v
}

func appendValues(b []byte, values []ordering.Value, slot ordering.Stamp) []byte {
	b = appendInt(b, len(values))
	for _, v := range values {
		b = appendValue(b, v, slot)
	}
	return b
}

func (d *decoder) values(slot ordering.Stamp) []ordering.Value {
	values := make([]ordering.Value, d.count())
	for i := range values {
		values[i] = d.value(slot)
	}
	return values
}

// A waiting slot.

func appendWaiting(b []byte, w ordering.Waiting) []byte {
	return appendValues(appendInt(b, w.Since), w.Values, w.Slot)
}

func decodeWaiting(slot ordering.Stamp, data []byte) (ordering.Waiting, bool) {
	d := decoder{rest: data}
	w := ordering.Waiting{Slot: slot, Since: time.Duration(d.int()), Values: d.values(slot)}
	return w, !d.bad
}

// A transaction in the history, with what was worked out from it.

func appendPast(b []byte, tx ordering.Transaction, f findings) []byte {
	b = appendFlags(b, tx.Late, tx.AfterGap, f.estimate != nil, tx.ByStamps)
	b = appendInt(appendInt(appendInt(b, tx.Rev), tx.Passed), tx.Wait)
	b = appendInt(appendValues(b, tx.Values, tx.Slot), len(f.queries))
	for _, q := range f.queries {
		b = appendFlags(appendFloat(appendText(b, q.ID), q.Value), q.Alert)
	}
	if f.estimate == nil {
		return b
	}
	o := f.estimate.Occupancy
	b = appendText(appendFloat(appendInt(b, o.Count), o.Confidence), o.Model)
	b = appendInt(b, len(f.estimate.Imputed))
	for _, v := range f.estimate.Imputed {
		b = appendFloat(appendQuantity(b, v.Quantity), v.Number)
	}
	return b
}

func (d *decoder) pastHead(past store.Past) (tx ordering.Transaction, estimated bool) {
	tx = ordering.Transaction{Room: ordering.RoomID(past.Room), Slot: ordering.Stamp(past.Slot)}
	d.flags(&tx.Late, &tx.AfterGap, &estimated, &tx.ByStamps)
	tx.Rev, tx.Passed, tx.Wait = int(d.int()), time.Duration(d.int()), time.Duration(d.int())
	return tx, estimated
}

// decodePastHead leaves out the values.
func decodePastHead(past store.Past) (ordering.Transaction, bool) {
	d := decoder{rest: past.Transaction}
	tx, _ := d.pastHead(past)
	return tx, !d.bad
}

func decodePast(past store.Past) (_ ordering.Transaction, f findings, ok bool) {
	d := decoder{rest: past.Transaction}
	tx, estimated := d.pastHead(past)
	tx.Values = d.values(tx.Slot)
	for range d.count() {
		q := record.QueryResult{ID: record.ID(d.text()), Value: d.float()}
		d.flags(&q.Alert)
		f.queries = append(f.queries, q)
	}
	if estimated {
		f.estimate = &occupancy.Estimate{Occupancy: record.NewOccupancy(int(d.int()), d.float(), record.Model(d.text()))}
		for range d.count() {
			f.estimate.Imputed = append(f.estimate.Imputed, record.Value{Quantity: d.quantity(), Number: d.float()})
		}
	}
	return tx, f, !d.bad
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
	b = appendText(appendText(b, building), floor)
	b = appendInt(appendInt(appendFlags(b, state.Started), state.Last), state.Highest-state.Last)
	state.Sensors = withAnnexes(state.Sensors)
	b = appendInt(b, len(state.Sensors))
	for _, s := range state.Sensors {
		b = appendInt(appendQuantity(b, s.Quantity), s.Missed)
		for _, counter := range counterFields(&s.Counters) {
			b = appendInt(b, *counter)
		}
		if b = appendFlags(b, s.Standing != nil); s.Standing != nil {
			b = appendKept(b, *s.Standing, state.Last)
		}
		b = appendInt(b, len(s.Parked))
		for _, parked := range s.Parked {
			b = appendKept(b, parked, state.Last)
		}
	}
	return b
}

func decodeRoom(data []byte) (savedRoom, bool) {
	d := decoder{rest: data}
	room := savedRoom{building: record.ID(d.text()), floor: record.ID(d.text())}
	state := &room.ordering
	d.flags(&state.Started)
	state.Last = ordering.Stamp(d.int())
	state.Highest, state.Sensors = state.Last+ordering.Stamp(d.int()), make([]ordering.SensorState, d.count())
	for i := range state.Sensors {
		s := &state.Sensors[i]
		s.Quantity, s.Missed = ordering.Quantity(d.quantity()), int(d.int())
		for _, counter := range counterFields(&s.Counters) {
			*counter = uint64(d.int())
		}
		var stands bool
		if d.flags(&stands); stands {
			s.Standing = new(d.kept(state.Last))
		}
		for range d.count() {
			s.Parked = append(s.Parked, d.kept(state.Last))
		}
	}
	state.Sensors, room.estimator = foldAnnexes(state.Sensors), bytes.Clone(d.rest)
	return room, !d.bad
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
		if all = append(all, s); s.Counters.Undated > 0 || s.LastUnstamped != nil || s.Newest != nil {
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
		if s.Counters.Undated = entry.Counters.Used; entry.Standing != nil {
			s.LastUnstamped = &entry.Standing.Number
		}
		if len(entry.Parked) > 0 {
			s.Newest = &entry.Parked[0].Value
		}
	}
	return sensors
}

func appendKept(b []byte, kept ordering.Kept, base ordering.Stamp) []byte {
	return appendValue(appendInt(appendFlags(b, kept.Counted), kept.Since), kept.Value, base)
}

func (d *decoder) kept(base ordering.Stamp) (kept ordering.Kept) {
	d.flags(&kept.Counted)
	kept.Since, kept.Value = time.Duration(d.int()), d.value(base)
	return kept
}

// A record in the outbox: its place, so that a topic needs no parsing, then
// its JSON to the end of the value.

func appendQueued(b []byte, rec *record.Transaction) []byte {
	return rec.AppendJSON(appendText(appendText(appendText(b, rec.Building), rec.Floor), rec.Room))
}

func decodeQueued(queued store.Queued) (Queued, bool) {
	d := decoder{rest: queued.Record}
	rec := Queued{Seq: uint64(queued.Seq), Building: record.ID(d.text()), Floor: record.ID(d.text()), Room: record.ID(d.text())}
	rec.JSON = d.rest
	return rec, !d.bad
}

// A label.

func appendLabel(b []byte, label Label) []byte {
	b = appendInt(appendInt(b, ordering.StampOf(label.Start)), ordering.StampOf(label.End))
	return appendInt(appendText(b, label.Room), label.People)
}

func decodeLabel(data []byte) (Label, bool) {
	d := decoder{rest: data}
	label := Label{
		Start: ordering.Stamp(d.int()).Time(), End: ordering.Stamp(d.int()).Time(),
		Room: record.ID(d.text()), People: int(d.int()),
	}
	return label, !d.bad
}
