// Package scd4x reads the Sensirion SCD40, SCD41 and SCD43 CO2 sensors.
//
// The chip measures every five seconds, so a shorter interval has gaps.
// Settings go to its RAM on each start and are never persisted, because its
// EEPROM is rated for 2000 writes. It follows datasheet 1.5, whose example
// reply prints a wrong first CRC (7B for 33).
package scd4x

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
	chip     i2cbus.Device
	sampler  sensirion.Sampler
	settings []sensirion.Setting
}

func configure(setup drivers.Setup) drivers.Device {
	chip := i2cbus.Configure(setup, name, addresses...)
	return &device{
		chip:    chip,
		sampler: sensirion.Sampler{Chip: chip, Ready: dataReady, ReadyMask: 0x07FF, Fetch: fetch},
		settings: slices.Concat(
			sensirion.ReadTemperatureOffset(setup.Settings).Setting(0x241D, math.MaxUint16/175.0),
			sensirion.ReadAltitude(setup.Settings).Setting(0x2427, 1),
			sensirion.ReadPressure(setup.Settings).Setting(0xE000, 1),
			sensirion.ReadAutoCalibration(setup.Settings).Setting(0x2416, 1),
		),
	}
}

func (d *device) Channels() []drivers.Channel { return sensirion.CO2Channels() }

func (d *device) Start(ctx context.Context) error {
	if err := wake.TrySend(ctx, d.chip); err != nil {
		return err
	}
	// A chip that is still measuring refuses nearly everything else.
	if err := stop.TrySend(ctx, d.chip); err != nil {
		return err
	}
	// This frees a stalled chip, and drops the settings of an earlier run.
	if err := reinitialise.Send(ctx, d.chip); err != nil {
		return err
	}
	for _, s := range d.settings {
		set := sensirion.Command{Code: s.Code, Wait: time.Millisecond}
		if err := set.Send(ctx, d.chip, s.Word); err != nil {
			return err
		}
	}
	return d.measure(ctx)
}

func (d *device) measure(ctx context.Context) error {
	d.sampler.Started()
	return start.Send(ctx, d.chip)
}

func (d *device) Read(ctx context.Context) ([]drivers.Value, error) {
	words, err := d.sampler.Next(ctx)
	if err != nil {
		return nil, err
	}
	climate := sensirion.Climate(sensirion.Celsius(words[1]), 100*sensirion.Fraction(words[2]))
	return append([]drivers.Value{sensirion.CO2(float64(words[0]))}, climate...), nil
}

func (d *device) Calibrate(ctx context.Context, ppm int) (string, error) {
	if err := d.sampler.CheckCalibration(ppm, 3*time.Minute); err != nil {
		return "", err
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	// Once begun, this second of work is finished, or the chip would stay idle.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := stop.Send(ctx, d.chip); err != nil {
		return "", err
	}
	correction, err := d.recalibrate(ctx, uint16(ppm))
	restartErr := d.measure(ctx)
	if err != nil {
		return "", err
	}
	if restartErr != nil {
		return "", fmt.Errorf("calibrated to %d ppm, but the sensor did not resume measuring: %w", ppm, restartErr)
	}
	return fmt.Sprintf("Calibrated to %d ppm, a correction of %+d ppm.", ppm, correction), nil
}

func (d *device) recalibrate(ctx context.Context, ppm uint16) (correction int, err error) {
	reply, err := recalibrate.Ask(ctx, d.chip, ppm)
	if err != nil {
		return 0, err
	}
	if reply[0] == 0xFFFF {
		return 0, errors.New("the sensor refused the calibration; leave it in steady air for 3 minutes and try again")
	}
	return int(reply[0]) - 0x8000, nil
}
