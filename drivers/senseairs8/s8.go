// Package senseairs8 reads the Senseair S8 CO2 sensor.
//
// It uses the Modbus address to which any S8 answers, so the sensor needs a
// port of its own. A value that the sensor flags as faulty is no reading.
package senseairs8

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/freshair"
	"roomgate/drivers/internal/modbuswire"
	"roomgate/drivers/internal/serialbus"
	"roomgate/drivers/internal/warmup"
	"roomgate/drivers/scan"
	"roomgate/gateway/platform/retry"
)

// Driver is `driver = "senseair-s8"`.
var Driver = drivers.Driver{Name: name, Configure: configure, Probe: scan.SerialProbe{Ask: identify}}

const (
	name  = "senseair-s8"
	model = "S8"

	co2 drivers.ChannelName = "co2"

	anySensor    modbuswire.Unit = 0xFE
	replyTimeout                 = 500 * time.Millisecond
	cycle                        = 4 * time.Second
)

// Wire addresses. The data sheet counts from 1.
const (
	inputStatus   = 0x00
	inputCO2      = 0x03
	inputSensorID = 0x1D

	holdingAcknowledgement = 0x00
	holdingCommand         = 0x01
	holdingABCPeriod       = 0x1F
)

const (
	commandBackgroundCalibration = 0x7C06
	backgroundCalibrationDone    = 1 << 5
	factoryABCHours              = 180
)

// faults are the status bits, from bit 0 on.
var faults = []string{"fatal error", "offset regulation error", "algorithm error", "output error", "self-diagnosis error", "out of range", "memory error"}

type device struct {
	port            *serialbus.Port
	client          *modbuswire.Client
	autoCalibration *bool // nil leaves the sensor as it is
	warmup          warmup.Timer
}

func configure(setup drivers.Setup) drivers.Device {
	port := serialbus.Claim(setup, serialbus.Requirements{Driver: name, Exclusive: true, FixedMode: true})
	d := &device{port: port, client: newClient(port), warmup: warmup.Read(setup.Settings, 0)}
	if on := setup.Settings.Bool("auto_calibration", true); setup.Settings.Has("auto_calibration") {
		d.autoCalibration = &on
	}
	return d
}

func newClient(port *serialbus.Port) *modbuswire.Client {
	return &modbuswire.Client{Line: modbuswire.RTU(port), Unit: anySensor, Timeout: replyTimeout}
}

// identify returns no error, as a fault of the port shows again in the rest of the scan.
func identify(ctx context.Context, port *serialbus.Port) (finding drivers.Finding, _ error) {
	if id, err := newClient(port).Read(ctx, modbuswire.Input, inputSensorID, 2); err == nil {
		finding = drivers.Finding{Driver: name, Note: fmt.Sprintf("a Senseair sensor with ID %X, probably an S8", id)}
	}
	return finding, nil
}

func (d *device) Channels() []drivers.Channel {
	return []drivers.Channel{{Name: co2, Unit: drivers.PPM}}
}

func (d *device) Start(ctx context.Context) error {
	if _, _, err := d.measure(ctx); err != nil || d.autoCalibration == nil {
		return err
	}
	hours, err := d.holding(ctx, holdingABCPeriod)
	switch on := *d.autoCalibration; {
	case err != nil:
		return err
	case on && hours == 0:
		return d.write(ctx, holdingABCPeriod, factoryABCHours)
	case !on && hours != 0:
		return d.write(ctx, holdingABCPeriod, 0)
	}
	return nil
}

func (d *device) Read(ctx context.Context) ([]drivers.Value, error) {
	status, ppm, err := d.measure(ctx)
	if ppm == 0 { // It is silent, or has not measured since it got power.
		d.warmup.Restart()
	}
	if err != nil {
		return nil, err
	}
	// Starting again cures no fault, so it is the value's error, not the device's.
	if err := fault(status); err != nil {
		return []drivers.Value{{Channel: co2, Err: err}}, nil //nolint:nilerr // The value carries it.
	}
	if ppm == 0 {
		return nil, fmt.Errorf("%w: the %s has not measured yet", drivers.ErrNotReady, model)
	}
	if err := d.warmup.Check(); err != nil {
		return nil, err
	}
	return []drivers.Value{{Channel: co2, Number: float64(ppm)}}, nil
}

func (d *device) Calibrate(ctx context.Context, ppm int) (string, error) {
	if err := freshair.Check(model, ppm); err != nil {
		return "", err
	}
	// A fault does not bar the way: calibration is the cure for some.
	_, before, err := d.measure(ctx)
	if err != nil {
		return "", err
	}
	if err := d.write(ctx, holdingAcknowledgement, 0); err != nil {
		return "", err
	}
	if err := d.write(ctx, holdingCommand, commandBackgroundCalibration); err != nil {
		return "", err
	}
	for range 3 {
		if err := retry.Sleep(ctx, cycle); err != nil {
			return "", err
		}
		acknowledged, err := d.holding(ctx, holdingAcknowledgement)
		if err != nil {
			return "", err
		}
		if acknowledged&backgroundCalibrationDone != 0 {
			return freshair.Outcome(model, ppm, before), nil
		}
	}
	return "", errors.New("the S8 declined the calibration, as it does in unsteady air; leave it in still outdoor air for some minutes and try again")
}

func (d *device) measure(ctx context.Context) (status uint16, ppm int, err error) {
	data, err := d.client.Read(ctx, modbuswire.Input, inputStatus, inputCO2+1)
	if err != nil {
		return 0, 0, d.explain(err)
	}
	return binary.BigEndian.Uint16(data), int(int16(binary.BigEndian.Uint16(data[2*inputCO2:]))), nil
}

func (d *device) holding(ctx context.Context, address uint16) (uint16, error) {
	data, err := d.client.Read(ctx, modbuswire.Holding, address, 1)
	if err != nil {
		return 0, d.explain(err)
	}
	return binary.BigEndian.Uint16(data), nil
}

func (d *device) write(ctx context.Context, address, value uint16) error {
	return d.explain(d.client.Write(ctx, address, value))
}

// explain replaces advice that is meant for RS-485 devices.
func (d *device) explain(err error) error {
	exception, refused := errors.AsType[modbuswire.Exception](err)
	switch {
	case refused:
		return fmt.Errorf("the device on %s refused a request with Modbus exception %02X; check that it is an S8", d.port.Name(), byte(exception))
	case errors.Is(err, modbuswire.ErrNoAnswer):
		return fmt.Errorf("no answer from an S8 on %s; check its 5 V supply, and that its TxD goes to RX and its RxD to TX", d.port.Name())
	case errors.Is(err, modbuswire.ErrGarbled):
		return fmt.Errorf("no answer with a good checksum on %s, only other bytes; check the wiring, and that nothing else writes to the port", d.port.Name())
	}
	return err
}

func fault(status uint16) error {
	var names []string
	for bit, name := range faults {
		if status&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil
	}
	return fmt.Errorf("the S8 reports %s; if this lasts, check its 5 V supply, then calibrate it in outdoor air or replace it", strings.Join(names, ", "))
}
