// Package scd4x reads the Sensirion SCD40, SCD41 and SCD43 CO2 sensors.
//
// The chip measures every five seconds, so a shorter interval has gaps.
// Settings go to its RAM on each start and are never persisted, because its
// EEPROM is rated for 2000 writes. It follows datasheet 1.5, whose example
// reply prints a wrong first CRC (7B for 33).
package scd4x

import (
	"cmp"
	"context"
	"errors"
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

// Driver is `driver = "scd4x"`.
var Driver = drivers.Driver{Name: name, Configure: configure, Probe: scan.I2CProbe{
	Addresses: addresses, Identify: dataReady.Identifies(name, "SCD4x"),
}}

var addresses = []i2cbus.Address{0x62}

const name = "scd4x"

var (
	wake         = sensirion.Command{Code: 0x36F6, Wait: 30 * time.Millisecond}
	stop         = sensirion.Command{Code: 0x3F86, Wait: 500 * time.Millisecond}
	reinitialise = sensirion.Command{Code: 0x3646, Wait: 30 * time.Millisecond}
	start        = sensirion.Command{Code: 0x21B1}
	fetch        = sensirion.Command{Code: 0xEC05, Wait: time.Millisecond, Words: 3}
	recalibrate  = sensirion.Command{Code: 0x362F, Wait: 400 * time.Millisecond, Words: 1}
	// dataReady is legal both idle and measuring, unlike the serial number.
	dataReady = sensirion.Command{Code: 0xE4B8, Wait: time.Millisecond, Words: 1}
)

type device struct {
	sensirion.Sampler
	settings []sensirion.Setting
}

func configure(setup drivers.Setup) drivers.Device {
	chip := i2cbus.Configure(setup, name, addresses...)
	return &device{
		Sampler: sensirion.Sampler{Chip: chip, Ready: dataReady, ReadyMask: 0x07FF, Fetch: fetch, Warmup: warmup.Read(setup.Settings, 0)},
		settings: slices.Concat(
			sensirion.ReadTemperatureOffset(setup.Settings).Setting(0x241D, math.MaxUint16/175.0),
			sensirion.ReadAltitude(setup.Settings).Setting(0x2427, 1),
			sensirion.ReadPressure(setup.Settings).Setting(0xE000, 1),
			sensirion.ReadAutoCalibration(setup.Settings).Setting(0x2416, 1),
		),
	}
}

func (d *device) Start(ctx context.Context) error {
	chip := d.Chip.Begin(ctx)
	wake.TrySend(chip)
	// A chip that is still measuring refuses nearly everything else.
	stop.TrySend(chip)
	// This frees a stalled chip, and drops the settings of an earlier run.
	reinitialise.Send(chip)
	for _, s := range d.settings {
		sensirion.Command{Code: s.Code, Wait: time.Millisecond}.Send(chip, s.Word)
	}
	return d.measure(chip)
}

func (d *device) measure(chip *i2cbus.Session) error {
	d.Started()
	start.Send(chip)
	return chip.Err
}

func (d *device) Read(ctx context.Context) ([]drivers.Value, error) {
	return d.Measure(ctx, func(words []uint16) (ppm, celsius, percent float64) {
		return float64(words[0]), sensirion.Celsius(words[1]), 100 * sensirion.Fraction(words[2])
	})
}

func (d *device) Calibrate(ctx context.Context, ppm int) (string, error) {
	if err := cmp.Or(d.CheckCalibration(ppm, 3*time.Minute), ctx.Err()); err != nil {
		return "", err
	}
	// Once begun, this second of work is finished, or the chip would stay idle.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	chip := d.Chip.Begin(ctx)
	stop.Send(chip)
	if chip.Err != nil {
		return "", chip.Err
	}
	reply := recalibrate.Ask(chip, uint16(ppm))
	restartErr := d.measure(d.Chip.Begin(ctx))
	switch {
	case chip.Err != nil:
		return "", chip.Err
	case reply[0] == 0xFFFF:
		return "", errors.New("the sensor refused the calibration; leave it in steady air for 3 minutes and try again")
	case restartErr != nil:
		return "", fmt.Errorf("calibrated to %d ppm, but the sensor did not resume measuring: %w", ppm, restartErr)
	}
	return fmt.Sprintf("Calibrated to %d ppm, a correction of %+d ppm.", ppm, int(reply[0])-0x8000), nil
}
