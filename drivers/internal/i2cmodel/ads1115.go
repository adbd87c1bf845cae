package i2cmodel

import (
	"encoding/binary"
	"math"
	"time"
)

// ADS1115 is an ADS1115 whose clock is 10 % slow. Only inputs against ground
// are modelled.
type ADS1115 struct {
	// Volts are at the four pins.
	Volts [4]float64
	// Slowness is added to the time that a conversion takes.
	Slowness time.Duration

	pointer byte
	// registers holds the config without its bit 15.
	registers [4]uint16
	// converting is the config of the conversion that ends at doneAt, or 0.
	converting uint16
	doneAt     time.Time
}

// NewADS1115 is a chip that has just been powered.
func NewADS1115(volts ...float64) *ADS1115 {
	a := &ADS1115{registers: [4]uint16{0, 0x0583, 0x8000, 0x7FFF}}
	copy(a.Volts[:], volts)
	return a
}

const adsSingleShot = 0x0100

func (a *ADS1115) Write(data []byte) bool {
	a.advance()
	a.pointer = data[0] & 3
	if len(data) != 3 || a.pointer == 0 {
		return true
	}
	word := binary.BigEndian.Uint16(data[1:])
	a.registers[a.pointer] = word
	a.registers[1] &^= 0x8000
	if a.pointer == 1 && a.converting == 0 && (word&0x8000 != 0 || word&adsSingleShot == 0) {
		a.begin()
	}
	return true
}

func (a *ADS1115) Read(into []byte) bool {
	a.advance()
	word := a.registers[a.pointer]
	if a.pointer == 1 && a.converting == 0 {
		word |= 0x8000
	}
	copy(into, binary.BigEndian.AppendUint16(nil, word))
	return true
}

func (a *ADS1115) begin() {
	a.converting = a.registers[1]
	rate := []time.Duration{8, 16, 32, 64, 128, 250, 475, 860}[a.converting>>5&7]
	a.doneAt = time.Now().Add(1100*time.Millisecond/rate + a.Slowness)
}

func (a *ADS1115) advance() {
	if a.converting == 0 || time.Now().Before(a.doneAt) {
		return
	}
	var volts float64
	if input := a.converting >> 12; input >= 4 {
		volts = a.Volts[input-4]
	}
	fullScale := []float64{6.144, 4.096, 2.048, 1.024, 0.512, 0.256, 0.256, 0.256}[a.converting>>9&7]
	a.registers[0] = uint16(int16(min(max(math.Round(volts/fullScale*32768), -32768), 32767)))
	a.converting = 0
	if a.registers[1]&adsSingleShot == 0 {
		a.begin()
	}
}
