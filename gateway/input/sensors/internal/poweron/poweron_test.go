package poweron

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/model/record"
)

var start = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

func TestCheck(t *testing.T) {
	const slot = 5 * time.Minute
	// A reading with ! must be refused, and any other must pass.
	for _, tc := range []struct {
		name     string
		q        record.Quantity
		every    time.Duration
		readings string
	}{
		{"a DS18B20 restarts", "temperature", slot, "20.5 85! 20.5"},
		{"it starts with the gateway", "temperature", slot, "85! 20.5"},
		{"it never measures", "temperature", time.Hour, "20.5 85! 85! 85! -127! 85! 21"},
		{"it has an offset", "temperature", slot, "20 84.5! 20"},
		{"it is not there", "temperature", slot, "-127! -127! 20"},
		{"a sauna", "temperature", slot, "20 45 70 85 85 84"},
		{"a fire", "temperature", time.Second, "20 60 21 79"},
		{"zero at a start", "temperature", slot, "22 0! 22"},
		{"frost", "temperature", slot, "0 1.5 0 0 -1 4 0"},
		{"a probe in a duct", "supply_temperature", slot, "85! 18 85! 85! 18"},
		{"heating water", "supply_temperature", slot, "84.5 85 85 60 85"},
		{"always at 85", "supply_temperature", slot, "85! 85 85"},
		{"a quantity of one's own, in °F", "return_temperature", slot, "70 185! 70 85 -196.6!"},
		{"other quantities", "light", slot, "20 85 0 1215 410 -127"},
		{"humidity", "humidity", slot, "45 0! 44 20 5 0"},

		{"an MH-Z19 restarts", "co2", 30 * time.Second, "800 1215! 1215! 410! 410! 410! 410! 410! 410! 805"},
		{"once a slot", "co2", slot, "650 1215! 1215! 410! 410! 410! 660"},
		{"in an empty room", "co2", time.Minute, "440 1215! 1215! 410! 410! 410! 410! 410! 438"},
		{"in a full room", "co2", time.Minute, "1200 1215 1215 410! 410! 1210"},
		{"only its 410 is seen", "co2", time.Minute, "900 410! 410! 410! 905"},
		{"behind Tasmota, with the gateway", "co2", time.Minute, "0! 410! 410! 2184"},
		{"other models", "co2", time.Minute, "900 0! 500! 500! 890 0! 388! 555! 555! 880 0! 400! 870"},
		{"a restart in a room at 410", "co2", time.Minute, "410 1215! 410 410"},
		{"an implausible value between", "co2", time.Minute, "900 65535 410! 900"},
		{"it really fell to 410", "co2", time.Minute, "900 410! 410! 410! 410! 410 410"},
		{"a room at its floor", "co2", slot, "400 400 410 410 410 400 480 410"},
		{"overnight", "co2", 10 * time.Hour, "1400 410"},
		{"the windows are opened", "co2", slot, "2800 1900 1215 700 410 405"},
		{"a class comes in", "co2", slot, "600 900 1215 1500"},
		{"fast changes", "co2", time.Second, "450 2600 420 1216 411"},
		{"round values", "co2", time.Second, "410 800 400 900 500 500 1200 1215 1230 555"},
		{"a lone value", "co2", slot, "1215"},
	} {
		var filter Filter
		for i, reading := range strings.Fields(tc.readings) {
			reading, refuse := strings.CutSuffix(reading, "!")
			number, _ := strconv.ParseFloat(reading, 64)
			err := filter.Check(tc.q, number, start.Add(time.Duration(i)*tc.every))
			if (err != nil) != refuse || refuse && !strings.HasPrefix(err.Error(), reading) {
				t.Errorf("%s: reading %d of %s gave %v", tc.name, i+1, tc.readings, err)
			}
		}
	}
}

func TestRealRoomsPass(t *testing.T) {
	files, _ := filepath.Glob("../../../../../../shared/data/occupancy/*.csv")
	if len(files) == 0 {
		t.Skip("the shared data is absent")
	}
	checked, refused := 0, 0
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(string(content))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		filters := make([]Filter, len(rows[0]))
		for _, row := range rows[1:] {
			at, err := time.Parse(time.DateTime, row[0])
			if err != nil {
				t.Fatal(err)
			}
			for i, cell := range row {
				q := record.Quantity(rows[0][i])
				if number, err := strconv.ParseFloat(cell, 64); err == nil && marksOf(q) != nil {
					checked++
					if err := filters[i].Check(q, number, at); err != nil {
						refused++
						t.Logf("%s, %s, after %g: %v", filepath.Base(file), row[0], filters[i].last, err)
					}
				}
			}
		}
	}
	t.Logf("refused %d of %d values", refused, checked)
	if checked == 0 || refused > 0 {
		t.Fail()
	}
}
