// Package ads1115 reads voltage and current transmitters through the Texas
// Instruments ADS1115 analogue-to-digital converter.
//
// Inputs are measured against ground, one single-shot conversion at a time, so
// no input is given another's result. Sensors that share a chip take turns. The
// chip has no checksum, and nothing here can protect it from a voltage above
// its supply.
package ads1115

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/scan"
)

// Driver is `driver = "ads1115"`.
var Driver = drivers.Driver{Name: name, Configure: configure, Probe: scan.I2CProbe{Addresses: addresses, Identify: identify}}

var addresses = []i2cbus.Address{0x48, 0x49, 0x4A, 0x4B}

const name = "ads1115"

const (
	resultRegister        = 0x00
	configRegister        = 0x01
	lowThresholdRegister  = 0x02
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

// converter is one chip, which the sensors on its inputs use in turn.
type converter struct {
	i2cbus.Device
	// turn is held while a sensor has the chip: there is one result register.
	turn *semaphore.Weighted

	// These are set while sensors are configured.
	supply  float64
	readers [4]string
}

type device struct {
	chip   *converter
	inputs []input
}

func configure(setup drivers.Setup) drivers.Device {
	place, placed := i2cbus.Share(setup, name, addresses...)
	chip := &converter{Device: place, turn: semaphore.NewWeighted(1)}
	if placed {
		chip = drivers.Borrow(setup.Buses, name+":"+place.String(), func() *converter { return chip })
	}
	return device{chip, readInputs(setup, chip)}
}

func (d device) Channels() (channels []drivers.Channel) {
	for _, in := range d.inputs {
		channel := drivers.Channel{Name: pins[in.pin]}
		if in.signal == (signal{}) {
			channel.Unit = drivers.Volt
		}
		channels = append(channels, channel)
	}
	return channels
}

// Start is a Read of no input, which ends continuous mode and any conversion under way.
func (d device) Start(ctx context.Context) error {
	_, err := device{chip: d.chip}.Read(ctx)
	return err
}

func (d device) Read(ctx context.Context) ([]drivers.Value, error) {
	switch err := d.chip.turn.Acquire(ctx, 1); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("no turn at %s came in time (%w); see the errors of the other sensors on that chip", d.chip, err)
	case err != nil:
		return nil, err
	}
	defer d.chip.turn.Release(1)
	chip := d.chip.Begin(ctx)
	// The chip ignores a start while it is busy, as after a cancelled Read.
	command(chip, singleShot)
	var values []drivers.Value
	for _, in := range d.inputs {
		results := make([]int16, conversions)
		for i := range results {
			config := convertBit | singleShot | uint16(in.pin)<<12 | uint16(in.gain)<<9
			command(chip, config)
			results[i] = int16(readWord(chip, resultRegister))
			if results[i] == 0 && readWord(chip, configRegister) != config {
				chip.Failf("%s was reset while it measured; check its power supply", chip)
			}
		}
		number, err := in.interpret(results)
		values = append(values, drivers.Value{Channel: pins[in.pin], Number: number, Err: err})
	}
	if chip.Err != nil {
		return nil, chip.Err
	}
	return values, nil
}

// command writes config, and waits until the chip is idle and shows it.
func command(chip *i2cbus.Session, config uint16) {
	chip.Write(configRegister, byte(config>>8), byte(config))
	for range maxPolls {
		chip.Sleep(conversionTime)
		if readWord(chip, configRegister) == config|convertBit {
			return
		}
	}
	chip.Failf("%s answers but does not convert; check its power supply, "+
		"and run `roomgate scan` to see whether it is an ADS1115", chip)
}

func readWord(chip *i2cbus.Session, register byte) uint16 {
	return binary.BigEndian.Uint16(chip.ReadRegister(register, 2))
}

// identify goes by the comparator's thresholds, which this driver leaves as they are at power-on.
func identify(chip *i2cbus.Session) drivers.Finding {
	config := readWord(chip, configRegister)
	low, high := readWord(chip, lowThresholdRegister), readWord(chip, highThresholdRegister)
	if low != 0x8000 || high != 0x7FFF {
		return drivers.Finding{}
	}
	note := "probably a TI ADS1115, which has no ID"
	if config != 0x8583 {
		note += " and has been used since power-on"
	}
	return drivers.Finding{Driver: name, Note: note + "; add a read table for each input"}
}
