package i2cmodel

import "time"

// BME280 is a BME280, or with another ID a relative of it.
type BME280 struct {
	ID byte
	// Calibration is at 88, and HumidityCalibration at E1.
	Calibration, HumidityCalibration []byte
	// Sample is what a measurement leaves at F7.
	Sample []byte
	// Slowness is added to the time that a reset or a measurement takes.
	Slowness time.Duration
	// Noise is how many of the next reads of F7 have a bit flipped.
	Noise int

	pointer, humidityControl, control byte
	withHumidity                      bool
	data                              []byte
	loadedAt, measuredAt              time.Time
}

func (b *BME280) Write(data []byte) bool {
	b.pointer = data[0]
	for ; len(data) >= 2; data = data[2:] {
		switch register, value := data[0], data[1]; {
		case register == 0xE0 && value == 0xB6:
			b.humidityControl, b.control, b.data = 0, 0, nil
			b.loadedAt = time.Now().Add(2*time.Millisecond + b.Slowness)
		case register == 0xF2:
			b.humidityControl = value
		case register == 0xF4:
			b.control, b.withHumidity = value, b.humidityControl != 0
			b.measuredAt = time.Now().Add(9300*time.Microsecond + b.Slowness)
		}
	}
	return true
}

func (b *BME280) Read(into []byte) bool {
	const forced = 1
	if b.control&3 == forced && !time.Now().Before(b.measuredAt) {
		b.control, b.data = b.control&^3, b.Sample
		if !b.withHumidity {
			b.data = b.Sample[:6]
		}
	}
	var registers [256]byte
	registers[0xD0], registers[0xF2], registers[0xF4] = b.ID, b.humidityControl, b.control
	if time.Now().Before(b.loadedAt) {
		registers[0xF3] |= 0x01
	} else {
		copy(registers[0x88:], b.Calibration)
		copy(registers[0xE1:], b.HumidityCalibration)
	}
	if b.control&3 != 0 {
		registers[0xF3] |= 0x08
	}
	copy(registers[0xF7:], []byte{0x80, 0, 0, 0x80, 0, 0, 0x80, 0})
	copy(registers[0xF7:], b.data)
	if b.pointer == 0xF7 && b.Noise > 0 {
		b.Noise--
		registers[0xFA] ^= 0x01
	}
	copy(into, registers[b.pointer:])
	return true
}
