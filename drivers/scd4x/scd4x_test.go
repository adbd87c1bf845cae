package scd4x

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cmodel"
	"roomgate/drivers/internal/settingstest"
)

const (
	datasheetSample = "01 F4 33 66 67 A2 5E B9 3C"
	datasheetValues = "co2=500 temperature=25 humidity=37"
	capturedSample  = "02 2C A3 67 0D 36 4D 08 F1"
	capturedValues  = "co2=556 temperature=25.45 humidity=30.09"
)

func newChip() *i2cmodel.SCD4x {
	return &i2cmodel.SCD4x{Pacer: i2cmodel.Pacer{Sample: i2cmodel.Hex(datasheetSample)}}
}

func run(t *testing.T, test func(*testing.T, *i2cmodel.Rig, *i2cmodel.SCD4x)) {
	chip := newChip()
	i2cmodel.Run(t, i2cmodel.Chips{0x62: chip}, func(t *testing.T, rig *i2cmodel.Rig) {
		test(t, rig, chip)
		if chip.EEPROMWrites > 0 {
			t.Error("the EEPROM was written")
		}
	})
}

func TestEachReadWaitsForANewSample(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD4x) {
		chip.Queued = [][]byte{i2cmodel.Hex(capturedSample)}
		device := rig.Started(Driver, nil)
		began := time.Now()
		rig.Expect(device, capturedValues)
		rig.Expect(device, datasheetValues)
		if took := time.Since(began).Round(time.Second); took != 10*time.Second {
			t.Errorf("two samples took %v, want 10s", took)
		}
	})
}

func TestStartsFromAnyState(t *testing.T) {
	for name, prepare := range map[string]func(*i2cmodel.SCD4x){
		"still measuring": func(chip *i2cmodel.SCD4x) { chip.Measuring = true },
		"powered down":    func(chip *i2cmodel.SCD4x) { chip.Asleep = true },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(_ *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD4x) {
				prepare(chip)
				rig.Expect(rig.Started(Driver, nil), datasheetValues)
			})
		})
	}
}

func TestUnplugged(t *testing.T) {
	i2cmodel.PlugCycle(t, Driver, 0x62, func() i2cmodel.Chip { return newChip() }, datasheetValues)
}

func TestBrownOutRestoresSettings(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD4x) {
		device := rig.Started(Driver, settingstest.Keys{"altitude_m": 520.0})
		rig.Expect(device, datasheetValues)
		*chip = *newChip()
		rig.ExpectFailure(device, "check its power supply")
		rig.Start(device)
		rig.Expect(device, datasheetValues)
		if len(chip.Settings) != 1 || chip.Settings[0x2427] != 520 {
			t.Errorf("settings = %v, want the altitude alone", chip.Settings)
		}
	})
}

func TestStalledChipsLastSampleIsNoReading(t *testing.T) {
	run(t, func(_ *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD4x) {
		device := rig.Started(Driver, nil)
		time.Sleep(6 * time.Second)
		chip.Stall()
		time.Sleep(5 * time.Minute)
		rig.ExpectFailure(device, "stopped measuring")
		rig.Start(device)
		time.Sleep(time.Hour)
		rig.Expect(device, datasheetValues)
	})
}

func TestShortDeadlineAndCancellation(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, _ *i2cmodel.SCD4x) {
		device := rig.Started(Driver, nil)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := device.Read(ctx); !errors.Is(err, drivers.ErrNotReady) {
			t.Errorf("before the first sample: %v, want not ready", err)
		}
		ctx, cancel = context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if _, err := device.Read(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: %v", err)
		}
		rig.Expect(device, datasheetValues)
	})
}

func TestBadSamples(t *testing.T) {
	run(t, func(_ *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD4x) {
		device := rig.Started(Driver, nil)
		chip.Sample = i2cmodel.Words(0, 0x6667, 0x5EB9)
		rig.Expect(device, "co2=! temperature=25 humidity=37", "power supply")

		misprint := i2cmodel.Hex("01 F4 7B 66 67 A2 5E B9 3C")
		chip.Queued, chip.Sample = [][]byte{misprint}, i2cmodel.Hex(capturedSample)
		time.Sleep(5 * time.Second)
		rig.Expect(device, capturedValues)

		chip.Sample = misprint
		time.Sleep(5 * time.Second)
		rig.ExpectFailure(device, "wrong checksum")
	})
}

func TestSettings(t *testing.T) {
	run(t, func(_ *testing.T, rig *i2cmodel.Rig, _ *i2cmodel.SCD4x) {
		rig.Started(Driver, settingstest.Keys{"temperature_offset": 5.4, "pressure_hpa": 987.0, "auto_calibration": false})
		rig.ExpectWrites("62: 24 1D 07 E6 48", "62: E0 00 03 DB 42", "62: 24 16 00 00 81", "62: 21 B1")
	})
	for want, keys := range map[string]settingstest.Keys{
		"altitude_m: 3001 is out of range":  {"altitude_m": 3001.0},
		"pressure_hpa: 98700 is out":        {"pressure_hpa": 98700.0},
		"pressure_hpa: says the same":       {"pressure_hpa": 987.0, "altitude_m": 200.0},
		"temperature_offset: -1 is out":     {"temperature_offset": -1.0},
		"temperature_offset: NaN is out":    {"temperature_offset": math.NaN()},
		"address: 62 (0x3e) is not an addr": {"address": 62},
	} {
		i2cmodel.ExpectRejected(t, Driver, keys, want)
	}
}

func TestCalibrate(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD4x) {
		device := rig.Started(Driver, nil).(drivers.Calibrator)
		time.Sleep(time.Minute)
		_, err := device.Calibrate(rig.Context(), 480)
		rig.ExpectError(err, "not ready: the sensor must measure in steady air for 3 minutes first; 120 s")
		time.Sleep(2 * time.Minute)
		_, err = device.Calibrate(rig.Context(), 65536+480)
		rig.ExpectError(err, "use 400 to 2000")

		chip.Recalibration = i2cmodel.Hex("7F CE 7B")
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(100*time.Millisecond, cancel)
		outcome, err := device.Calibrate(ctx, 480)
		if want := "Calibrated to 480 ppm, a correction of -50 ppm."; outcome != want || err != nil {
			t.Errorf("Calibrate = %q, %v; want %q", outcome, err, want)
		}
		rig.ExpectWrites("62: 3F 86", "62: 36 2F 01 E0 B4", "62: 21 B1")
		rig.Expect(device, datasheetValues)

		time.Sleep(3 * time.Minute)
		chip.Recalibration = i2cmodel.Hex("FF FF AC")
		_, err = device.Calibrate(rig.Context(), 480)
		rig.ExpectError(err, "refused")
		rig.Expect(device, datasheetValues)
	})
}
