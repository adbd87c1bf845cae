// Package bme280 reads the Bosch BME280, and the BMP280, which has no humidity.
//
// Each Read forces one measurement, so the chip sleeps and stays cool in
// between. It has no checksum: everything is read twice and must agree, which
// catches noise but not a fault that repeats.
package bme280

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/scan"
	"roomgate/gateway/platform/retry"
)

// Driver is `driver = "bme280"`.
var Driver = drivers.Driver{Name: name, Configure: configure, Probe: scan.I2CProbe{Addresses: addresses, Identify: identify}}

var addresses = []i2cbus.Address{0x76, 0x77}

const name = "bme280"

const (
	calibrationRegister         = 0x88
	idRegister                  = 0xD0
	resetRegister               = 0xE0
	humidityCalibrationRegister = 0xE1
	humidityControlRegister     = 0xF2
	statusRegister              = 0xF3
	controlRegister             = 0xF4
	dataRegister                = 0xF7

	idBME280 = 0x60
	idBMP280 = 0x58
	idBMP180 = 0x55

	resetCode   = 0xB6
	busyBits    = 0x09 // measuring, or loading the calibration
	sampleOnce  = 0x01 // humidity oversampling ×1
	forceSample = 0x25 // temperature and pressure oversampling ×1, forced mode
	sampled     = 0x24 // the same, asleep again
)

var errNoHumidity = errors.New("this chip is a BMP280, which has no humidity, whatever its board says; " +
	"list only read.temperature and read.pressure, or fit a BME280")

type device struct {
	chip          i2cbus.Device
	wantsHumidity bool

	hasHumidity bool
	calibration calibration
}

func configure(setup drivers.Setup) drivers.Device {
	isHumidity := func(read drivers.Read) bool { return read.From == "humidity" }
	return &device{
		chip:          i2cbus.Configure(setup, name, addresses...),
		wantsHumidity: len(setup.Reads) == 0 || slices.ContainsFunc(setup.Reads, isHumidity),
	}
}

func (*device) Channels() []drivers.Channel {
	return []drivers.Channel{
		{Name: "temperature", Unit: drivers.Celsius},
		{Name: "pressure", Unit: drivers.Hectopascal},
		{Name: "humidity", Unit: drivers.Percent},
	}
}

func (d *device) Start(ctx context.Context) error {
	id, err := d.readTwice(ctx, idRegister, 1)
	if err != nil {
		return err
	}
	if id[0] != idBME280 && id[0] != idBMP280 {
		return fmt.Errorf("the chip at %s has the ID 0x%02X, so it is no BME280 or BMP280; run `roomgate scan`", d.chip, id[0])
	}
	d.hasHumidity = id[0] == idBME280
	if err := d.chip.Write(ctx, resetRegister, resetCode); err != nil {
		return err
	}
	// Until it is idle, the calibration reads as zeros.
	if err := d.awaitIdle(ctx, 0); err != nil {
		return err
	}
	d.calibration, err = d.readCalibration(ctx)
	return err
}

func (d *device) Read(ctx context.Context) ([]drivers.Value, error) {
	// A board that was swapped between two reads would give believable nonsense.
	current, err := d.readCalibration(ctx)
	if err != nil {
		return nil, err
	}
	if current != d.calibration {
		return nil, fmt.Errorf("the chip at %s has been replaced by another", d.chip)
	}
	data, err := d.measure(ctx)
	if err != nil {
		return nil, err
	}
	m, ok := d.calibration.compensate(data)
	if !ok {
		return nil, fmt.Errorf("%s delivered no measurement; check its power supply", d.chip)
	}
	values := []drivers.Value{
		{Channel: "temperature", Number: math.Round(m.celsius*100) / 100},
		{Channel: "pressure", Number: math.Round(m.pascals) / 100},
	}
	switch {
	case d.hasHumidity && m.hasHumidity:
		values = append(values, drivers.Value{Channel: "humidity", Number: math.Round(m.percent*100) / 100})
	case d.hasHumidity:
		values = append(values, drivers.Value{Channel: "humidity", Err: errors.New("the chip skipped the humidity measurement")})
	case d.wantsHumidity:
		values = append(values, drivers.Value{Channel: "humidity", Err: errNoHumidity})
	}
	return values, nil
}

func (d *device) measure(ctx context.Context) ([]byte, error) {
	length := bmp280DataLength
	if d.hasHumidity {
		length = bme280DataLength
		// This takes effect with the write to the control register.
		if err := d.chip.Write(ctx, humidityControlRegister, sampleOnce); err != nil {
			return nil, err
		}
	}
	if err := d.chip.Write(ctx, controlRegister, forceSample); err != nil {
		return nil, err
	}
	if err := d.awaitIdle(ctx, sampled); err != nil {
		return nil, err
	}
	return d.readTwice(ctx, dataRegister, length)
}

// awaitIdle waits until the chip is not busy and its control register holds
// control. A sample takes 9.3 ms, and a reset 2.
func (d *device) awaitIdle(ctx context.Context, control byte) error {
	for range 10 {
		if err := retry.Sleep(ctx, 10*time.Millisecond); err != nil {
			return err
		}
		state, err := d.chip.ReadRegister(ctx, statusRegister, 2)
		if err != nil {
			return err
		}
		if state[0]&busyBits == 0 && state[1] == control {
			return nil
		}
	}
	return fmt.Errorf("%s answers but does not finish its work; check its power supply", d.chip)
}

func (d *device) readCalibration(ctx context.Context) (calibration, error) {
	data, err := d.readTwice(ctx, calibrationRegister, mainCalibrationLength)
	if err == nil && d.hasHumidity {
		var more []byte
		more, err = d.readTwice(ctx, humidityCalibrationRegister, humidityCalibrationLength)
		data = append(data, more...)
	}
	if err != nil {
		return calibration{}, err
	}
	c, ok := parseCalibration(data)
	if !ok {
		return c, fmt.Errorf("the calibration of %s is blank; check its power supply, or replace it", d.chip)
	}
	return c, nil
}

func (d *device) readTwice(ctx context.Context, register byte, length int) ([]byte, error) {
	first, err := d.chip.ReadRegister(ctx, register, length)
	if err != nil {
		return nil, err
	}
	second, err := d.chip.ReadRegister(ctx, register, length)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(first, second) {
		return nil, fmt.Errorf("two reads of %s differ; shorten the cable or lower the bus speed", d.chip)
	}
	return first, nil
}

// identify also reads before and after the ID, as a multiplexer can have these addresses.
func identify(ctx context.Context, chip i2cbus.Device) (drivers.Finding, error) {
	before, err := chip.Read(ctx, 1)
	if err != nil {
		return drivers.Finding{}, err
	}
	id, err := chip.ReadRegister(ctx, idRegister, 1)
	if err != nil {
		return drivers.Finding{}, err
	}
	after, err := chip.Read(ctx, 1)
	switch {
	case err != nil:
		return drivers.Finding{}, err
	case id[0] == idBME280:
		return drivers.Finding{Driver: name, Note: "Bosch BME280"}, nil
	case id[0] == idBMP280:
		keys := []string{"read.temperature = {}", "read.pressure = {}"}
		return drivers.Finding{Driver: name, Note: "Bosch BMP280, which has no humidity", Keys: keys}, nil
	case after[0] == idRegister:
		// A multiplexer took the register's number for channels to open.
		return scan.PossibleMux(before[0]), chip.Write(ctx, before[0])
	case id[0] == idBMP180:
		return drivers.Finding{Note: "Bosch BMP180, which no driver reads"}, nil
	}
	return drivers.Finding{}, nil
}
