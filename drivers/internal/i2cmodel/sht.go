package i2cmodel

import (
	"slices"
	"time"
)

// SHT3x is an SHT30, SHT31 or SHT35.
type SHT3x struct {
	executor
	Sample           []byte
	Periodic, Heater bool
	// Wedged makes it refuse to measure until it is reset.
	Wedged bool
}

func (s *SHT3x) Write(data []byte) bool {
	if len(data) == 1 { // Half a command is acknowledged, and leads to nothing.
		return !s.busy() && s.accept(0, nil)
	}
	c, ok := s.receive(data)
	switch {
	case !ok:
		return false
	case c.code == 0x3093:
		s.Periodic = false
		return s.accept(time.Millisecond, nil)
	case c.code == 0xF32D:
		return s.accept(0, Words(0x8010))
	case s.Periodic:
		return false
	case c.code == 0x30A2:
		s.Heater, s.Wedged = false, false
		return s.accept(2*time.Millisecond, nil)
	case c.code == 0x2400 && !s.Wedged:
		return s.accept(16*time.Millisecond, s.Sample)
	}
	return false
}

// SHT4x is an SHT40, SHT41 or SHT45.
type SHT4x struct {
	executor
	Sample []byte
	// Upsets counts heater pulses and commands that are meant for an SHT3x.
	Upsets int
}

func (s *SHT4x) Write(data []byte) bool {
	switch {
	case s.busy():
		return false
	case slices.Contains([]byte{0x39, 0x32, 0x2F, 0x24, 0x1E, 0x15}, data[0]):
		s.Upsets++
		return s.accept(110*time.Millisecond, Words(0x797C, 0x5C84))
	case len(data) > 1:
		s.Upsets++
	case data[0] == 0xFD:
		return s.accept(10*time.Millisecond, s.Sample)
	case data[0] == 0x89:
		return s.accept(10*time.Millisecond, Words(0x0D20, 0x6101))
	case data[0] == 0x94:
		return s.accept(10*time.Millisecond, nil)
	}
	return false
}
