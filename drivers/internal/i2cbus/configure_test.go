package i2cbus_test

import (
	"strings"
	"testing"

	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/i2cbus"
)

func TestConfigure(t *testing.T) {
	type sensors = []drivertest.Keys
	second := func(keys drivertest.Keys) drivertest.Keys { keys["address"] = 0x77; return keys }
	for _, tc := range []struct {
		name    string
		sensors sensors
		want    string
	}{
		{"two addresses", sensors{{}, {"address": 0x77}}, ""},
		{"two buses", sensors{{}, {"bus": "/dev/i2c-3"}}, ""},
		{"two channels, two muxes", sensors{behind(0x70, 0), behind(0x70, 1), behind(0x71, 0)}, ""},
		{"twice", sensors{{}, {"bus": "/dev/i2c-01"}}, "address: on /dev/i2c-1, another sensor (chip) already has 0x76;"},
		{"twice on a channel", sensors{behind(0x70, 2), behind(0x70, 2)}, "already has 0x76 behind channel 2"},
		{"upstream, then behind", sensors{{}, behind(0x70, 2)}, "put both behind"},
		{"behind, then upstream", sensors{behind(0x70, 2), {}}, "put both behind"},
		{"at its own mux", sensors{behind(0x76, 0)}, "address of a multiplexer"},
		{"at an earlier mux", sensors{second(behind(0x76, 0)), behind(0x70, 0)}, "address of a multiplexer"},
		{"at a later mux", sensors{{}, second(behind(0x76, 0))}, "mux: on /dev/i2c-1, the chip at 0x76 has"},
		{"decimal", sensors{{"address": 76}}, "use 0x76 or 0x77"},
		{"wraps to a good address", sensors{{"address": 0x176}}, "use 0x76 or 0x77"},
		{"not a bus", sensors{{"bus": "1"}}, `bus: "1" is not an I2C bus; write it like "/dev/i2c-1"`},
		{"no channel", sensors{{"mux": 0x70}}, "mux_channel: give"},
		{"no mux", sensors{{"mux_channel": 0}}, "mux: give"},
		{"bad channel", sensors{behind(0x70, 8)}, "0 to 7"},
		{"bad mux claims nothing", sensors{behind(0, 0), {}}, "0x70 to 0x77"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			table := &drivertest.Table{}
			setup := drivertest.Setup(t, table)
			for _, table.Keys = range tc.sensors {
				i2cbus.Configure(setup, "chip", 0x76, 0x77)
			}
			if got := table.Rejected; len(got) != min(len(tc.want), 1) || !strings.Contains(strings.Join(got, ""), tc.want) {
				t.Errorf("rejected %q, want %q", got, tc.want)
			}
		})
	}
}

// This goes through periph, whose wording the advice depends on.
func TestBusThatDoesNotExist(t *testing.T) {
	table := &drivertest.Table{Keys: drivertest.Keys{"bus": "/dev/i2c-65535"}}
	err := write(t.Context(), i2cbus.Configure(drivertest.Setup(t, table), "chip", 0x76), 1)
	if err == nil || !strings.Contains(err.Error(), "/dev/i2c-65535 does not exist; switch I2C on") {
		t.Errorf("Read = %v, want the advice to switch I2C on", err)
	}
}
