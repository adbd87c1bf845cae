// Package scd30 reads the Sensirion SCD30 CO2 sensor.
//
// The chip keeps its settings, and whether it is measuring, in non-volatile
// memory. So each is read first and written only if it differs, and a setting
// that the configuration leaves out stays as the chip has it.
//
// The chip stretches the clock for longer than a Raspberry Pi 0 to 4 waits.
// One failed transfer in a Read is tried again; a bus that the chip has hung
// needs a power cycle.
package scd30

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/sensirion"
	"roomgate/drivers/scan"
	"roomgate/gateway/platform/retry"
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
	chip     i2cbus.Device
	sampler  sensirion.Sampler
	settings []sensirion.Setting
	// firstSample is true until the first sample after Start has been seen.
	firstSample bool
}

func configure(setup drivers.Setup) drivers.Device {
	chip := i2cbus.Configure(setup, name, addresses...)
	return &device{
		chip:    chip,
		sampler: sensirion.Sampler{Chip: chip, Ready: dataReady, ReadyMask: 1, Fetch: fetch},
		settings: slices.Concat(
			[]sensirion.Setting{{Code: 0x4600, Word: periodSeconds}},
			sensirion.ReadAltitude(setup.Settings).Setting(0x5102, 1),
			sensirion.ReadTemperatureOffset(setup.Settings).Setting(0x5403, 100),
			sensirion.ReadAutoCalibration(setup.Settings).Setting(0x5306, 1),
		),
	}
}

func (d *device) Channels() []drivers.Channel { return sensirion.CO2Channels() }

func (d *device) Start(ctx context.Context) error {
	d.firstSample = true
	changed, err := d.store(ctx)
	if err != nil {
		return err
	}
	if !changed {
		measuring, err := d.isMeasuring(ctx)
		if measuring || err != nil {
			return err
		}
		if err := reset.Send(ctx, d.chip); err != nil {
			return err
		}
	}
	d.sampler.Started()
	// An argument of 0 drops any ambient pressure, which would override the altitude.
	return start.Send(ctx, d.chip, 0)
}

// store writes the settings that differ from the chip's. A code without a word reads one.
func (d *device) store(ctx context.Context) (changed bool, err error) {
	for _, setting := range d.settings {
		command := sensirion.Command{Code: setting.Code, Wait: pause, Words: 1}
		has, err := command.Ask(ctx, d.chip)
		if err != nil {
			return false, err
		}
		if has[0] == setting.Word {
			continue
		}
		changed = true
		if err := command.Send(ctx, d.chip, setting.Word); err != nil {
			return false, err
		}
	}
	return changed, nil
}

// isMeasuring empties the buffer and watches it for two periods, since no
// command tells. A new sample is left for Read.
func (d *device) isMeasuring(ctx context.Context) (bool, error) {
	if _, err := d.sampler.Take(ctx); err != nil {
		return false, err
	}
	d.sampler.Started()
	const polls = 16
	for range polls {
		if err := retry.Sleep(ctx, 2*periodSeconds*time.Second/polls); err != nil {
			return false, err
		}
		ready, err := dataReady.Ask(ctx, d.chip)
		if err != nil {
			return false, err
		}
		if ready[0] == 1 {
			return true, nil
		}
	}
	return false, nil
}

func (d *device) Read(ctx context.Context) ([]drivers.Value, error) {
	words, err := d.sampler.Next(ctx)
	if err != nil {
		return nil, err
	}
	ppm, celsius, percent := float(words[0:]), float(words[2:]), float(words[4:])
	if d.firstSample {
		d.firstSample = false
		if ppm == 0 { // A healthy chip may begin like that.
			return d.Read(ctx)
		}
	}
	if sum := ppm + celsius + percent; math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, errors.New("the sensor sent a value that is not a number; if that recurs, power-cycle or replace it")
	}
	return append([]drivers.Value{sensirion.CO2(ppm)}, sensirion.Climate(celsius, percent)...), nil
}

func float(words []uint16) float64 {
	return float64(math.Float32frombits(uint32(words[0])<<16 | uint32(words[1])))
}

func (d *device) Calibrate(ctx context.Context, ppm int) (string, error) {
	if err := d.sampler.CheckCalibration(ppm, 2*time.Minute); err != nil {
		return "", err
	}
	if err := recalibrate.Send(ctx, d.chip, uint16(ppm)); err != nil {
		return "", err
	}
	// The chip gives no result, but tells the last reference that it took.
	reference, err := recalibrate.Ask(ctx, d.chip)
	if err != nil {
		return "", fmt.Errorf("the calibration was sent but not confirmed: %w", err)
	}
	if int(reference[0]) != ppm {
		return "", fmt.Errorf("the sensor kept its reference of %d ppm; try again", reference[0])
	}
	return fmt.Sprintf("Calibrated to %d ppm. The sensor does not report the size of the correction.", ppm), nil
}
