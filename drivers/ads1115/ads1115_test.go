package ads1115

import (
	"context"
	"maps"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/i2cmodel"
)

type keys = drivertest.Keys

var (
	// qpm2100 is the Siemens duct sensor's CO2 output, as docs/reference/i2c.md has it.
	qpm2100 = keys{"signal": "0-10V", "divider": 4.0, "range": "0..2000"}
	loop    = keys{"signal": "4-20 mA", "shunt_ohms": 120.0, "range": "-35..35"}
	damper  = with(qpm2100, keys{"range": "0..100", "allow_zero": true, "allow_full_scale": true})
)

func with(base, changes keys) keys {
	changed := maps.Clone(base)
	maps.Copy(changed, changes)
	return changed
}

func read(from drivers.ChannelName, k keys) drivers.Read {
	return drivers.Read{From: from, Settings: &drivertest.Table{Keys: k}}
}

func TestTransmitters(t *testing.T) {
	// Results as the chip gives them at ±4.096 V.
	const perCount = 4.096 / 32768
	for _, tc := range []struct {
		name        string
		keys        keys
		pinVolts    float64
		want, fault string
	}{
		{"400 ppm", qpm2100, 0x0FA0 * perCount, "400", ""},
		{"1000 ppm", qpm2100, 0x2710 * perCount, "1000", ""},
		{"failed element", qpm2100, 0x4E20 * perCount, "!", "ain0 is at 10.00 V: the transmitter is over range or reports a fault"},
		{"failed element, divider 1.5 % off", qpm2100, 2.5 * 0.985, "!", "fault"},
		{"dead line", qpm2100, -2 * perCount, "!", "the line is open"},
		{"clipped", qpm2100, 0x7FFF * perCount, "!", "clipped"},
		{"above the supply", qpm2100, 3.6, "!", "clipped"},
		{"0-5 V", with(qpm2100, keys{"signal": "0-5V"}), 0.625, "1000", ""},
		{"0-10 V taken for 0-5 V", with(damper, keys{"signal": "0-5V"}), 1.5, "!", "beyond the signal"},
		{"2-10 V", with(damper, keys{"signal": "2-10V"}), 1.5, "50", ""},
		{"2-10 V open", with(damper, keys{"signal": "2-10V"}), 0, "!", "open"},
		{"damper shut", damper, -2 * perCount, "0", ""},
		{"damper open", damper, 2.52, "100", ""},
		{"reversed wires", damper, -0.25, "!", "polarity"},
		{"falling range", with(damper, keys{"range": "100..0"}), 0.5, "80", ""},
		{"16 mA", loop, 1.92, "17.5", ""},
		{"3.9 mA", loop, 0.468, "-35", ""},
		{"3.5 mA", loop, 0.42, "!", "3.50 mA: the loop is open"},
		{"20 mA", loop, 2.4, "!", "fault"},
		{"21.5 mA", with(loop, keys{"allow_full_scale": true}), 2.58, "!", "beyond the signal"},
		{"plain volts", keys{"divider": 4.0}, 1.25, "5", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			i2cmodel.Run(t, i2cmodel.Chips{0x48: i2cmodel.NewADS1115(tc.pinVolts)}, func(t *testing.T, rig *i2cmodel.Rig) {
				input := read("ain0", tc.keys)
				device := rig.Started(Driver, nil, input)
				if tc.fault == "" {
					drivertest.WantValues(t, device, "ain0="+tc.want)
				} else {
					drivertest.WantValues(t, device, "ain0="+tc.want, tc.fault)
				}
				if rejected := input.Settings.(*drivertest.Table).Rejected; rejected != nil {
					t.Errorf("rejected %q", rejected)
				}
			})
		})
	}
}

const allVolts = "ain0=0.5 ain1=1 ain2=2 ain3=3"

func newChip() *i2cmodel.ADS1115 { return i2cmodel.NewADS1115(0.5, 1, 2, 3) }

