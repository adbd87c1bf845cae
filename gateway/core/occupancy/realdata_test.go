package occupancy

import (
	"encoding/csv"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"roomgate/gateway/model/record"
)

// realRooms are the labelled rooms that docs/development/estimators.md credits.
var realRooms = []struct {
	name   string
	volume record.Volume
}{{"robod-1", 486}, {"robod-3", 413}, {"ou44-1", 461}, {"ou44-2", 419}, {"zwolle-1", 75}, {"zwolle-2", 60}}

func readRealRows(t testing.TB, name string) []Row {
	t.Helper()
	file, err := os.Open(filepath.Join("../../../../shared/data/occupancy", name+".csv"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the labelled rooms are not part of the repository:", err)
	}
	check(t, err)
	defer file.Close()
	lines, err := csv.NewReader(file).ReadAll()
	check(t, err)
	rows := make([]Row, len(lines)-1)
	for i, cells := range lines[1:] {
		rows[i].Time, err = time.Parse(time.DateTime, cells[0])
		check(t, err)
		for column := 1; column < len(cells); column++ {
			if cells[column] == "" {
				continue
			}
			number, err := strconv.ParseFloat(cells[column], 64)
			check(t, err)
			rows[i].Values = append(rows[i].Values, record.Value{Quantity: record.Quantity(lines[0][column]), Number: number})
		}
	}
	return rows
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
