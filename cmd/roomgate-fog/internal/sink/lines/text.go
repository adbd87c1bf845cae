package lines

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"roomgate/gateway/model/record"
)

const (
	barWidth = 20
	// notableWait is more than the usual spread of a room's readings.
	notableWait = 6 * time.Second
)

// table aligns records for people. placeWidth grows to the longest place so far.
type table struct{ placeWidth int }

func (t *table) line(tx *record.Transaction, zone *time.Location) []byte {
	place := name(tx.Building) + "/" + name(tx.Floor) + "/" + name(tx.Room)
	t.placeWidth = max(t.placeWidth, len(place), 18)
	line := fmt.Sprintf("%s  %-*s  %5s ppm  %5s °C  %s  %s",
		tx.Time.In(zone).Format(time.DateTime), t.placeWidth, place,
		value(tx, record.CO2, 0), value(tx, record.Temperature, 1), people(tx.Occupancy), strings.Join(notes(tx), ", "))
	return []byte(strings.TrimRight(line, " ") + "\n")
}

// name returns an id or a quantity as it is, or quoted if it is not a valid one.
func name[S ~string](s S) string {
	if record.ID(s).Valid() {
		return string(s)
	}
	return fmt.Sprintf("%+.*q", record.MaxIDLength, string(s))
}

func value(tx *record.Transaction, q record.Quantity, decimals int) string {
	number, ok := tx.Values.Get(q)
	if !ok {
		return "-"
	}
	return strconv.FormatFloat(number, 'f', decimals, 64)
}

func people(o *record.Occupancy) string {
	count, noun, bar := "-", "people", ""
	if o != nil {
		count, bar = strconv.Itoa(o.Count), strings.Repeat("█", min(max(o.Count, 0), barWidth))
		if o.Count == 1 {
			noun = "person"
		}
		if o.AtLeast() {
			count = "≥" + count
		}
	}
	return fmt.Sprintf("%3s %s %-*s", count, noun, barWidth, bar)
}

func notes(tx *record.Transaction) []string {
	var notes []string
	if o := tx.Occupancy; o != nil {
		notes = slices.DeleteFunc([]string{o.Likely(), o.Ventilation()}, func(note string) bool { return note == "" })
	}
	if tx.Rev > 0 {
		notes = append(notes, fmt.Sprint("revision ", tx.Rev))
	}
	if tx.Late {
		notes = append(notes, "late")
	}
	if wait := time.Duration(tx.WaitMS) * time.Millisecond; len(tx.Missing) == 0 && wait > notableWait {
		notes = append(notes, "waited "+wait.Round(time.Second).String()+" for a late reading")
	}
	for _, q := range tx.Missing {
		notes = append(notes, "missing "+name(q))
	}
	if tx.Clock == record.Unsynced {
		notes = append(notes, "clock not set")
	}
	return notes
}