func TestNoInputGetsAnothersResult(t *testing.T) {
	chip := newChip()
	i2cmodel.Run(t, i2cmodel.Chips{0x48: chip}, func(t *testing.T, rig *i2cmodel.Rig) {
		chip.Write(drivertest.Hex("01 72 03")) // Left converting AIN3 continuously, 8 times a second.
		device := rig.Started(Driver, nil)
		drivertest.WantValues(t, device, allVolts)
		rig.WantWrites("48: 01 C3 83", "48: 01 D3 83", "48: 01 E3 83", "48: 01 F3 83")

		chip.Slowness = 20 * time.Millisecond
		chip.Write(drivertest.Hex("01 F3 83")) // Left by a cancelled Read.
		drivertest.WantValues(t, device, allVolts)

		chip.Slowness = time.Hour
		drivertest.WantFailure(t, device, "does not convert")
	})
}

func TestUnplugged(t *testing.T) {
	i2cmodel.PlugCycle(t, Driver, 0x48, func() i2cmodel.Chip { return newChip() }, allVolts)
}

func TestOneBadInputSparesTheOthers(t *testing.T) {
	i2cmodel.Run(t, i2cmodel.Chips{0x48: i2cmodel.NewADS1115(0, 0, 0.5, 4.5)}, func(t *testing.T, rig *i2cmodel.Rig) {
		device := rig.Started(Driver, keys{"supply_volts": 5.0}, read("ain1", loop), read("ain2", qpm2100), read("ain3", nil))
		drivertest.WantValues(t, device, "ain1=! ain2=400 ain3=4.5")
		if channels := device.Channels(); channels[1].Unit != "" || channels[2].Unit != drivers.Volt {
			t.Errorf("channels = %v; only a plain voltage has a known unit", channels)
		}
	})
}

func TestSensorsOnOneChipTakeTurns(t *testing.T) {
	i2cmodel.Run(t, i2cmodel.Chips{0x48: newChip()}, func(t *testing.T, rig *i2cmodel.Rig) {
		var devices []drivers.Polled
		for _, pin := range pins {
			devices = append(devices, rig.Configure(Driver, nil, read(pin, nil)))
		}
		// One is cut off in mid-conversion, and must still hand the chip on.
		brief, cancel := context.WithTimeout(t.Context(), 15*time.Millisecond)
		defer cancel()
		if _, err := devices[3].Read(brief); err == nil {
			t.Fatal("the read outlasted its deadline")
		}
		var rooms sync.WaitGroup
		for pin, want := range []float64{0.5, 1, 2, 3} {
			rooms.Go(func() {
				time.Sleep(time.Duration(pin) * 13 * time.Millisecond)
				for range 3 {
					startErr := devices[pin].Start(drivertest.Context(t))
					values, err := devices[pin].Read(drivertest.Context(t))
					if startErr != nil || err != nil || len(values) != 1 || values[0].Number != want {
						t.Errorf("ain%d = %v, %v, %v; want %v", pin, values, startErr, err, want)
					}
				}
			})
		}
		rooms.Wait()
	})
}

