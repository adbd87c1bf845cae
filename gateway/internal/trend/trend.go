// Package trend reads the files that buildings export.
package trend

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strconv"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/internal/quantity"
	"roomgate/gateway/record"
)

// Series is one quantity of one room.
type Series struct {
	Room     record.ID
	Quantity record.Quantity
}

// Reading is one value, in its quantity's published unit.
type Reading struct {
	Series        int // an index into Data.Series
	Time, Arrival time.Time
	Value         float64
}

// Data is the readings of all files.
type Data struct {
	Series     []Series
	HasArrival bool
	Report     Report
	readings   []Reading
}

// Report says how the files were read.
type Report struct {
	BadRows int `json:"bad_rows"`
}

// WriteText writes the report for a person.
func (r Report) WriteText(w io.Writer) error {
	_, err := fmt.Fprintf(w, "%d bad rows\n", r.BadRows)
	return err
}

// Len returns the number of readings.
func (d *Data) Len() int { return len(d.readings) }

// All yields the readings by arrival, then time, series and value.
func (d *Data) All() iter.Seq[Reading] { return slices.Values(d.readings) }

// Read reads and merges the files; "-" is standard input.
func Read(paths []string, o Options) (*Data, error) {
	d, bySeries := &Data{}, map[Series][]Reading{}
	for _, path := range paths {
		if err := d.read(path, o, bySeries); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	for s := range bySeries {
		d.Series = append(d.Series, s)
	}
	slices.SortFunc(d.Series, func(a, b Series) int {
		return cmp.Or(cmp.Compare(a.Room, b.Room), cmp.Compare(a.Quantity, b.Quantity))
	})
	for i, s := range d.Series {
		for _, r := range bySeries[s] {
			r.Series = i
			d.readings = append(d.readings, r)
		}
	}
	slices.SortFunc(d.readings, func(a, b Reading) int {
		return cmp.Or(a.Arrival.Compare(b.Arrival), a.Time.Compare(b.Time), a.Series-b.Series, cmp.Compare(a.Value, b.Value))
	})
	return d, nil
}

func (d *Data) read(path string, o Options, into map[Series][]Reading) (err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return err
		}
		defer file.Close()
	}
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return err
	}
	if len(rows) == 0 || !slices.Contains(rows[0], "time") {
		return usagef("no time column")
	}
	d.HasArrival = d.HasArrival || slices.Contains(rows[0], "arrival")
	for _, row := range rows[1:] {
		cells := map[string]string{}
		for i, name := range rows[0] {
			cells[name] = row[i]
		}
		room := cmp.Or(record.ID(cells["room"]), o.Room, DefaultRoom)
		if o.Room != "" && room != o.Room {
			continue
		}
		stamp, stampOK := parseTime(cells["time"], o)
		arrival, arrivalOK := parseTime(cmp.Or(cells["arrival"], cells["time"]), o)
		unit := drivers.Unit(cells["unit"])
		if q, long := cells["quantity"]; long {
			cells = map[string]string{q: cells["value"]}
		}
		for name, cell := range cells {
			if cell == "" || name == "time" || name == "room" || name == "arrival" {
				continue
			}
			number, err := strconv.ParseFloat(cell, 64)
			conversion, unitErr := quantity.From(record.Quantity(name), unit)
			if err != nil || unitErr != nil || !stampOK || !arrivalOK {
				d.Report.BadRows++
				break
			}
			s := Series{room, record.Quantity(name)}
			into[s] = append(into[s], Reading{0, stamp, arrival, conversion.Apply(number)})
		}
	}
	return nil
}

func parseTime(text string, o Options) (time.Time, bool) {
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		t, err = time.ParseInLocation(time.DateTime, text, cmp.Or(o.Timezone, time.UTC))
	}
	return t.UTC(), err == nil
}
