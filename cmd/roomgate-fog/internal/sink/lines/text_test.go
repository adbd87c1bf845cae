package lines

import (
	"encoding/json"
	"testing"
	"time"

	"roomgate/gateway/model/record"
)

func TestTable(t *testing.T) {
	const start = "2026-03-02 10:15:00  cp/1/lab            "
	for fields, want := range map[string]string{
		`"values":{"co2":742.4,"temperature":21},"occupancy":{"count":3},"wait_ms":6000`: "  742 ppm   21.0 °C    3 people ███",
		`"occupancy":{"count":1},"wait_ms":200000`:                                       "    - ppm      - °C    1 person █                     waited 3m20s for a late reading",
		`"occupancy":{"count":400},"rev":1,"late":true`:                                  "    - ppm      - °C  400 people ████████████████████  revision 1, late",
		`"missing":["co2","\u001b[2J"],"wait_ms":200000`:                                 `    - ppm      - °C    - people                       missing co2, missing "\x1b[2J"`,
		`"occupancy":{"count":-1}`:                                                       "    - ppm      - °C   -1 people",
		`"occupancy":{"count":1,"model":"presence","low":1,"high":9}`:                    "    - ppm      - °C   ≥1 person █",
		`"occupancy":{"count":2,"low":0,"high":4,"air_changes":2.38},"rev":1`:            "    - ppm      - °C    2 people ██                    likely 0 to 4, 2.4 air changes/h, revision 1",
	} {
		var tx record.Transaction
		if err := json.Unmarshal([]byte(`{"time":"2026-03-02T09:15:00Z","building":"cp","floor":"1","room":"lab",`+fields+`}`), &tx); err != nil {
			t.Fatal(err)
		}
		if got := string(new(table).line(&tx, time.FixedZone("", 3600))); got != start+want+"\n" {
			t.Errorf("%s:\n got %s\nwant %s", fields, got, start+want)
		}
	}
}
