// Package scd30 reads the Sensirion SCD30 CO2 sensor.
//
// The chip keeps its settings, and whether it is measuring, in non-volatile
// memory. So each is read first and written only if it differs, and a setting
// that the configuration leaves out stays as the chip has it.
//
// The chip stretches the clock for longer than a Raspberry Pi 0 to 4, or
// i2c-gpio, waits. One failed transfer in a Read is tried again; a bus that the
// chip has hung needs a power cycle.
package scd30

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/sensirion"
	"roomgate/drivers/internal/warmup"
	"roomgate/drivers/scan"
)

// Driver is `driver = "scd30"`.
var Driver = drivers.Driver{Name: name, Configure: configure, Probe: scan.I2CProbe{
	Addresses: addresses, Identify: firmware.Identifies(name, "SCD30"),
}}

var addresses = []i2cbus.Address{0x61}

const (
	name = "scd30"
	// pause lies between any two transfers; the chip needs more than 3 ms.
	pause         = 10 * time.Millisecond
	periodSeconds = 2
)

var (
	start       = sensirion.Command{Code: 0x0010, Wait: pause}
	dataReady   = sensirion.Command{Code: 0x0202, Wait: pause, Words: 1}
	fetch       = sensirion.Command{Code: 0x0300, Wait: pause, Words: 6}
	recalibrate = sensirion.Command{Code: 0x5204, Wait: pause, Words: 1}
	firmware    = sensirion.Command{Code: 0xD100, Wait: pause, Words: 1}
	reset       = sensirion.Command{Code: 0xD304, Wait: 2 * time.Second}
)

type device struct {
	sensirion.Sampler
	settings []sensirion.Setting
}

func configure(setup drivers.Setup) drivers.Device {
	chip := i2cbus.Configure(setup, name, addresses...)
	return &device{
		Sampler: sensirion.Sampler{Chip: chip, Ready: dataReady, ReadyMask: 1, Fetch: fetch, Warmup: warmup.Read(setup.Settings, 0)},
		settings: slices.Concat(
			[]sensirion.Setting{{Code: 0x4600, Word: periodSeconds}},
			sensirion.ReadAltitude(setup.Settings).Setting(0x5102, 1),
			sensirion.ReadTemperatureOffset(setup.Settings).Setting(0x5403, 100),
			sensirion.ReadAutoCalibration(setup.Settings).Setting(0x5306, 1),
		),
	}
}

func (d *device) Start(ctx context.Context) error {
	chip := d.Chip.Begin(ctx)
	if changed := d.store(chip); !changed {
		if d.isMeasuring(chip) {
			return nil
		}
		reset.Send(chip)
	}
	d.Started()
	// An argument of 0 drops any ambient pressure, which would override the altitude.
	start.Send(chip, 0)
	return chip.Err
}

// store writes the settings that differ from the chip's. A code without a word reads one.
func (d *device) store(chip *i2cbus.Session) (changed bool) {
	for _, setting := range d.settings {
		command := sensirion.Command{Code: setting.Code, Wait: pause, Words: 1}
		if has := command.Ask(chip); has[0] != setting.Word {
			command.Send(chip, setting.Word)
			changed = true
		}
	}
	return changed
}

// isMeasuring empties the buffer and watches it for two periods, since no
// command tells. A new sample is left for Read.
func (d *device) isMeasuring(chip *i2cbus.Session) bool {
	d.Take(chip)
	d.Started()
	const polls = 16
	for range polls {
		chip.Sleep(2 * periodSeconds * time.Second / polls)
		if d.HasSample(chip) {
			return true
		}
	}
	return false
}

func (d *device) Read(ctx context.Context) ([]drivers.Value, error) {
	return d.Measure(ctx, func(words []uint16) (ppm, celsius, percent float64) {
		return float(words[0:]), float(words[2:]), float(words[4:])
	})
}

func float(words []uint16) float64 {
	return float64(math.Float32frombits(uint32(words[0])<<16 | uint32(words[1])))
}

func (d *device) Calibrate(ctx context.Context, ppm int) (string, error) {
	if err := d.CheckCalibration(ppm, 2*time.Minute); err != nil {
		return "", err
	}
	chip := d.Chip.Begin(ctx)
	recalibrate.Send(chip, uint16(ppm))
	if chip.Err != nil {
		return "", chip.Err
	}
	// The chip gives no result, but tells the last reference that it took.
	reference := recalibrate.Ask(chip)
	if chip.Err != nil {
		return "", fmt.Errorf("the calibration was sent but not confirmed: %w", chip.Err)
	}
	if int(reference[0]) != ppm {
		return "", fmt.Errorf("the sensor kept its reference of %d ppm; try again", reference[0])
	}
	return fmt.Sprintf("Calibrated to %d ppm. The sensor does not report the size of the correction.", ppm), nil
}
