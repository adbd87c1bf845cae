package bme280

import (
	"math"
	"slices"
	"testing"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/i2cmodel"
)

const (
	// From the BMP280 datasheet.
	datasheetCalibration = "70 6B 43 67 18 FC 7D 8E 43 D6 D0 0B 27 0B 8C 00 F9 FF 8C 3C F8 C6 70 17 00 00"
	datasheetSample      = "65 5A C0 7E ED 00"
	// From a real BME280, as recorded by the periph project.
	capturedCalibration = "10 6E 6C 66 32 00 5D 95 B8 D5 D0 0B 77 1E 9D FF F9 FF AC 26 0A D8 BD 10 00 4B"
	capturedHumidity    = "6E 01 00 13 05 00 1E"
	capturedSample      = "4A 52 C0 80 96 C0 7A 76"
	capturedValues      = "temperature=23.72 pressure=1009.43 humidity=65.31"
)

func newBME280() *i2cmodel.BME280 {
	return &i2cmodel.BME280{
		ID: 0x60, Sample: drivertest.Hex(capturedSample),
		Calibration: drivertest.Hex(capturedCalibration), HumidityCalibration: drivertest.Hex(capturedHumidity),
	}
}

func newBMP280() *i2cmodel.BME280 {
	return &i2cmodel.BME280{ID: 0x58, Sample: drivertest.Hex(datasheetSample), Calibration: drivertest.Hex(datasheetCalibration)}
}

func run(t *testing.T, test func(*testing.T, *i2cmodel.Rig, *i2cmodel.BME280)) {
	chip := newBME280()
	i2cmodel.Run(t, i2cmodel.Chips{0x76: chip}, func(t *testing.T, rig *i2cmodel.Rig) { test(t, rig, chip) })
}

func TestVectors(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.BME280) {
		device := rig.Started(Driver, nil)
		drivertest.WantValues(t, device, capturedValues)
		rig.WantWrites("76: E0 B6", "76: F2 01", "76: F4 25")
		chip.Sample = drivertest.Hex("4A 52 C0 60 00 00 7A 76")
		drivertest.WantValues(t, device, "temperature=-18 pressure=940.21 humidity=59.24")
		chip.Sample = drivertest.Hex("4A 52 C0 80 96 C0 80 00")
		drivertest.WantValues(t, device, "temperature=23.72 pressure=1009.43 humidity=73.22")
		chip.Sample = drivertest.Hex("80 00 00 80 00 00 80 00")
		drivertest.WantFailure(t, device, "no measurement")
	})
}

func TestTemperatureThatEqualsTheMarkerIsReal(t *testing.T) {
	c, _ := parseCalibration(drivertest.Hex(capturedCalibration))
	if m, ok := c.compensate(drivertest.Hex("4A 52 C0 80 00 00")); !ok || math.Abs(m.celsius-22.97) > 0.01 {
		t.Errorf("got %+v, %t; want 22.97 °C", m, ok)
	}
}

func TestPressureThatEqualsTheMarkerIsReal(t *testing.T) {
	c, _ := parseCalibration(drivertest.Hex(capturedCalibration))
	if m, ok := c.compensate(drivertest.Hex("80 00 00 80 00 10")); !ok || math.Abs(m.pascals-64954) > 1 {
		t.Errorf("got %+v, %t; want 64954 Pa", m, ok)
	}
}

func TestAResetAtAnyMomentGivesNoWrongValue(t *testing.T) {
	for moment := range 12 {
		run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.BME280) {
			device, transfers := rig.Started(Driver, nil), 0
			rig.Fault = func(i2cbus.Address, []byte) string {
				if transfers == moment {
					chip.Write([]byte{resetRegister, resetCode})
				}
				transfers++
				return ""
			}
			if values, err := device.Read(t.Context()); err == nil && drivertest.Describe(values) != capturedValues {
				t.Errorf("a reset before transfer %d gave %v", moment, values)
			}
			rig.Fault = nil
			drivertest.Start(t, device)
			drivertest.WantValues(t, device, capturedValues)
		})
	}
}

func TestUnplugged(t *testing.T) {
	i2cmodel.PlugCycle(t, Driver, 0x76, func() i2cmodel.Chip { return newBME280() }, capturedValues)
}

func TestBMP280SoldAsBME280(t *testing.T) {
	const values = "temperature=25.08 pressure=1006.53"
	i2cmodel.Run(t, i2cmodel.Chips{0x76: newBMP280()}, func(t *testing.T, rig *i2cmodel.Rig) {
		drivertest.WantValues(t, rig.Started(Driver, nil), values+" humidity=!", "is a BMP280")
	})
	i2cmodel.Run(t, i2cmodel.Chips{0x76: newBMP280()}, func(t *testing.T, rig *i2cmodel.Rig) {
		drivertest.WantValues(t, rig.Started(Driver, nil, drivers.Read{From: "temperature"}, drivers.Read{From: "pressure"}), values)
	})
}

func TestSlowChipIsAwaited(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.BME280) {
		chip.Slowness = 30 * time.Millisecond
		device := rig.Started(Driver, nil)
		drivertest.WantValues(t, device, capturedValues)
		chip.Slowness = time.Hour
		drivertest.WantFailure(t, device, "does not finish")
	})
}

func TestFaults(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.BME280) {
		device := rig.Started(Driver, nil)
		chip.Noise = 1
		drivertest.WantFailure(t, device, "differ")
		chip.Calibration = drivertest.Hex(datasheetCalibration)
		drivertest.WantFailure(t, device, "replaced")
		for _, blank := range []byte{0x00, 0xFF} {
			chip.Calibration = slices.Repeat([]byte{blank}, 26)
			drivertest.WantError(t, device.Start(drivertest.Context(t)), "blank")
		}
		chip.ID = 0x55
		drivertest.WantError(t, device.Start(drivertest.Context(t)), "ID 0x55")
	})
}

func TestParseCalibration(t *testing.T) {
	got, _ := parseCalibration(drivertest.Hex(datasheetCalibration))
	want := calibration{27504, 26435, -1000, 36477, -10685, 3024, 2855, 140, -7, 15500, -14600, 6000, 0, 0, 0, 0, 0, 0}
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	for block, want := range map[string][6]float64{
		capturedHumidity:       {75, 366, 0, 309, 0, 30},
		"6E 01 00 FF 2E FE E2": {75, 366, 0, -2, -30, -30},
	} {
		c, _ := parseCalibration(drivertest.Hex(capturedCalibration + block))
		if got := [6]float64{c.h1, c.h2, c.h3, c.h4, c.h5, c.h6}; got != want {
			t.Errorf("%s: got %v, want %v", block, got, want)
		}
	}
}

func FuzzCalibration(f *testing.F) {
	f.Add(drivertest.Hex(datasheetCalibration), drivertest.Hex(datasheetSample))
	f.Add(drivertest.Hex(capturedCalibration+capturedHumidity), drivertest.Hex(capturedSample))
	f.Fuzz(func(t *testing.T, trimming, data []byte) {
		c, ok := parseCalibration(trimming)
		if !ok || len(data) != bmp280DataLength && len(data) != bme280DataLength {
			return
		}
		m, ok := c.compensate(data)
		if sum := m.celsius + m.pascals + m.percent; ok && (math.IsNaN(sum) || math.IsInf(sum, 0) || m.percent < 0 || m.percent > 100) {
			t.Errorf("%+v passed as a measurement", m)
		}
	})
}
