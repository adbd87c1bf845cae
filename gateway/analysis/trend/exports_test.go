package trend

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func sharedFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../../../../shared/data", name))
	if err != nil {
		t.Skipf("the real data is not beside the repository: %v", err)
	}
	return string(content)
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
		{"exports/robod-room3-week.csv", "", 1440 * 20, "2021-09-06T16:00 ahu_fan_speed=0 air_flow=8.446974 co2=498.83334349999996 " +
			"cooling_coil_valve_command=0 cooling_coil_valve_position=1.6110465530000002 damper=100 humidity=73.15599823 illuminance=87.12999725 " +
			"offcoil_air_temp=24.01683426 people=0 pm2_5=9.233333587999999 pressure=1005.1983640000001 pressure_across_filter=0 " +
			"sound_pressure_level=57.03333282 supply_air_humidity=93.08337402 supply_air_pressure=0 supply_temperature=25.54532814 " +
			"temperature=28.02499962 voc=20 wifi_connected_devices=0 2021-09-06T16:05"},
		{"late/cherry-parkes.csv", "", 768, "2016-09-27T00:00 CP-103."},
		{"late/umts-1.csv", "", 9600, "2014-11-10T12:53:20 r1.supply_temperature=12.4375 2014-11-10T12:53:20.5 r1.supply_temperature=13.25"},
		{"occupancy/robod-3-train.csv", "", 5184 * 9, "2021-09-07T08:00 air_flow=8.45 co2=498.83 humidity=73.16 light=87.13 people=1"},
	} {
		t.Run(tc.file, func(t *testing.T) {
			d, err := readText(t, sharedFile(t, tc.file), tc.flags)
			if err != nil {
				t.Fatal(err)
			}
			if got := spell(d); !strings.HasPrefix(got, tc.begins) || d.Len() != tc.readings || d.Report.BadRows > 0 {
				t.Errorf("got %d readings, %.600s\nwant %d, %s\n%s", d.Len(), got, tc.readings, tc.begins, reportText(t, d.Report))
			}
		})
	}
}

func TestApogeesTemperatureIsQuestioned(t *testing.T) {
	testRefusals(t, true, []refusal{{file: sharedFile(t, "exports/apogee.csv"), says: "add --map temperature=LIB.RM210.RMT:F"}})
}
