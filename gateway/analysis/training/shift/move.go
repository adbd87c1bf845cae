package shift

import (
	"maps"
	"slices"
	"time"

	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/model/record"
)

// Move returns new rows, in which each quantity is later by its duration. That
// should be a whole number of slots.
func Move(rows []occupancy.Row, by map[record.Quantity]time.Duration) []occupancy.Row {
	slots := map[time.Time]record.Values{}
	for _, row := range rows {
		for _, v := range row.Values {
			slot := row.Time.Add(by[v.Quantity]).UTC()
			slots[slot] = append(slots[slot], v)
		}
	}
	var moved []occupancy.Row
	for _, slot := range slices.SortedFunc(maps.Keys(slots), time.Time.Compare) {
		slots[slot].Sort()
		moved = append(moved, occupancy.Row{Time: slot, Values: slots[slot]})
	}
	return moved
}
