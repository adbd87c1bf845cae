package pipeline

import (
	"slices"
	"testing"
	"time"

	"roomgate/gateway/model/record"
)

func TestACounterStandsOnceASlotBringsNothingOfIt(t *testing.T) {
	r := &room{Room: record.Room{Interval: 5 * time.Minute}}
	rec := &record.Transaction{
		Repeated: []record.Quantity{record.CO2},
		Held:     record.Values{{Quantity: record.Motion, Number: 900}, {Quantity: record.PeopleIn, Number: 200}, {Quantity: record.PeopleOut, Number: 300}},
	}
	if got, want := r.standing(rec), []record.Quantity{record.CO2, record.PeopleOut}; !slices.Equal(got, want) {
		t.Errorf("%v, want %v", got, want)
	}
}
