// Package ads1115 reads voltage and current transmitters through the Texas
// Instruments ADS1115 analogue-to-digital converter.
//
// Inputs are measured against ground, one single-shot conversion at a time, so
// no input is given another's result. Sensors that share a chip take turns. The
// chip has no checksum, and nothing here can protect it from a voltage above
// its supply.
package ads1115

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/scan"
	"roomgate/gateway/platform/retry"
)

// Driver is `driver = "ads1115"`.
var Driver = drivers.Driver{Name: name, Configure: configure, Probe: scan.I2CProbe{Addresses: addresses, Identify: identify}}

var addresses = []i2cbus.Address{0x48, 0x49, 0x4A, 0x4B}

const name = "ads1115"

const (
	resultRegister        = 0x00
	configRegister        = 0x01
	highThresholdRegister = 0x03

	// convertBit starts a conversion, and reads 1 when there is none under way.
	convertBit = 0x8000
	// singleShot is against ground, at 128 samples a second, comparator off.
	singleShot = 0x4183

	// A reading is the mean of conversions over about 100 ms, which is a whole
	// number of mains cycles at both 50 and 60 Hz.
	conversions    = 10
	conversionTime = 9 * time.Millisecond
	// maxPolls outlasts a conversion at the slowest rate, which another
	// program may have begun.
	maxPolls = 20
)

type device struct {
	chip   *converter
	inputs []input
}

func configure(setup drivers.Setup) drivers.Device {
	chip := borrowConverter(setup)
	return device{chip, readInputs(setup, chip)}
}

func (d device) Channels() []drivers.Channel {
	var channels []drivers.Channel
	for _, in := range d.inputs {
		channels = append(channels, drivers.Channel{Name: in.channel(), Unit: in.unit()})
	}
	return channels
}

// Start ends continuous mode, and any conversion that is under way.
func (d device) Start(ctx context.Context) error {
	if err := d.chip.take(ctx); err != nil {
		return err
	}
	defer d.chip.release()
	return d.command(ctx, singleShot)
}

func (d device) Read(ctx context.Context) ([]drivers.Value, error) {
	if err := d.chip.take(ctx); err != nil {
		return nil, err
	}
	defer d.chip.release()
	// The chip ignores a start while it is busy, as after a cancelled Read.
	if err := d.command(ctx, singleShot); err != nil {
		return nil, err
	}
	var values []drivers.Value
	for _, in := range d.inputs {
		results, err := d.convert(ctx, in)
		if err != nil {
			return nil, err
		}
		number, err := in.interpret(results)
		values = append(values, drivers.Value{Channel: in.channel(), Number: number, Err: err})
	}
	return values, nil
}

func (d device) convert(ctx context.Context, in input) ([]int16, error) {
	results := make([]int16, conversions)
	for i := range results {
		if err := d.command(ctx, convertBit|singleShot|uint16(in.pin)<<12|uint16(in.gain)<<9); err != nil {
			return nil, err
		}
		result, err := d.chip.ReadRegister(ctx, resultRegister, 2)
		if err != nil {
			return nil, err
		}
		results[i] = int16(binary.BigEndian.Uint16(result))
	}
	return results, nil
}

// command writes config, and waits until the chip is idle and shows it.
func (d device) command(ctx context.Context, config uint16) error {
	if err := d.chip.Write(ctx, configRegister, byte(config>>8), byte(config)); err != nil {
		return err
	}
	for range maxPolls {
		if err := retry.Sleep(ctx, conversionTime); err != nil {
			return err
		}
		shown, err := d.chip.ReadRegister(ctx, configRegister, 2)
		if err != nil {
			return err
		}
		if binary.BigEndian.Uint16(shown) == config|convertBit {
			return nil
		}
	}
	return fmt.Errorf("%s answers but does not convert; check its power supply, "+
		"and run `roomgate scan` to see whether it is an ADS1115", d.chip)
}

// identify goes by the comparator's thresholds, which this driver leaves as they are at power-on.
func identify(ctx context.Context, chip i2cbus.Device) (drivers.Finding, error) {
	var registers []byte
	for register := byte(configRegister); register <= highThresholdRegister; register++ {
		word, err := chip.ReadRegister(ctx, register, 2)
		if err != nil {
			return drivers.Finding{}, err
		}
		registers = append(registers, word...)
	}
	config, thresholds := registers[:2], registers[2:]
	if !bytes.Equal(thresholds, []byte{0x80, 0x00, 0x7F, 0xFF}) {
		return drivers.Finding{}, nil
	}
	note := "probably a TI ADS1115, which has no ID"
	if !bytes.Equal(config, []byte{0x85, 0x83}) {
		note += " and has been used since power-on"
	}
	return drivers.Finding{Driver: name, Note: note + "; add a read table for each input"}, nil
}
