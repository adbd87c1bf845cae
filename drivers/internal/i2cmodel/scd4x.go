package i2cmodel

import (
	"time"

	"roomgate/drivers/internal/drivertest"
)

// SCD4x is an SCD40 or SCD41.
type SCD4x struct {
	executor
	Pacer
	// Asleep is an SCD41's power-down mode.
	Asleep bool
	// Recalibration is the reply to a forced recalibration.
	Recalibration []byte
	// Settings holds the words in RAM, by the code that sets them.
	Settings     map[uint16]uint16
	EEPROMWrites int
}

const scd4xPeriod = 5 * time.Second

func (s *SCD4x) Write(data []byte) bool {
	c, ok := s.receive(data)
	switch {
	case !ok:
		return false
	case c.code == 0x36F6 && s.Asleep:
		s.Asleep = false
		s.accept(30*time.Millisecond, nil)
		return false
	case s.Asleep:
		return false
	case c.code == 0xE4B8 && s.ready():
		return s.accept(time.Millisecond, drivertest.Hex("80 06 04"))
	case c.code == 0xE4B8:
		return s.accept(time.Millisecond, drivertest.Hex("80 00 A2"))
	case c.code == 0xEC05 && s.ready():
		return s.accept(time.Millisecond, s.take(scd4xPeriod))
	case c.code == 0x3F86:
		s.Measuring = false
		return s.accept(500*time.Millisecond, nil)
	case c.code == 0xE000:
		return s.set(c)
	}
	return !s.Measuring && s.whileIdle(c)
}

func (s *SCD4x) whileIdle(c command) bool {
	switch c.code {
	case 0x21B1:
		s.start(scd4xPeriod)
		return s.accept(0, nil)
	case 0x3646:
		s.Settings, s.stalledAt = nil, time.Time{}
		return s.accept(30*time.Millisecond, nil)
	case 0x241D, 0x2427, 0x2416:
		return s.set(c)
	case 0x362F:
		return c.hasArgument && s.accept(400*time.Millisecond, s.Recalibration)
	case 0x3615, 0x3632:
		s.EEPROMWrites++
		return s.accept(1200*time.Millisecond, nil)
	}
	return false
}

func (s *SCD4x) set(c command) bool {
	if s.Settings == nil {
		s.Settings = map[uint16]uint16{}
	}
	s.Settings[c.code] = c.argument
	return c.hasArgument && s.accept(time.Millisecond, nil)
}
