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
	"math"
	"slices"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/scan"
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

	resetCode        = 0xB6
	busyBits         = 0x09 // measuring, or loading the calibration
	oversamplingBits = 0x07
	sampleOnce       = 0x01 // humidity oversampling ×1
	forceSample      = 0x25 // temperature and pressure oversampling ×1, forced mode
	sampled          = 0x24 // the same, asleep again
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
	chip := d.chip.Begin(ctx)
	id := readTwice(chip, idRegister, 1)[0]
	if id != idBME280 && id != idBMP280 {
		chip.Failf("the chip at %s has the ID 0x%02X, so it is no BME280 or BMP280; run `roomgate scan`", chip, id)
	}
	d.hasHumidity = id == idBME280
	chip.Write(resetRegister, resetCode)
	// Until it is idle, the calibration reads as zeros.
	awaitIdle(chip, 0)
	d.calibration = d.readCalibration(chip)
	return chip.Err
}

func (d *device) Read(ctx context.Context) ([]drivers.Value, error) {
	chip := d.chip.Begin(ctx)
	// A board that was swapped between two reads would give believable nonsense.
	if d.readCalibration(chip) != d.calibration {
		chip.Failf("the chip at %s has been replaced by another", chip)
	}
	m, ok := d.calibration.compensate(d.measure(chip))
	if !ok {
		chip.Failf("%s delivered no measurement; check its power supply", chip)
	}
	if chip.Err != nil {
		return nil, chip.Err
	}
	values := []drivers.Value{
		{Channel: "temperature", Number: math.Round(m.celsius*100) / 100},
		{Channel: "pressure", Number: math.Round(m.pascals) / 100},
	}
	switch {
	case d.hasHumidity:
		values = append(values, drivers.Value{Channel: "humidity", Number: math.Round(m.percent*100) / 100})
	case d.wantsHumidity:
		values = append(values, drivers.Value{Channel: "humidity", Err: errNoHumidity})
	}
	return values, nil
}

func (d *device) measure(chip *i2cbus.Session) []byte {
	length := bmp280DataLength
	if d.hasHumidity {
		length = bme280DataLength
		// This takes effect with the write to the control register.
		chip.Write(humidityControlRegister, sampleOnce)
	}
	chip.Write(controlRegister, forceSample)
	awaitIdle(chip, sampled)
	data := readTwice(chip, dataRegister, length)
	// A reset on the way leaves values that look real, but also clears the settings.
	settings := chip.ReadRegister(humidityControlRegister, 3)
	if settings[2] != sampled || d.hasHumidity && settings[0]&oversamplingBits != sampleOnce {
		chip.Failf("%s was reset while it measured; check its power supply", chip)
	}
	return data
}

// awaitIdle waits until the chip is not busy and its control register holds
// control. A sample takes 9.3 ms, and a reset 2.
func awaitIdle(chip *i2cbus.Session, control byte) {
	for range 10 {
		chip.Sleep(10 * time.Millisecond)
		if state := chip.ReadRegister(statusRegister, 2); state[0]&busyBits == 0 && state[1] == control {
			return
		}
	}
	chip.Failf("%s answers but does not finish its work; check its power supply", chip)
}

func (d *device) readCalibration(chip *i2cbus.Session) calibration {
	data := readTwice(chip, calibrationRegister, mainCalibrationLength)
	if d.hasHumidity {
		data = append(data, readTwice(chip, humidityCalibrationRegister, humidityCalibrationLength)...)
	}
	c, ok := parseCalibration(data)
	if !ok {
		chip.Failf("the calibration of %s is blank; check its power supply, or replace it", chip)
	}
	return c
}

func readTwice(chip *i2cbus.Session, register byte, length int) []byte {
	first, second := chip.ReadRegister(register, length), chip.ReadRegister(register, length)
	if !bytes.Equal(first, second) {
		chip.Failf("two reads of %s differ; shorten the cable or lower the bus speed", chip)
	}
	return first
}

// identify also reads before and after the ID, as a multiplexer can have these addresses.
func identify(chip *i2cbus.Session) drivers.Finding {
	before := chip.Read(1)[0]
	id := chip.ReadRegister(idRegister, 1)[0]
	after := chip.Read(1)[0]
	switch {
	case id == idBME280:
		return drivers.Finding{Driver: name, Note: "Bosch BME280"}
	case id == idBMP280:
		keys := []string{"read.temperature = {}", "read.pressure = {}"}
		return drivers.Finding{Driver: name, Note: "Bosch BMP280, which has no humidity", Keys: keys}
	case after == idRegister:
		// A multiplexer took the register's number for channels to open.
		chip.Write(before)
		return scan.PossibleMux(before)
	case id == idBMP180:
		return drivers.Finding{Note: "Bosch BMP180, which no driver reads"}
	}
	return drivers.Finding{}
}
