// Package mhz19 reads Winsen's MH-Z19, MH-Z19B and MH-Z19C CO2 sensors.
//
// The B and C have no ready flag, and their warm-up values carry good
// checksums. So a restart between two reads is inferred, from a value that leaps
// after trouble on the line, leaps to a known start value, or leaps to about
// outdoor air and stands still there. A true change that looks like one is late
// by a warm-up at most.
package mhz19

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/freshair"
	"roomgate/drivers/internal/serialbus"
	"roomgate/drivers/internal/warmup"
	"roomgate/drivers/scan"
)

// Driver is `driver = "mhz19"`.
var Driver = drivers.Driver{Name: name, Configure: configure, Probe: scan.SerialProbe{Ask: identify}}

const (
	name  = "mhz19"
	model = "MH-Z19"

	co2                 drivers.ChannelName = "co2"
	internalTemperature drivers.ChannelName = "internal_temperature"

	// One bad frame must not cost a restart, and with it minutes of warm-up.
	attempts = 3

	// defaultWarmup is the B's. The C needs one minute, but cannot be told from it.
	defaultWarmup = 3 * time.Minute
)

var ranges = []int{2000, 5000, 10000}

type device struct {
	port            *serialbus.Port
	wantTemperature bool
	autoCalibration *bool  // nil leaves the sensor as it is
	pendingRange    uint16 // zero if there is none to send
	// settingLost is set from a restart until autoCalibration has been sent again.
	settingLost bool
	warmup      warmup.Timer
	history
}

func configure(setup drivers.Setup) drivers.Device {
	settings := setup.Settings
	d := &device{
		port:            serialbus.Claim(setup, serialbus.Requirements{Driver: name, Exclusive: true, FixedMode: true}),
		warmup:          warmup.Read(settings, defaultWarmup),
		wantTemperature: slices.ContainsFunc(setup.Reads, func(r drivers.Read) bool { return r.From == internalTemperature }),
	}
	if on := settings.Bool("auto_calibration", true); settings.Has("auto_calibration") {
		d.autoCalibration = &on
	}
	if ppm := settings.Int("range_ppm", ranges[0]); !slices.Contains(ranges, ppm) {
		settings.Reject("range_ppm", "%d is not a range of the %s; use 2000, 5000 or 10000", ppm, model)
	} else if settings.Has("range_ppm") {
		d.pendingRange = uint16(ppm)
	}
	return d
}

func (d *device) Channels() []drivers.Channel {
	channels := []drivers.Channel{{Name: co2, Unit: drivers.PPM}}
	if d.wantTemperature {
		channels = append(channels, drivers.Channel{Name: internalTemperature, Unit: drivers.Celsius})
	}
	return channels
}

func (d *device) Warmup() time.Duration { return defaultWarmup }

// Start sends only the settings that the user chose, since none can be read back.
func (d *device) Start(ctx context.Context) error {
	if _, err := d.measure(ctx); err != nil {
		return err
	}
	if d.pendingRange != 0 {
		if err := send(ctx, d.port, commandRange, [5]byte{3: byte(d.pendingRange >> 8), 4: byte(d.pendingRange)}); err != nil {
			return err
		}
		d.pendingRange = 0
	}
	return d.sendAutoCalibration(ctx)
}

// sendAutoCalibration follows every start, as the setting may not survive a loss of power.
func (d *device) sendAutoCalibration(ctx context.Context) error {
	d.settingLost = false
	if d.autoCalibration == nil {
		return nil
	}
	var data [5]byte
	if *d.autoCalibration {
		data[0] = 0xA0
	}
	return send(ctx, d.port, commandAutoCalibration, data)
}

func (d *device) Read(ctx context.Context) ([]drivers.Value, error) {
	m, err := d.measureReady(ctx)
	if err == nil && d.settingLost {
		err = d.sendAutoCalibration(ctx)
	}
	if err != nil {
		return nil, err
	}
	values := []drivers.Value{{Channel: co2, Number: float64(m.PPM)}}
	if d.wantTemperature {
		values = append(values, drivers.Value{Channel: internalTemperature, Number: float64(m.Celsius)})
	}
	return values, nil
}

func (d *device) Calibrate(ctx context.Context, ppm int) (string, error) {
	if err := freshair.Check(model, ppm); err != nil {
		return "", err
	}
	before, err := d.measureReady(ctx)
	if err != nil {
		return "", err
	}
	if err := send(ctx, d.port, commandZero, [5]byte{}); err != nil {
		return "", err
	}
	d.last = 0 // The leap to 400 is no restart.
	return freshair.Outcome(model, ppm, before.PPM) + " The sensor sends no confirmation, so check its next readings.", nil
}

func identify(ctx context.Context, port *serialbus.Port) (drivers.Finding, error) {
	m, err := readMeasurement(ctx, port, 1)
	if errors.Is(err, serialbus.ErrTimeout) {
		return drivers.Finding{}, nil
	}
	return drivers.Finding{Driver: name, Note: fmt.Sprintf("an %s, reading %d ppm", model, m.PPM)}, err
}
