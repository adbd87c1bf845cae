package pipeline

import (
	"reflect"
	"testing"
	"time"

	"roomgate/gateway/core/history"
	"roomgate/gateway/core/internal/tally"
	"roomgate/gateway/core/outbox"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

const someSlot ordering.Stamp = 1772442900e9

var (
	someValues = []ordering.Value{
		{Quantity: "co2", Stamp: someSlot - 3, Number: 742.5, Delay: -1500 * time.Millisecond, Unsynced: true},
		{Quantity: "light", Stamp: someSlot - 9e11, Number: -1e-9, Held: true, New: true, Fold: &ordering.Fold{Count: 3, Last: 2, Own: 1, Earlier: []ordering.Stamp{5, 7}}},
	}
	someWaiting  = ordering.Waiting{Slot: someSlot, Since: time.Hour, Values: someValues}
	somePast     = ordering.Transaction{Room: "lab", Slot: someSlot, Values: someValues, Rev: 2, Wait: time.Second, Passed: time.Hour, AfterGap: true}
	someEstimate = &record.Estimate{Occupancy: record.NewOccupancy(8, 0.81, record.Forest), Imputed: record.Values{{Quantity: "damper", Number: 3}}}
	someFindings = history.Findings{Estimate: someEstimate, Queries: record.Queries{{ID: "stale-air", Value: 1250, Alert: true}}}
	someRoom     = savedRoom{"cp", "1", ordering.RoomState{Started: true, Last: someSlot, Highest: someSlot + 5, Sensors: []ordering.SensorState{
		{Quantity: "co2", Missed: 2, Counters: ordering.Counters{Used: 1, Duplicate: 2, Surplus: 3, TooLate: 4, Future: 5, Invalid: 1 << 40, Undated: 6}},
		{
			Quantity: "people_in@door", Alive: someSlot, Newest: &someValues[0], LastUnstamped: new(4.0),
			Cadence: ordering.Cadence{Stamps: [6]ordering.Stamp{1, 9}, Count: 2, Every: 3, Longest: 4, LongestAt: 5, Uneven: 6, Disorder: 7},
		},
		{Quantity: "light", Standing: &ordering.Kept{Value: someValues[1], Since: 7, Counted: true}, Parked: []ordering.Kept{{Value: someValues[0]}}},
	}}, map[ordering.Quantity]tally.Total{"co2": {}, "light": {}, "people_in@door": {At: 1, Last: 2, Carried: 3, FellAt: 4, Before: 5, CarriedBefore: 6, Doubt: 7}}, []byte("estimator")}
)

func encodedRoom() []byte {
	r := &room{Room: record.Room{Building: someRoom.building, Floor: someRoom.floor}}
	for _, s := range someRoom.ordering.Sensors {
		r.sources = append(r.sources, source{total: someRoom.totals[s.Quantity]})
	}
	return append(appendRoom(nil, r, someRoom.ordering), someRoom.estimator...)
}

func TestValuesComeBackWhole(t *testing.T) {
	if got, ok := decodeWaiting(someSlot, appendWaiting(nil, someWaiting)); !ok || !reflect.DeepEqual(got, someWaiting) {
		t.Errorf("waiting: %+v", got)
	}
	for _, want := range []history.Findings{someFindings, {}} {
		tx, estimate, ok := history.Decode(store.Past{Room: "lab", Slot: store.Slot(someSlot), Transaction: history.Append(nil, somePast, want)})
		if !ok || !reflect.DeepEqual(tx, somePast) || !reflect.DeepEqual(estimate, want) {
			t.Errorf("past: %+v %+v", tx, estimate)
		}
	}
	if got, ok := decodeRoom(encodedRoom()); !ok || !reflect.DeepEqual(got, someRoom) {
		t.Errorf("room: %+v", got)
	}
}

func TestCutValueIsRefused(t *testing.T) {
	whole := history.Append(nil, somePast, someFindings)
	for end := range whole {
		if _, _, ok := history.Decode(store.Past{Transaction: whole[:end]}); ok {
			t.Errorf("took the first %d of %d bytes", end, len(whole))
		}
	}
}

// FuzzDecoders holds that what a decoder accepts, it encodes again no longer.
func FuzzDecoders(f *testing.F) {
	f.Add(appendWaiting(nil, someWaiting))
	f.Add(history.Append(nil, somePast, someFindings))
	f.Add(encodedRoom())
	f.Fuzz(func(t *testing.T, data []byte) {
		check := func(what string, ok bool, again []byte) {
			if ok && len(again) > len(data) {
				t.Errorf("%s: %x came back as %x", what, data, again)
			}
		}
		w, ok := decodeWaiting(0, data)
		check("waiting", ok, appendWaiting(nil, w))
		tx, estimate, ok := history.Decode(store.Past{Transaction: data})
		check("past", ok, history.Append(nil, tx, estimate))
		room, ok := decodeRoom(data)
		check("room", ok, []byte(room.building+room.floor))
		queued, ok := outbox.Decode(store.Queued{Record: data})
		check("queued", ok, queued.JSON)
		label, ok := history.DecodeLabel(data)
		check("label", ok, []byte(label.Room))
	})
}
