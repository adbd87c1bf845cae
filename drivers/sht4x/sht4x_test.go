package sht4x

import (
	"testing"

	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/i2cmodel"
)

func TestVectors(t *testing.T) {
	chip := &i2cmodel.SHT4x{}
	i2cmodel.Run(t, i2cmodel.Chips{0x44: chip}, func(t *testing.T, rig *i2cmodel.Rig) {
		device := rig.Started(Driver, nil)
		for _, tc := range []struct{ sample, want string }{
			{"63 36 9A 5A 7C 0D", "temperature=22.82 humidity=38.18"},
			{"79 7C FC 5C 84 6C", "temperature=38.05 humidity=39.17"},
			{"66 66 93 80 00 A2", "temperature=25 humidity=56.5"},
			{"3A 00 DD E0 00 F7", "temperature=-5.35 humidity=100"},
			{"66 66 93 00 00 81", "temperature=25 humidity=0"},
		} {
			chip.Sample = drivertest.Hex(tc.sample)
			drivertest.WantValues(t, device, tc.want)
		}
		chip.Sample[0]++
		drivertest.WantFailure(t, device, "wrong checksum")
		if chip.Upsets != 0 {
			t.Error("the chip was heated, or sent SHT3x commands")
		}
	})
}

func TestADipOfTheSupplyCostsNoReading(t *testing.T) {
	i2cmodel.Run(t, i2cmodel.Chips{0x44: &i2cmodel.SHT4x{Sample: i2cmodel.Words(0x6666, 0x8000)}}, func(t *testing.T, rig *i2cmodel.Rig) {
		device := rig.Started(Driver, nil)
		rig.FailNext(i2cmodel.NoACK)
		drivertest.WantValues(t, device, "temperature=25 humidity=56.5")
	})
}

func TestUnplugged(t *testing.T) {
	newChip := func() i2cmodel.Chip { return &i2cmodel.SHT4x{Sample: i2cmodel.Words(0x6666, 0x8000)} }
	i2cmodel.PlugCycle(t, Driver, 0x44, newChip, "temperature=25 humidity=56.5")
}

func TestAnSHT3xIsRefused(t *testing.T) {
	i2cmodel.Run(t, i2cmodel.Chips{0x44: &i2cmodel.SHT3x{}}, func(t *testing.T, rig *i2cmodel.Rig) {
		drivertest.WantError(t, rig.Configure(Driver, nil).Start(drivertest.Context(t)), `set driver = "sht3x"`)
	})
}