func TestConflictsOnOneChip(t *testing.T) {
	reads := func(pin drivers.ChannelName) []drivers.Read { return []drivers.Read{read(pin, nil)} }
	for _, tc := range []struct {
		name          string
		first, second []drivers.Read
		secondKeys    keys
		want          string
	}{
		{"two inputs", reads("ain0"), reads("ain1"), nil, ""},
		{"two chips", reads("ain0"), reads("ain0"), keys{"address": 0x49, "supply_volts": 5.0}, ""},
		{"one input", reads("ain0"), reads("ain0"), nil, `from: sensor "lab" already reads ain0 of 0x48`},
		{"all, then one", nil, reads("ain2"), nil, `from: sensor "lab" already reads ain2`},
		{"one, then all", reads("ain2"), nil, nil, `read: is missing, which means all inputs, but sensor "lab" already reads ain2`},
		{"two supplies", reads("ain0"), reads("ain1"), keys{"supply_volts": 5.0}, "supply_volts: is 5 here, but 3.3"},
		{"a bad key is told alone", reads("ain0"), reads("ain0"), keys{"mux": 0, "mux_channel": 0}, "mux: give"},
	} {
		setup := drivertest.Setup(t, &drivertest.Table{Keys: keys{"id": "lab"}}, tc.first...)
		Driver.Configure(setup)
		table := &drivertest.Table{Keys: tc.secondKeys}
		setup.Settings, setup.Reads = table, tc.second
		Driver.Configure(setup)
		got := table.Rejected
		for _, r := range tc.second {
			got = append(got, r.Settings.(*drivertest.Table).Rejected...)
		}
		if len(got) != min(len(tc.want), 1) || !strings.HasPrefix(strings.Join(got, ""), tc.want) {
			t.Errorf("%s: rejected %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestRejected(t *testing.T) {
	for _, tc := range []struct {
		from drivers.ChannelName
		keys keys
		want string
	}{
		{"co2", qpm2100, `from: "co2" is not an input`},
		{"ain3", qpm2100, "from: another quantity already reads ain3"},
		{"ain0", with(qpm2100, keys{"divider": nil}), "divider: 10 V would put 10 V on a chip that has 3.3 V"},
		{"ain0", with(qpm2100, keys{"divider": 0.25}), "divider: give"},
		{"ain0", with(qpm2100, keys{"divider": math.NaN()}), "divider: give"},
		{"ain0", with(qpm2100, keys{"shunt_ohms": 120.0}), "shunt_ohms: is for"},
		{"ain0", with(qpm2100, keys{"signal": "10V"}), "signal: give"},
		{"ain0", with(qpm2100, keys{"signal": nil}), "signal: give"},
		{"ain0", with(qpm2100, keys{"range": nil}), "range: give"},
		{"ain0", with(qpm2100, keys{"range": "0-2000"}), "range: give"},
		{"ain0", with(qpm2100, keys{"range": "0...2000"}), "range: give"},
		{"ain0", with(qpm2100, keys{"range": "5..5"}), "range: give"},
		{"ain0", with(qpm2100, keys{"range": "0..inf"}), "range: give"},
		{"ain0", with(loop, keys{"shunt_ohms": nil}), "shunt_ohms: give"},
		{"ain0", with(loop, keys{"shunt_ohms": 250.0}), "shunt_ohms: 20 mA would put 5 V"},
		{"ain0", with(loop, keys{"divider": 2.0}), "divider: is for a voltage"},
	} {
		table := &drivertest.Table{Keys: tc.keys}
		Driver.Configure(drivertest.Setup(t, &drivertest.Table{}, read("ain3", nil), drivers.Read{From: tc.from, Settings: table}))
		if len(table.Rejected) != 1 || !strings.HasPrefix(table.Rejected[0], tc.want) {
			t.Errorf("%v: rejected %q, want %q", tc.keys, table.Rejected, tc.want)
		}
	}
	drivertest.WantRefusal(t, Driver, keys{"supply_volts": 24.0}, "supply_volts: 24 is out of range")
}

func TestTheZeroOfAResetIsNoResult(t *testing.T) {
	chip := i2cmodel.NewADS1115(1.25)
	i2cmodel.Run(t, i2cmodel.Chips{0x48: chip}, func(t *testing.T, rig *i2cmodel.Rig) {
		device := rig.Started(Driver, nil, read("ain0", qpm2100))
		rig.Fault = func(_ i2cbus.Address, write []byte) string {
			if write[0] == resultRegister {
				*chip, rig.Fault = *i2cmodel.NewADS1115(1.25), nil
			}
			return ""
		}
		drivertest.WantFailure(t, device, "was reset")
	})
}
