package trend

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func sharedFiles(t *testing.T, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("../../../../shared/data", pattern))
	if len(paths) == 0 {
		t.Skip("the real data is not beside the repository")
	}
	return paths
}

func TestRealExports(t *testing.T) {
	const fiveReadings = "13:00 co2=612 temperature=20 13:15 temperature=21 13:30 co2=871 temperature=22"
	for _, tc := range []struct {
		file, flags string
		readings    int
		begins      string
	}{
		{"exports/apogee.csv", "--map temperature=LIB.RM210.RMT:F", 5, fiveReadings},
		{"exports/hobo.csv", "", 5, fiveReadings},
		{"exports/home-assistant.csv", "", 5, fiveReadings},
		{"exports/spreadsheet-de.csv", "", 5, fiveReadings},
		{"exports/niagara.csv", "", 2, "13:00 co2=612 13:30 co2=871"},
		{"exports/aranet4.csv", "", 416*4 - 1, "2022-10-20T20:21:24 co2=1459 humidity=63 pressure=1015 temperature=22.5 2022"},
		{"exports/uci-occupancy.txt", "", 2665 * 5, "2015-02-02T14:19 co2=749.2 humidity=26.272 humidity_ratio=0.00476416302416414 light=585.2 temperature=23.7 2015-02-02T14:19:59"},
		{"exports/robod-room3-week.csv", "", 1440 * 20, "2021-09-06T16:00 air_flow=8.446974 co2=498.83334349999996 " +
			"cooling_coil_valve_command=0 cooling_coil_valve_position=1.6110465530000002 damper=100 fan_speed=0 humidity=73.15599823 light=87.12999725 " +
			"offcoil_air_temp=24.01683426 people=0 pm2_5=9.233333587999999 pressure=1005.1983640000001 pressure_across_filter=0 " +
			"sound=57.03333282 supply_air_humidity=93.08337402 supply_air_pressure=0 supply_temperature=25.54532814 " +
			"temperature=28.02499962 voc=20 wifi_devices=0 2021-09-06T16:05"},
		{"exports/metasys.csv", "", 4, "13:00 co2=612 temperature=21.5 13:10 co2=640 temperature=21.6"},
		{"exports/airgradient.csv", "", 6, "13:00 co2=612 humidity=44 temperature=21.5 13:05 co2=640 humidity=44 temperature=21.6"},
		{"exports/two-devices.csv", "", 4, "13:00 north.co2=612 south.co2=1400 13:05 north.co2=640 south.co2=1420"},
		{"exports/hobo-dots.csv", "", 4, "2024-03-05T23:30 temperature=20.1 2024-03-05T23:45 temperature=20.2 2024-03-06T00:00 temperature=20.3 2024-03-06T00:15"},
		{"exports/hobo-zone.csv", "", 2, "2024-01-15T13:00 temperature=20.5"},
		{"exports/hobo-brackets.csv", "", 2, "13:00 temperature=5 13:05 temperature=5.5"},
		{"exports/niagara-pair/*", "", 4, "13:00 supply_temperature=13 temperature=22 13:05 supply_temperature=14 temperature=23"},
		{"late/cherry-parkes.csv", "", 768, "2016-09-27T00:00 CP-103."},
		{"late/umts-1.csv", "", 9600, "2014-11-10T12:53:20 r1.supply_temperature=12.4375 2014-11-10T12:53:20.5 r1.supply_temperature=13.25"},
	} {
		t.Run(tc.file, func(t *testing.T) {
			d, err := Read(sharedFiles(t, tc.file), options(t, tc.flags))
			if err != nil {
				t.Fatal(err)
			}
			if got := spell(d); !strings.HasPrefix(got, tc.begins) || d.Len() != tc.readings || d.Report.BadRows > 0 {
				t.Errorf("got %d readings, %.600s\nwant %d, %s\n%s", d.Len(), got, tc.readings, tc.begins, reportText(t, d.Report))
			}
		})
	}
}

func TestRealExportsThatNeedAFlag(t *testing.T) {
	for file, says := range map[string]string{
		"exports/apogee.csv":     "add --map temperature=LIB.RM210.RMT:F",
		"exports/thingspeak.csv": `"field1", "field2"; name one with --map`,
	} {
		if _, err := Read(sharedFiles(t, file), Options{}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", file, err, says)
		}
	}
}

func TestLabelledRoomsKeepTheirColumnsNames(t *testing.T) {
	for _, path := range sharedFiles(t, "occupancy/*.csv") {
		content, _ := os.ReadFile(path)
		header, _, _ := strings.Cut(string(content), "\n")
		want := slices.Sorted(slices.Values(strings.Split(strings.TrimSpace(header), ",")[1:]))
		d, err := Read([]string{path}, Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, s := range d.Series {
			got = append(got, string(s.Quantity))
		}
		if !slices.Equal(got, want) || d.Report.BadRows > 0 {
			t.Errorf("%s has %v and %d bad rows, want %v", path, got, d.Report.BadRows, want)
		}
	}
}
