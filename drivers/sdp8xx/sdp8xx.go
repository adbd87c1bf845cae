// Package sdp8xx reads the Sensirion SDP800, SDP801, SDP810 and SDP811
// differential pressure sensors, and turns pressure into air flow by the
// K-factor of the probe or fan.
//
// Flow has no direction. The chip's own temperature is not offered, because it
// is neither the room's nor the duct's.
package sdp8xx

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/sensirion"
	"roomgate/drivers/scan"
	"roomgate/gateway/platform/retry"
)

// Driver is `driver = "sdp8xx"`.
var Driver = drivers.Driver{Name: name, Configure: configure, Probe: scan.I2CProbe{Addresses: addresses, Identify: identify}}

var addresses = []i2cbus.Address{0x25, 0x26}

const (
	name = "sdp8xx"

	pressureChannel drivers.ChannelName = "differential_pressure"
	flowChannel     drivers.ChannelName = "air_flow"

	// A reading is the mean over half a second, since duct air is turbulent.
	samples     = 20
	sampleEvery = 25 * time.Millisecond
)

// start is continuous differential pressure, averaged until read. The chip
// has settled by the first sampleEvery.
var start = sensirion.Command{Code: 0x3615}

var errOverRange = errors.New("the pressure is beyond the sensor's range; check the tubes, or fit a model with a wider range")

type device struct {
	chip i2cbus.Device
	air  air
	// kFactor is in m³/h per √Pa, and 0 if flow is not wanted.
	kFactor float64
}

func configure(setup drivers.Setup) drivers.Device {
	return device{i2cbus.Configure(setup, name, addresses...), readAir(setup.Settings), readKFactor(setup)}
}

func (d device) Channels() []drivers.Channel {
	channels := []drivers.Channel{{Name: pressureChannel, Unit: drivers.Pascal}}
	if d.kFactor != 0 {
		channels = append(channels, drivers.Channel{Name: flowChannel, Unit: drivers.CubicMetresPerHour})
	}
	return channels
}

func (d device) Start(ctx context.Context) error {
	model, err := readModel(ctx, d.chip)
	if err != nil {
		return err
	}
	if model == "" {
		return fmt.Errorf("the chip at %s is not an SDP8xx; check `driver` and `address`", d.chip)
	}
	return start.Send(ctx, d.chip)
}

func (d device) Read(ctx context.Context) ([]drivers.Value, error) {
	reading, err := d.mean(ctx)
	if err != nil && !errors.Is(err, errOverRange) {
		return nil, err
	}
	pascals := d.air.truePascals(reading)
	values := []drivers.Value{{Channel: pressureChannel, Number: math.Round(pascals*1000) / 1000, Err: err}}
	if d.kFactor != 0 {
		flow := drivers.Value{Channel: flowChannel, Err: err}
		if err == nil {
			flow.Number, flow.Err = d.air.flow(d.kFactor, pascals)
		}
		values = append(values, flow)
	}
	return values, nil
}

func (d device) mean(ctx context.Context) (pascals float64, err error) {
	for range samples {
		if err := retry.Sleep(ctx, sampleEvery); err != nil {
			return 0, err
		}
		words, err := sensirion.ReadWords(ctx, d.chip, 3)
		if err != nil {
			return 0, err
		}
		ticks, ticksPerPascal := int16(words[0]), words[2]
		if ticksPerPascal == 0 {
			return 0, fmt.Errorf("%s sent a scale factor of 0; if that recurs, replace it", d.chip)
		}
		if ticks == math.MaxInt16 || ticks <= -math.MaxInt16 {
			return 0, errOverRange
		}
		pascals += float64(ticks) / float64(ticksPerPascal)
	}
	return pascals / samples, nil
}
