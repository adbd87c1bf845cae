// Package sht3x reads the Sensirion SHT30, SHT31 and SHT35 temperature and
// humidity sensors.
//
// Each Read is one measurement, without clock stretching. The heater is never
// used. An SHT4x, which has the same addresses and framing, is refused before
// it is sent anything that would fire its heater.
package sht3x

import (
	"context"
	"fmt"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/sensirion"
	"roomgate/drivers/scan"
)

// Driver is `driver = "sht3x"`.
var Driver = drivers.Driver{Name: name, Configure: configure, Probe: scan.I2CProbe{
	Addresses: addresses, Identify: sensirion.SHT3xStatus.Identifies(name, "SHT3x"),
}}

var addresses = []i2cbus.Address{0x44, 0x45}

const name = "sht3x"

var (
	leavePeriodic = sensirion.Command{Code: 0x3093, Wait: 2 * time.Millisecond}
	reset         = sensirion.Command{Code: 0x30A2, Wait: 2 * time.Millisecond}
	measure       = sensirion.Command{Code: 0x2400, Wait: 16 * time.Millisecond, Words: 2}
)

type device struct{ chip i2cbus.Device }

func configure(setup drivers.Setup) drivers.Device {
	return device{i2cbus.Configure(setup, name, addresses...)}
}

func (device) Channels() []drivers.Channel { return sensirion.ClimateChannels() }

func (d device) Start(ctx context.Context) error {
	chip := d.chip.Begin(ctx)
	sensirion.SHT4xSerial.Ask(chip)
	if chip.Err == nil {
		return fmt.Errorf(`the chip at %s is an SHT4x; set driver = "sht4x"`, chip)
	}
	if sensirion.IsGlitch(chip.Err) {
		chip.Err = nil
	}
	leavePeriodic.TrySend(chip)
	// This also switches off a heater that another program left on.
	reset.Send(chip)
	sensirion.SHT3xStatus.Ask(chip)
	return chip.Err
}

func (d device) Read(ctx context.Context) ([]drivers.Value, error) {
	chip := d.chip.Begin(ctx)
	words := measure.Ask(chip)
	if sensirion.IsGlitch(chip.Err) {
		// On a Raspberry Pi this happens now and then, and a reset cures it.
		chip.Err = d.Start(ctx)
		words = measure.Ask(chip)
	}
	if chip.Err != nil {
		return nil, chip.Err
	}
	return sensirion.Climate(sensirion.Celsius(words[0]), 100*sensirion.Fraction(words[1])), nil
}
