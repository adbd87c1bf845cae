package i2cmodel

import "time"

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

func (s *SCD4x) Write(data []byte) bool {
	const period = 5 * time.Second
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
		return s.accept(time.Millisecond, Words(0x8006))
	case c.code == 0xE4B8:
		return s.accept(time.Millisecond, Words(0x8000))
	case c.code == 0xEC05 && s.ready():
		return s.accept(time.Millisecond, s.take(period))
	case c.code == 0x3F86:
		s.Measuring = false
		return s.accept(500*time.Millisecond, nil)
	case s.Measuring && c.code != 0xE000:
		return false
	case c.code == 0xE000, c.code == 0x241D, c.code == 0x2427, c.code == 0x2416:
		if s.Settings == nil {
			s.Settings = map[uint16]uint16{}
		}
		s.Settings[c.code] = c.argument
		return c.hasArgument && s.accept(time.Millisecond, nil)
	case c.code == 0x21B1:
		s.start(period)
		return s.accept(0, nil)
	case c.code == 0x3646:
		s.Settings, s.stalledAt = nil, time.Time{}
		return s.accept(30*time.Millisecond, nil)
	case c.code == 0x362F:
		return c.hasArgument && s.accept(400*time.Millisecond, s.Recalibration)
	case c.code == 0x3615, c.code == 0x3632:
		s.EEPROMWrites++
		return s.accept(1200*time.Millisecond, nil)
	}
	return false
}
