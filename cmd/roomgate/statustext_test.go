package main

import (
	"encoding/json"
	"strings"
	"testing"

	"roomgate/gateway/model/record"
)

func TestStatusShowsWhatAnEstimateHolds(t *testing.T) {
	for occupancy, want := range map[string]string{
		`{"count":8,"model":"forest"}`:                                            "8 (forest)|co2 742 ppm",
		`{"count":8,"model":"mass_balance","low":6,"high":11,"air_changes":2.38}`: "8, likely 6 to 11 (mass_balance)|co2 742 ppm, 2.4 air changes/h",
		`{"count":1,"model":"presence"}`:                                          "at least 1 (presence)|co2 742 ppm",
	} {
		var s record.Status
		if err := json.Unmarshal([]byte(`{"rooms":[{"values":{"co2":742},"occupancy":`+occupancy+`}]}`), &s); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(roomTable(s)[1][3:], "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
