package scan

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/i2cmodel"
	"roomgate/drivers/internal/settingstest"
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
func wantChips(t *testing.T, rig *i2cmodel.Rig, muxes []int, want ...string) []Finding {
	t.Helper()
	findings, err := I2C(t.Context(), rig.Buses, I2COptions{Paths: []string{i2cTestBus, i2cTestBus}, Muxes: muxes})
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
		used.Write(i2cmodel.Hex("01 43 83"))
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
		upstream := rig.Started(sdp8xx.Driver, settingstest.Keys{"bus": i2cTestBus})
		behind := rig.Started(sdp8xx.Driver, settingstest.Keys{"bus": i2cTestBus, "address": 0x26, "mux": 0x70, "mux_channel": 2})
		rig.Configure(sdp8xx.Driver, settingstest.Keys{"bus": i2cTestBus, "address": 0x26, "mux": 0x71, "mux_channel": 0})
		wantChips(t, rig, nil, "|0x70: a multiplexer", "|0x71: the configured multiplexer does not answer",
			"|0x25: in use by a configured sdp8xx sensor",
			"|0x26 behind channel 2 of multiplexer 0x70: in use", "sdp8xx|0x26 behind channel 3")
		rig.Expect(upstream, "differential_pressure=10")
		rig.Expect(behind, "differential_pressure=10")
	})
}

func TestI2CErrors(t *testing.T) {
	onI2C(t, i2cmodel.Chips{0x62: &i2cmodel.SCD4x{}}, func(t *testing.T, rig *i2cmodel.Rig) {
		_, err := I2C(t.Context(), rig.Buses, I2COptions{Paths: []string{"/dev/ttyUSB0"}})
		rig.ExpectError(err, "not an I2C bus")
		_, err = I2C(t.Context(), rig.Buses, I2COptions{Paths: []string{i2cTestBus}, Muxes: []int{70}})
		rig.ExpectError(err, "use 0x70 to 0x77")

		release := make(chan struct{})
		defer close(release)
		hung := &i2cmodel.Bus{Fault: func(i2cbus.Address, []byte) string { <-release; return "" }}
		i2cbus.BorrowWith(rig.Buses, 64999, hung.Open)
		findings, err := I2C(t.Context(), rig.Buses, I2COptions{Paths: []string{"/dev/i2c-64999", i2cTestBus}, Muxes: []int{0x72}})
		rig.ExpectError(err, "/dev/i2c-64999 is stuck")
		rig.ExpectError(err, "no multiplexer was found at 0x72")
		if len(findings) != 1 {
			t.Errorf("the healthy bus gave %v", findings)
		}

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := I2C(ctx, rig.Buses, I2COptions{Paths: []string{i2cTestBus}}); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: %v", err)
		}
	})
}
