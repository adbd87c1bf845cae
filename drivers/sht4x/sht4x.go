// Package sht4x reads the Sensirion SHT40, SHT41 and SHT45 temperature and
// humidity sensors.
//
// Each Read is one measurement. The heater is never used. An SHT3x, which has
// the same addresses and framing but another humidity scale, is refused.
package sht4x

import (
	"context"
	"fmt"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/sensirion"
	"roomgate/drivers/scan"
)

// Driver is `driver = "sht4x"`. Its probe goes first, as an SHT3x's upsets the chip.
var Driver = drivers.Driver{Name: name, Configure: configure, Probe: scan.I2CProbe{
	Addresses: addresses, First: true, Identify: sensirion.SHT4xSerial.Identifies(name, "SHT4x"),
}}

var addresses = []i2cbus.Address{0x44, 0x45, 0x46}

const name = "sht4x"

var (
	reset   = sensirion.Command{Code: 0x94, OneByte: true, Wait: 10 * time.Millisecond}
	measure = sensirion.Command{Code: 0xFD, OneByte: true, Wait: 10 * time.Millisecond, Words: 2}
)

type device struct{ chip i2cbus.Device }

func configure(setup drivers.Setup) drivers.Device {
	return device{i2cbus.Configure(setup, name, addresses...)}
}

func (device) Channels() []drivers.Channel { return sensirion.ClimateChannels() }

func (d device) Start(ctx context.Context) error {
	chip := d.chip.Begin(ctx)
	reset.TrySend(chip)
	sensirion.SHT4xSerial.Ask(chip)
	if sensirion.IsGlitch(chip.Err) {
		other := d.chip.Begin(ctx)
		sensirion.SHT3xStatus.Ask(other)
		if other.Err == nil {
			return fmt.Errorf(`the chip at %s is an SHT3x; set driver = "sht3x"`, chip)
		}
	}
	return chip.Err
}

func (d device) Read(ctx context.Context) ([]drivers.Value, error) {
	chip := d.chip.Begin(ctx)
	words := measure.Ask(chip)
	if sensirion.IsGlitch(chip.Err) { // A dip of the supply costs the measurement under way.
		chip.Err = d.Start(ctx)
		words = measure.Ask(chip)
	}
	if chip.Err != nil {
		return nil, chip.Err
	}
	return sensirion.Climate(sensirion.Celsius(words[0]), -6+125*sensirion.Fraction(words[1])), nil
}
