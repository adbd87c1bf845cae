package i2cmodel

import "time"

// SCD30 is an SCD30.
type SCD30 struct {
	executor
	Pacer
	// Stored holds the non-volatile words, by the code that sets them.
	Stored map[uint16]uint16
	// StoredWrites counts writes to Stored, and start and stop commands.
	StoredWrites int
	// IgnoresCalibration makes it acknowledge a reference without taking it.
	IgnoresCalibration bool
}

// NewSCD30 is a chip from the factory that will measure sample.
func NewSCD30(sample []byte) *SCD30 {
	return &SCD30{
		Pacer:  Pacer{Sample: sample},
		Stored: map[uint16]uint16{0x4600: 2, 0x5102: 0, 0x5204: 400, 0x5306: 0, 0x5403: 0},
	}
}

func (s *SCD30) Write(data []byte) bool {
	const pause = 3*time.Millisecond + 1
	c, ok := s.receive(data)
	stored, isStored := s.Stored[c.code]
	period := time.Duration(s.Stored[0x4600]) * time.Second
	switch {
	case !ok:
		return false
	case isStored && c.hasArgument:
		s.StoredWrites++
		if c.code != 0x5204 || !s.IgnoresCalibration {
			s.Stored[c.code] = c.argument
		}
		return s.accept(pause, nil)
	case isStored:
		return s.accept(pause, Words(stored))
	case c.code == 0x0010 && c.hasArgument, c.code == 0x0104:
		s.StoredWrites++
		s.start(period)
		s.Measuring = c.hasArgument
		return s.accept(pause, nil)
	case c.code == 0x0202 && s.ready():
		return s.accept(pause, Words(1))
	case c.code == 0x0202:
		return s.accept(pause, Words(0))
	case c.code == 0x0300 && s.ready():
		return s.accept(pause, s.take(period))
	case c.code == 0xD100:
		return s.accept(pause, Words(0x0342))
	case c.code == 0xD304:
		s.stalledAt, s.next = time.Time{}, time.Now().Add(2*time.Second+period)
		return s.accept(2*time.Second, nil)
	}
	return false
}
