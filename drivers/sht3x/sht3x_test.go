package sht3x

import (
	"testing"

	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/i2cmodel"
)

const values = "temperature=25 humidity=50"

func newChip() *i2cmodel.SHT3x { return &i2cmodel.SHT3x{Sample: drivertest.Hex("66 66 93 80 00 A2")} }

func TestVectors(t *testing.T) {
	chip := newChip()
	i2cmodel.Run(t, i2cmodel.Chips{0x45: chip}, func(t *testing.T, rig *i2cmodel.Rig) {
		device := rig.Started(Driver, drivertest.Keys{"address": 0x45})
		drivertest.WantValues(t, device, values)
		for sample, want := range map[string]string{
			"63 36 9A 5A 7C 0D": "temperature=22.82 humidity=35.35",
			"79 7C FC 5C 84 6C": "temperature=38.05 humidity=36.14",
			"3A 00 DD E0 00 F7": "temperature=-5.35 humidity=87.5",
		} {
			chip.Sample = drivertest.Hex(sample)
			drivertest.WantValues(t, device, want)
		}
		chip.Sample[5]++
		drivertest.WantFailure(t, device, "wrong checksum")
	})
}

func TestUnplugged(t *testing.T) {
	i2cmodel.PlugCycle(t, Driver, 0x44, func() i2cmodel.Chip { return newChip() }, values)
}

func TestResetCuresALeftoverModeAndASporadicRefusal(t *testing.T) {
	chip := newChip()
	chip.Periodic, chip.Heater = true, true
	i2cmodel.Run(t, i2cmodel.Chips{0x44: chip}, func(t *testing.T, rig *i2cmodel.Rig) {
		device := rig.Started(Driver, nil)
		if chip.Heater {
			t.Error("the heater is still on")
		}
		chip.Wedged = true
		drivertest.WantValues(t, device, values)
	})
}

func TestAnSHT4xIsRefusedUnharmed(t *testing.T) {
	other := &i2cmodel.SHT4x{}
	i2cmodel.Run(t, i2cmodel.Chips{0x44: newChip()}, func(t *testing.T, rig *i2cmodel.Rig) {
		device := rig.Started(Driver, nil)
		rig.Chips[0x44] = other
		drivertest.WantError(t, device.Start(drivertest.Context(t)), `set driver = "sht4x"`)
		if other.Upsets != 0 {
			t.Error("it was sent SHT3x commands")
		}
		// Swapped in between two reads, its heated sample is no reading.
		drivertest.WantFailure(t, device, "no answer")
	})
}
