package scan_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"roomgate/drivers"
	"roomgate/drivers/all"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/i2cmodel"
	"roomgate/drivers/scan"
	"roomgate/drivers/sdp8xx"
)

// The models are on a bus that no machine has, so no kernel driver is in the way.
const i2cTestBus = "/dev/i2c-65000"

func onI2C(t *testing.T, chips i2cmodel.Chips, test func(*testing.T, *i2cmodel.Rig)) {
	i2cmodel.Run(t, chips, func(t *testing.T, rig *i2cmodel.Rig) {
		i2cbus.BorrowWith(rig.Buses, 65000, rig.Open)
		test(t, rig)
	})
}

// wantChips scans, and compares the start of each "driver|note" with want.
func wantChips(t *testing.T, rig *i2cmodel.Rig, muxes []int, want ...string) []drivers.Finding {
	t.Helper()
	findings, err := scan.I2C(t.Context(), rig.Buses, all.Drivers(), scan.I2COptions{Paths: []string{i2cTestBus, i2cTestBus}, Muxes: muxes})
	var got []string
	for _, f := range findings {
		got = append(got, f.Driver+"|"+strings.Replace(f.Note, " on "+i2cTestBus, "", 1))
	}
	if err != nil || !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Fatalf("found, with error %v:\n%s\nwant:\n%s", err, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return findings
}

func TestI2CIdentifiesEveryChipWithoutHarm(t *testing.T) {
	sht4x, scd30, used := &i2cmodel.SHT4x{}, i2cmodel.NewSCD30(nil), i2cmodel.NewADS1115()
	scd4x := &i2cmodel.SCD4x{Pacer: i2cmodel.Pacer{Measuring: true}}
	chips := i2cmodel.Chips{
		0x25: &i2cmodel.SDP8xx{}, 0x26: &i2cmodel.SDP8xx{Measuring: true, Samples: [][]byte{i2cmodel.Words(0, 0, 60)}},
		0x44: sht4x, 0x45: &i2cmodel.SHT3x{}, 0x48: i2cmodel.NewADS1115(), 0x4B: used, 0x61: scd30, 0x62: scd4x,
		0x76: &i2cmodel.BME280{ID: 0x60}, 0x77: &i2cmodel.BME280{ID: 0x58},
	}
	onI2C(t, chips, func(t *testing.T, rig *i2cmodel.Rig) {
		used.Write(drivertest.Hex("01 43 83"))
		findings := wantChips(t, rig, nil,
			"sdp8xx|0x25: Sensirion SDP810-500Pa", "sdp8xx|0x26", "sht4x|0x44", "sht3x|0x45",
			"ads1115|0x48: probably a TI ADS1115, which has no ID;", "ads1115|0x4B: probably a TI ADS1115, which has no ID and has been used",
			"scd30|0x61", "scd4x|0x62", "bme280|0x76: Bosch BME280", "bme280|0x77: Bosch BMP280")
		want := []string{`bus = "/dev/i2c-65000"`, "address = 0x77", "read.temperature = {}", "read.pressure = {}"}
		if got := findings[9].Keys; !slices.Equal(got, want) {
			t.Errorf("keys = %q, want %q", got, want)
		}
		if sht4x.Upsets != 0 || scd30.StoredWrites != 0 || !scd4x.Measuring {
			t.Error("a chip was disturbed")
		}
	})
}

func TestI2CLeavesStrangersAsTheyWere(t *testing.T) {
	expander, mux, highMux := &i2cmodel.Latch{Pins: 0x5A}, &i2cmodel.Mux{}, &i2cmodel.Mux{Control: 0x02}
	chips := i2cmodel.Chips{
		0x25: expander, 0x26: &i2cmodel.SDP8xx{Product: i2cmodel.Words(0x0301)}, 0x44: &i2cmodel.Latch{},
		0x48: &i2cmodel.Latch{}, 0x70: mux, 0x76: highMux, 0x77: &i2cmodel.BME280{ID: 0x55},
	}
	onI2C(t, chips, func(t *testing.T, rig *i2cmodel.Rig) {
		wantChips(t, rig, nil, "|0x25: something", "|0x26: something", "|0x44: something", "|0x48: something",
			"|0x70: perhaps a TCA9548A", "|0x76: perhaps a TCA9548A multiplexer; name it as one to scan behind it, for", "|0x77: Bosch BMP180")
		if expander.Pins != 0x5A || mux.Control != 0 || highMux.Control != 0x02 {
			t.Errorf("pins are %02X, channels %02X and %02X", expander.Pins, mux.Control, highMux.Control)
		}
	})
}

func TestI2CBehindANamedMux(t *testing.T) {
	mux := &i2cmodel.Mux{Control: 0x01, Behind: [8]i2cmodel.Chips{0: {0x44: &i2cmodel.SHT3x{}}, 7: {0x44: &i2cmodel.SHT4x{}}}}
	onI2C(t, i2cmodel.Chips{0x76: mux, 0x62: &i2cmodel.SCD4x{}}, func(t *testing.T, rig *i2cmodel.Rig) {
		findings := wantChips(t, rig, []int{0x76},
			"|0x76: a multiplexer", "scd4x|0x62:", "sht3x|0x44 behind channel 0", "sht4x|0x44 behind channel 7")
		want := []string{"address = 0x44", "mux = 0x76", "mux_channel = 7"}
		if got := findings[3].Keys[1:]; !slices.Equal(got, want) || mux.Control != 0 {
			t.Errorf("keys = %q, want %q; channels %02X are open", got, want, mux.Control)
		}
	})
}

func TestI2CDisturbsNoConfiguredSensor(t *testing.T) {
	measuring := func() i2cmodel.Chip { return &i2cmodel.SDP8xx{Samples: [][]byte{i2cmodel.Words(600, 0, 60)}} }
	mux := &i2cmodel.Mux{Behind: [8]i2cmodel.Chips{2: {0x26: measuring()}, 3: {0x26: measuring()}}}
	onI2C(t, i2cmodel.Chips{0x25: measuring(), 0x70: mux}, func(t *testing.T, rig *i2cmodel.Rig) {
		upstream := rig.Started(sdp8xx.Driver, drivertest.Keys{"bus": i2cTestBus})
		behind := rig.Started(sdp8xx.Driver, drivertest.Keys{"bus": i2cTestBus, "address": 0x26, "mux": 0x70, "mux_channel": 2})
		rig.Configure(sdp8xx.Driver, drivertest.Keys{"bus": i2cTestBus, "address": 0x26, "mux": 0x71, "mux_channel": 0})
		wantChips(t, rig, nil, "|0x70: a multiplexer", "|0x71: the configured multiplexer does not answer",
			"|0x25: in use by a configured sdp8xx sensor",
			"|0x26 behind channel 2 of multiplexer 0x70: in use", "sdp8xx|0x26 behind channel 3")
		drivertest.WantValues(t, upstream, "differential_pressure=10")
		drivertest.WantValues(t, behind, "differential_pressure=10")
	})
}

func TestI2CErrors(t *testing.T) {
	onI2C(t, i2cmodel.Chips{0x62: &i2cmodel.SCD4x{}}, func(t *testing.T, rig *i2cmodel.Rig) {
		_, err := scan.I2C(t.Context(), rig.Buses, all.Drivers(), scan.I2COptions{Paths: []string{"/dev/ttyUSB0"}})
		drivertest.WantError(t, err, "not an I2C bus")
		_, err = scan.I2C(t.Context(), rig.Buses, all.Drivers(), scan.I2COptions{Paths: []string{i2cTestBus}, Muxes: []int{70}})
		drivertest.WantError(t, err, "use 0x70 to 0x77")

		release := make(chan struct{})
		defer close(release)
		hung := &i2cmodel.Bus{Fault: func(i2cbus.Address, []byte) string { <-release; return "" }}
		i2cbus.BorrowWith(rig.Buses, 64999, hung.Open)
		findings, err := scan.I2C(t.Context(), rig.Buses, all.Drivers(), scan.I2COptions{Paths: []string{"/dev/i2c-64999", i2cTestBus}, Muxes: []int{0x72}})
		drivertest.WantError(t, err, "/dev/i2c-64999 is stuck")
		drivertest.WantError(t, err, "no multiplexer was found at 0x72")
		if len(findings) != 1 {
			t.Errorf("the healthy bus gave %v", findings)
		}

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := scan.I2C(ctx, rig.Buses, all.Drivers(), scan.I2COptions{Paths: []string{i2cTestBus}}); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: %v", err)
		}
	})
}

