package history

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

var (
	nine  = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	quiet = slog.New(slog.DiscardHandler)
)

// stateDirWith holds a transaction of each room at 9:00, 10:00 and 11:00.
func stateDirWith(t *testing.T, rooms ...store.Room) string {
	dir := t.TempDir()
	st, err := OpenStore(dir, store.Durable, quiet)
	if err != nil {
		t.Fatal(err)
	}
	for hour := range 3 {
		slot := ordering.StampOf(nine.Add(time.Duration(hour) * time.Hour))
		tx := ordering.Transaction{Slot: slot, Values: []ordering.Value{{Quantity: "co2", Stamp: slot, Number: float64(500 + hour)}}}
		for _, room := range rooms {
			st.Writer().Remember(store.Past{Room: room, Slot: store.Slot(slot), Transaction: Append(nil, tx, Findings{})}, false)
		}
	}
	if err := errors.Join(st.Writer().Commit(), st.Close()); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestRowsHaveTheLatestLabelThatCoversThem(t *testing.T) {
	dir := stateDirWith(t, "hall", "lab")
	for _, label := range []Label{{"lab", nine, nine.Add(2 * time.Hour), 12}, {"lab", nine.Add(time.Hour), nine.Add(2 * time.Hour), 3}} {
		if err := AddLabel(t.Context(), dir, label, quiet); err != nil {
			t.Fatal(err)
		}
	}
	for want, query := range map[string]Query{
		"lab 9 [{co2 500} {people 12}], lab 10 [{co2 501} {people 3}], lab 11 [{co2 502}]": {Room: "lab"},
		"hall 10 [{co2 501}], lab 10 [{co2 501} {people 3}]":                               {From: nine.Add(time.Hour), Before: nine.Add(2 * time.Hour)},
	} {
		var got []string
		err := Rows(t.Context(), dir, query, quiet, func(row Row) error {
			got = append(got, fmt.Sprint(row.Room, " ", row.Time.UTC().Hour(), row.Values))
			return nil
		})
		if err != nil || strings.Join(got, ", ") != want {
			t.Errorf("got %q, %v\nwant %s", got, err, want)
		}
	}
}

func TestACommandNeverCreatesTheStore(t *testing.T) {
	dir := t.TempDir()
	err := AddLabel(t.Context(), dir, Label{Room: "lab"}, quiet)
	if files, _ := os.ReadDir(dir); err == nil || len(files) > 0 {
		t.Errorf("%v, and it left %v", err, files)
	}
}

func TestLabelComesBack(t *testing.T) {
	want := Label{"lab", nine, nine.Add(time.Hour), 12}
	if got, ok := DecodeLabel(appendLabel(nil, want)); !ok || got != want {
		t.Errorf("label: %+v", got)
	}
}

func TestEstimateComesBackExactly(t *testing.T) {
	// Count 8, confidence 0.5, "forest", nothing imputed, as format 1 has it.
	const old = "\x04\x00\x00\x00\x00\x00\x10\x3f\xe0\x00\x00\x00\x00\x00\x00\x0cforest\x00"
	plain := record.NewOccupancy(8, 0.5, record.Forest)
	if _, f, ok := Decode(store.Past{Transaction: []byte(old)}); !ok || !reflect.DeepEqual(f.Estimate, &record.Estimate{Occupancy: plain}) {
		t.Errorf("an entry of format 1: %+v", f.Estimate)
	}
	for _, tc := range []struct {
		occupancy  record.Occupancy
		airChanges float64
		moreBytes  int
	}{
		{plain, 0, 0}, {plain.Between(0, 11), 0, -5}, {plain.Between(8, 8), 2.35, -3}, {plain, 0.07, 1},
		{plain.Between(5, 500), 1.0 / 3, 5}, {plain, 0.001, 9}, {plain, 1e300, 9},
		{record.NewOccupancy(8, 0, record.Forest).Between(0, 9), 0, 3},
	} {
		want := &record.Estimate{Occupancy: tc.occupancy}
		want.Occupancy.AirChanges = tc.airChanges
		entry := Append(nil, ordering.Transaction{}, Findings{Estimate: want})
		if _, f, ok := Decode(store.Past{Transaction: entry}); !ok || !reflect.DeepEqual(f.Estimate, want) || len(entry) != len(old)+tc.moreBytes {
			t.Errorf("%+v comes back as %+v, from %d more bytes", want, f.Estimate, len(entry)-len(old))
		}
		if _, _, ok := Decode(store.Past{Transaction: entry[:len(entry)-1]}); ok {
			t.Errorf("%+v is read from an entry that is cut short", want)
		}
	}
}
