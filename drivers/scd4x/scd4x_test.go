package scd4x

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/i2cmodel"
)

const (
	datasheetSample = "01 F4 33 66 67 A2 5E B9 3C"
	datasheetValues = "co2=500 temperature=25 humidity=37"
	capturedSample  = "02 2C A3 67 0D 36 4D 08 F1"
	capturedValues  = "co2=556 temperature=25.45 humidity=30.09"
)

func newChip() *i2cmodel.SCD4x {
	return &i2cmodel.SCD4x{Pacer: i2cmodel.Pacer{Sample: drivertest.Hex(datasheetSample)}}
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
		chip.Queued = [][]byte{drivertest.Hex(capturedSample)}
		device := rig.Started(Driver, nil)
		began := time.Now()
		drivertest.WantValues(t, device, capturedValues)
		drivertest.WantValues(t, device, datasheetValues)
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
			run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD4x) {
				prepare(chip)
				drivertest.WantValues(t, rig.Started(Driver, nil), datasheetValues)
			})
		})
	}
}

func TestUnplugged(t *testing.T) {
	i2cmodel.PlugCycle(t, Driver, 0x62, func() i2cmodel.Chip { return newChip() }, datasheetValues)
}

func TestBrownOutRestoresSettings(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD4x) {
		device := rig.Started(Driver, drivertest.Keys{"altitude_m": 520.0})
		drivertest.WantValues(t, device, datasheetValues)
		*chip = *newChip()
		drivertest.WantFailure(t, device, "check its power supply")
		drivertest.Start(t, device)
		drivertest.WantValues(t, device, datasheetValues)
		if len(chip.Settings) != 1 || chip.Settings[0x2427] != 520 {
			t.Errorf("settings = %v, want the altitude alone", chip.Settings)
		}
	})
}

func TestStalledChipsLastSampleIsNoReading(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD4x) {
		device := rig.Started(Driver, nil)
		time.Sleep(6 * time.Second)
		chip.Stall()
		time.Sleep(5 * time.Minute)
		drivertest.WantFailure(t, device, "stopped measuring")
		drivertest.Start(t, device)
		time.Sleep(time.Hour)
		drivertest.WantValues(t, device, datasheetValues)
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
		drivertest.WantValues(t, device, datasheetValues)
	})
}

func TestTheWarmUpFollowsARestartOfTheChipAlone(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD4x) {
		device := rig.Started(Driver, drivertest.Keys{"warmup": time.Minute})
		drivertest.WantValues(t, device, datasheetValues)
		chip.Measuring = false
		drivertest.WantFailure(t, device, "stopped measuring")
		drivertest.Start(t, device)
		drivertest.WantNotReady(t, device)
		time.Sleep(time.Minute)
		drivertest.WantValues(t, device, datasheetValues)
	})
}

func TestBadSamples(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD4x) {
		device := rig.Started(Driver, nil)
		chip.Sample = i2cmodel.Words(0, 0x6667, 0x5EB9)
		time.Sleep(5 * time.Second)
		drivertest.WantValues(t, device, "co2=! temperature=25 humidity=37", "power supply")

		misprint := drivertest.Hex("01 F4 7B 66 67 A2 5E B9 3C")
		chip.Queued, chip.Sample = [][]byte{misprint}, drivertest.Hex(capturedSample)
		time.Sleep(5 * time.Second)
		drivertest.WantValues(t, device, capturedValues)

		chip.Sample = misprint
		time.Sleep(5 * time.Second)
		drivertest.WantFailure(t, device, "wrong checksum")
	})
}

func TestSettings(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, _ *i2cmodel.SCD4x) {
		rig.Started(Driver, drivertest.Keys{"temperature_offset": 5.4, "pressure_hpa": 987.0, "auto_calibration": false})
		rig.WantWrites("62: 24 1D 07 E6 48", "62: E0 00 03 DB 42", "62: 24 16 00 00 81", "62: 21 B1")
	})
	for want, keys := range map[string]drivertest.Keys{
		"altitude_m: 3001 is out of range":  {"altitude_m": 3001.0},
		"pressure_hpa: 98700 is out":        {"pressure_hpa": 98700.0},
		"pressure_hpa: says the same":       {"pressure_hpa": 987.0, "altitude_m": 200.0},
		"temperature_offset: -1 is out":     {"temperature_offset": -1.0},
		"temperature_offset: NaN is out":    {"temperature_offset": math.NaN()},
		"address: 62 (0x3e) is not an addr": {"address": 62},
	} {
		drivertest.WantRefusal(t, Driver, keys, want)
	}
}

func TestCalibrate(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD4x) {
		device := rig.Started(Driver, nil).(drivers.Calibrator)
		time.Sleep(time.Minute)
		_, err := device.Calibrate(drivertest.Context(t), 480)
		drivertest.WantError(t, err, "not ready: the sensor must measure in steady air for 3 minutes first; 120 s")
		time.Sleep(2 * time.Minute)
		_, err = device.Calibrate(drivertest.Context(t), 65536+480)
		drivertest.WantError(t, err, "use 400 to 2000")

		chip.Recalibration = drivertest.Hex("7F CE 7B")
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(100*time.Millisecond, cancel)
		outcome, err := device.Calibrate(ctx, 480)
		if want := "Calibrated to 480 ppm, a correction of -50 ppm."; outcome != want || err != nil {
			t.Errorf("Calibrate = %q, %v; want %q", outcome, err, want)
		}
		rig.WantWrites("62: 3F 86", "62: 36 2F 01 E0 B4", "62: 21 B1")
		drivertest.WantValues(t, device, datasheetValues)

		time.Sleep(3 * time.Minute)
		chip.Recalibration = drivertest.Hex("FF FF AC")
		_, err = device.Calibrate(drivertest.Context(t), 480)
		drivertest.WantError(t, err, "refused")
		drivertest.WantValues(t, device, datasheetValues)
	})
}