func TestI2CFindsTheChipOfANewDriver(t *testing.T) {
	const id = 0x61
	newcomer := drivers.Driver{Name: "newcomer", Probe: scan.I2CProbe{
		Addresses: []i2cbus.Address{0x23, 0x76, 0x77},
		Identify: func(chip *i2cbus.Session) drivers.Finding {
			if chip.ReadRegister(0xD0, 1)[0] != id {
				return drivers.Finding{}
			}
			return drivers.Finding{Driver: "newcomer", Note: "a new chip", Keys: []string{"gain = 2"}}
		},
	}}
	// One is at an address of its own, and one where another driver looks first.
	chips := i2cmodel.Chips{0x23: &i2cmodel.BME280{ID: id}, 0x76: &i2cmodel.BME280{ID: id}, 0x77: &i2cmodel.BME280{ID: 0x60}}
	onI2C(t, chips, func(t *testing.T, rig *i2cmodel.Rig) {
		wantChips(t, rig, nil, "|0x76: something", "bme280|0x77")
		findings, err := scan.I2C(t.Context(), rig.Buses, append(all.Drivers(), newcomer), scan.I2COptions{Paths: []string{i2cTestBus}})
		const want = `[{newcomer 0x23 on /dev/i2c-65000: a new chip [bus = "/dev/i2c-65000" address = 0x23 gain = 2]} ` +
			`{newcomer 0x76 on /dev/i2c-65000: a new chip [bus = "/dev/i2c-65000" address = 0x76 gain = 2]} ` +
			`{bme280 0x77 on /dev/i2c-65000: Bosch BME280 [bus = "/dev/i2c-65000" address = 0x77]}]`
		if got := fmt.Sprint(findings); err != nil || got != want {
			t.Errorf("found %s, %v\nwant  %s", got, err, want)
		}
	})
}

func TestI2CSendsTheProbesInOrder(t *testing.T) {
	onI2C(t, i2cmodel.Chips{}, func(t *testing.T, rig *i2cmodel.Rig) {
		wantChips(t, rig, nil)
		const want = "25: 3F F9, 25: 36 7C, 26: 3F F9, 26: 36 7C, 44: 89, 44: F3 2D, 45: 89, 45: F3 2D, 46: 89, " +
			"48: 01, 49: 01, 4A: 01, 4B: 01, 61: D1 00, 62: E4 B8"
		if got := strings.Join(rig.Writes(), ", "); got != want {
			t.Errorf("wrote %s\nwant  %s", got, want)
		}
	})
}
