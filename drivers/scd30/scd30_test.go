package scd30

import (
	"errors"
	"testing"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/i2cmodel"
)

const datasheetValues = "co2=439 temperature=27.24 humidity=48.81"

func newChip() *i2cmodel.SCD30 {
	return i2cmodel.NewSCD30(drivertest.Hex("43 DB CB 8C 2E 8F 41 D9 70 E7 FF F5 42 43 BF 3A 1B 74"))
}

func run(t *testing.T, test func(*testing.T, *i2cmodel.Rig, *i2cmodel.SCD30)) {
	chip := newChip()
	i2cmodel.Run(t, i2cmodel.Chips{0x61: chip}, func(t *testing.T, rig *i2cmodel.Rig) { test(t, rig, chip) })
}

func TestVectors(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD30) {
		chip.Stored[0x4600] = 1800
		device := rig.Started(Driver, nil)
		rig.WantWrites("61: 46 00 00 02 E3", "61: 00 10 00 00 81")
		drivertest.WantValues(t, device, datasheetValues)
		chip.Sample = drivertest.Hex("44 9C CF 40 00 08 C0 A8 6E 00 00 81 42 A0 2D 00 00 81")
		drivertest.WantValues(t, device, "co2=1250 temperature=-5.25 humidity=80")
	})
}

func TestUnplugged(t *testing.T) {
	i2cmodel.PlugCycle(t, Driver, 0x61, func() i2cmodel.Chip { return newChip() }, datasheetValues)
}

func TestOnlyTheFirstStartWritesToTheChipsMemory(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD30) {
		device := rig.Started(Driver, drivertest.Keys{"altitude_m": 520.0, "temperature_offset": 1.15, "auto_calibration": true})
		if got := [3]uint16{chip.Stored[0x5102], chip.Stored[0x5403], chip.Stored[0x5306]}; got != [3]uint16{520, 115, 1} {
			t.Errorf("stored %v", got)
		}
		chip.StoredWrites = 0
		for _, pause := range []time.Duration{0, time.Second, time.Hour} {
			time.Sleep(pause)
			drivertest.Start(t, device)
			drivertest.WantValues(t, device, datasheetValues)
		}
		if chip.StoredWrites != 0 {
			t.Errorf("%d writes on later starts", chip.StoredWrites)
		}
	})
}

func TestSettingsThatAreLeftOutStay(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD30) {
		chip.Measuring, chip.Stored[0x5102], chip.Stored[0x5306] = true, 520, 1
		drivertest.WantValues(t, rig.Started(Driver, nil), datasheetValues)
		if chip.StoredWrites != 0 {
			t.Errorf("%d writes", chip.StoredWrites)
		}
	})
}

func TestZeroIsWarmUpOnceAndThenAFault(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD30) {
		zero := i2cmodel.Words(0, 0, 0x41A0, 0, 0x4220, 0)
		chip.Queued = [][]byte{zero}
		device := rig.Started(Driver, nil)
		drivertest.WantValues(t, device, datasheetValues)
		chip.Sample = zero
		drivertest.Start(t, device)
		drivertest.WantValues(t, device, "co2=! temperature=20 humidity=40", "0 ppm")
	})
}

func TestARestartOfTheChipAlone(t *testing.T) {
	for _, warmup := range []time.Duration{0, time.Minute} {
		run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD30) {
			device := rig.Started(Driver, drivertest.Keys{"warmup": warmup})
			drivertest.WantValues(t, device, datasheetValues)
			chip.Queued = [][]byte{i2cmodel.Words(0, 0, 0x41A0, 0, 0x4220, 0)}
			if warmup > 0 {
				drivertest.WantNotReady(t, device)
				time.Sleep(warmup)
			}
			drivertest.WantValues(t, device, datasheetValues)
		})
	}
}

// The chip holds the clock for 150 ms in one transfer, which it has then carried out.
func TestTheDailyClockStretchCostsNoReading(t *testing.T) {
	for reason, patience := range map[string]time.Duration{"connection timed out": 100 * time.Millisecond, "input/output error": 35 * time.Millisecond} {
		for moment := range 12 {
			run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD30) {
				device := rig.Started(Driver, nil)
				time.Sleep(5 * time.Minute)
				var released time.Time
				transfers := 0
				rig.Fault = func(_ i2cbus.Address, write []byte) string {
					if transfers == moment {
						released = time.Now().Add(150 * time.Millisecond)
						if len(write) > 0 {
							chip.Write(write)
						} else {
							chip.Read(nil)
						}
					}
					transfers++
					if time.Now().Before(released) {
						time.Sleep(patience)
						return reason
					}
					return ""
				}
				drivertest.WantValues(t, device, datasheetValues)
			})
		}
	}
}

func TestFaults(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD30) {
		device := rig.Started(Driver, nil)
		rig.FailNext("input/output error") // The daily long clock stretch.
		drivertest.WantValues(t, device, datasheetValues)

		time.Sleep(3 * time.Second)
		chip.Stall()
		time.Sleep(time.Hour)
		drivertest.Start(t, device)
		drivertest.WantValues(t, device, datasheetValues)

		chip.Sample = i2cmodel.Words(0x7FC0, 0, 0x41A0, 0, 0x4220, 0)
		drivertest.WantFailure(t, device, "not a number")
		chip.Sample[0]++
		drivertest.WantFailure(t, device, "wrong checksum")
		chip.Stall()
		drivertest.WantFailure(t, device, "stopped measuring")
	})
}

func TestCalibrate(t *testing.T) {
	run(t, func(t *testing.T, rig *i2cmodel.Rig, chip *i2cmodel.SCD30) {
		chip.Stored[0x5204] = 450
		device := rig.Started(Driver, nil).(drivers.Calibrator)
		if _, err := device.Calibrate(drivertest.Context(t), 400); !errors.Is(err, drivers.ErrNotReady) {
			t.Errorf("right after the start: %v, want not ready", err)
		}
		time.Sleep(2 * time.Minute)
		if _, err := device.Calibrate(drivertest.Context(t), 400); err != nil {
			t.Error(err)
		}
		rig.WantWrites("61: 52 04 01 90 4C")
		drivertest.WantValues(t, device, datasheetValues)

		chip.IgnoresCalibration = true
		_, err := device.Calibrate(drivertest.Context(t), 420)
		drivertest.WantError(t, err, "kept its reference of 400 ppm")
	})
}
