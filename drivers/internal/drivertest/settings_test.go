package drivertest

import "testing"

func TestAKeyOfTheWrongTypeIsRejected(t *testing.T) {
	table := &Table{Keys: Keys{"baud": "fast", "address": 3}}
	if baud, address, absent := table.Int("baud", 9600), table.Int("address", 1), table.Int("mux", 7); baud != 9600 || address != 3 || absent != 7 {
		t.Errorf("got %d, %d and %d", baud, address, absent)
	}
	WantRejected(t, table.Rejected, "baud: is a string")
}
