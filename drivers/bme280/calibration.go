package bme280

import (
	"encoding/binary"
	"math"
)

const (
	mainCalibrationLength     = 26
	humidityCalibrationLength = 7
	bmp280DataLength          = 6
	bme280DataLength          = 8

	// unmeasured is the raw pressure and temperature after a reset.
	unmeasured = 0x80000
)

// calibration is the factory's trimming, named as in the datasheet.
type calibration struct {
	t1, t2, t3                         float64
	p1, p2, p3, p4, p5, p6, p7, p8, p9 float64
	h1, h2, h3, h4, h5, h6             float64
}

// parseCalibration reads the main block, followed for a BME280 by the humidity
// block. It refuses one that is all zeros or all ones where no chip's is.
func parseCalibration(data []byte) (c calibration, ok bool) {
	hasHumidity := len(data) == mainCalibrationLength+humidityCalibrationLength
	if len(data) != mainCalibrationLength && !hasHumidity {
		return c, false
	}
	unsigned := func(at int) float64 { return float64(binary.LittleEndian.Uint16(data[at:])) }
	signed := func(at int) float64 { return float64(int16(binary.LittleEndian.Uint16(data[at:]))) }
	isBlank := func(at int) bool { return unsigned(at) == 0 || unsigned(at) == math.MaxUint16 }
	c = calibration{
		t1: unsigned(0), t2: signed(2), t3: signed(4),
		p1: unsigned(6), p2: signed(8), p3: signed(10), p4: signed(12), p5: signed(14),
		p6: signed(16), p7: signed(18), p8: signed(20), p9: signed(22),
	}
	if hasHumidity {
		block := data[mainCalibrationLength:]
		c.h1, c.h2, c.h3 = float64(data[25]), signed(mainCalibrationLength), float64(block[2])
		// Two signed 12-bit numbers share a byte.
		c.h4 = float64(int8(block[3]))*16 + float64(block[4]&0x0F)
		c.h5 = float64(int8(block[5]))*16 + float64(block[4]>>4)
		c.h6 = float64(int8(block[6]))
	}
	blank := isBlank(0) || isBlank(6) || hasHumidity && isBlank(mainCalibrationLength)
	return c, !blank
}

type measurement struct {
	celsius, pascals, percent float64
}

// compensate converts the data registers, unless they hold no measurement.
func (c calibration) compensate(data []byte) (m measurement, ok bool) {
	top20 := func(b []byte) float64 { return float64(uint32(b[0])<<12 | uint32(b[1])<<4 | uint32(b[2])>>4) }
	rawPressure, rawTemperature := top20(data), top20(data[3:])
	// Each reset value alone is also a real one: about 23 °C, 650 hPa or 70 %.
	if rawPressure == unmeasured && rawTemperature == unmeasured {
		return m, false
	}
	x := rawTemperature/16 - c.t1
	fine := x*c.t2/(1<<10) + x*x*c.t3/(1<<26)
	m = measurement{celsius: fine / 5120, pascals: c.pascals(rawPressure, fine)}
	if len(data) == bme280DataLength {
		m.percent = c.percent(float64(binary.BigEndian.Uint16(data[6:])), fine)
	}
	return m, !math.IsNaN(m.pascals) && !math.IsInf(m.pascals, 0)
}

func (c calibration) pascals(raw, fine float64) float64 {
	u := fine/2 - 64000
	offset := c.p4*(1<<16) + u*c.p5/2 + u*u*c.p6/(1<<17)
	sensitivity := c.p1 * (1 + u*c.p2/(1<<34) + u*u*c.p3/(1<<53))
	q := (1<<20 - raw - offset/4096) * 6250 / sensitivity
	return q + (c.p9*q*q/(1<<31)+c.p8*q/(1<<15)+c.p7)/16
}

func (c calibration) percent(raw, fine float64) float64 {
	v := fine - 76800
	g := 1 + c.h3*v/(1<<26)
	y := (raw - 64*c.h4 - c.h5*v/(1<<14)) * c.h2 / (1 << 16) * g * (1 + c.h6*v*g/(1<<26))
	return min(max(y*(1-c.h1*y/(1<<19)), 0), 100)
}
