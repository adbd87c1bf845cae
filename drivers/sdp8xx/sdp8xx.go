// Package sdp8xx reads the Sensirion SDP800, SDP801, SDP810 and SDP811
// differential pressure sensors, and turns pressure into air flow by the
// K-factor of the probe or fan.
//
// Flow has no direction. The chip's own temperature is not offered, because it
// is neither the room's nor the duct's.
package sdp8xx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/sensirion"
	"roomgate/drivers/scan"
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

var (
	// start is continuous differential pressure, averaged until read. The chip
	// has settled by the first sampleEvery.
	start           = sensirion.Command{Code: 0x3615}
	stop            = sensirion.Command{Code: 0x3FF9, Wait: time.Millisecond}
	prepareIdentity = sensirion.Command{Code: 0x367C}
	readIdentity    = sensirion.Command{Code: 0xE102, Words: 6}

	models = map[byte]string{
		0x01: "SDP800-500Pa", 0x0A: "SDP810-500Pa", 0x04: "SDP801-500Pa",
		0x0D: "SDP811-500Pa", 0x02: "SDP800-125Pa", 0x0B: "SDP810-125Pa",
	}
)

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
	chip := d.chip.Begin(ctx)
	if _, ok := readModel(chip); !ok {
		chip.Failf("the chip at %s is not an SDP8xx; check `driver` and `address`", chip)
	}
	start.Send(chip)
	return chip.Err
}

func (d device) Read(ctx context.Context) ([]drivers.Value, error) {
	reading, err := mean(d.chip.Begin(ctx))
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

func mean(chip *i2cbus.Session) (pascals float64, err error) {
	for range samples {
		chip.Sleep(sampleEvery)
		words := sensirion.ReadWords(chip, 3)
		ticks, ticksPerPascal := int16(words[0]), words[2]
		switch {
		case chip.Err != nil:
			return 0, chip.Err
		case ticksPerPascal == 0:
			return 0, fmt.Errorf("%s sent a scale factor of 0; if that recurs, replace it", chip)
		case ticks == math.MaxInt16 || ticks <= -math.MaxInt16:
			return 0, errOverRange
		}
		pascals += float64(ticks) / float64(ticksPerPascal)
	}
	return pascals / samples, nil
}

// readModel stops the chip's measurement. It is not ok if the chip is of another family.
func readModel(chip *i2cbus.Session) (model string, ok bool) {
	stop.TrySend(chip)
	prepareIdentity.Send(chip)
	identity := readIdentity.Ask(chip)
	code := byte(identity[1] >> 8)
	return cmp.Or(models[code], fmt.Sprintf("SDP8xx (model 0x%02X)", code)), identity[0] == 0x0302
}

func identify(chip *i2cbus.Session) drivers.Finding {
	// A GPIO expander would take the probe for pin states. It gives itself
	// away first by a reply without a CRC; an idle SDP8xx gives no reply.
	sensirion.ReadWords(chip, 3)
	if errors.Is(chip.Err, i2cbus.ErrNoAnswer) {
		chip.Err = nil
	}
	if model, ok := readModel(chip); ok {
		return drivers.Finding{Driver: name, Note: "Sensirion " + model + "; for air flow, add k_factor and k_unit"}
	}
	return drivers.Finding{}
}
