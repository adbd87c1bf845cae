// Package testroom gives tests the rows of real and of simulated rooms, whose
// head counts are the truth.
package testroom

import (
	"encoding/csv"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/model/record"
)

// Real are the labelled rooms that docs/development/estimators.md credits.
var Real = []record.Room{
	New("mons", 72), New("ou44-1", 461), New("ou44-2", 419), New("robod-1", 486), New("robod-3", 413), New("zwolle-1", 75), New("zwolle-2", 60),
}

// New returns a room with slots of five minutes.
func New(id record.ID, volume record.Volume) record.Room {
	return record.Room{ID: id, Volume: volume, Interval: 5 * time.Minute, Timezone: time.UTC}
}

// Shared returns the path of a file of the public data sets, or skips the test.
func Shared(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "../../../../../../shared/data", name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		t.Skip("the labelled rooms are not part of the repository:", err)
	}
	return path
}

// Read returns parts of a real room, which are "train" and "test".
func Read(t testing.TB, room record.ID, parts ...string) (rows []occupancy.Row) {
	t.Helper()
	for _, part := range parts {
		file, err := os.Open(Shared(t, "occupancy/"+string(room)+"-"+part+".csv"))
		if err != nil {
			t.Fatal(err)
		}
		lines, err := csv.NewReader(file).ReadAll()
		if err := errors.Join(err, file.Close()); err != nil {
			t.Fatal(err)
		}
		for _, cells := range lines[1:] {
			var row occupancy.Row
			row.Time, err = time.Parse(time.DateTime, cells[0])
			if err != nil {
				t.Fatal(err)
			}
			for column, cell := range cells {
				if number, err := strconv.ParseFloat(cell, 64); err == nil {
					row.Values = append(row.Values, record.Value{Quantity: record.Quantity(lines[0][column]), Number: number})
				}
			}
			row.Values.Sort()
			rows = append(rows, row)
		}
	}
	return rows
}
