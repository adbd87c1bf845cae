package history

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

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
