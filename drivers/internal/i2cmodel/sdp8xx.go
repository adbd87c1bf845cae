package i2cmodel

import "time"

// SDP8xx is an SDP810-500Pa that, like some, does not acknowledge a stop when
// it is idle.
type SDP8xx struct {
	executor
	// Samples are the replies while measuring, over and over.
	Samples   [][]byte
	Measuring bool
	// Product, if set, replaces the first two words of its identity.
	Product []byte

	prepared bool
	reads    int
}

func (s *SDP8xx) Write(data []byte) bool {
	c, ok := s.receive(data)
	prepared := s.prepared
	s.prepared = false
	switch {
	case !ok:
		return false
	case s.Measuring:
		s.Measuring = c.code != 0x3FF9
		return !s.Measuring && s.accept(500*time.Microsecond, nil)
	case c.code == 0x3615:
		s.Measuring = true
		return s.accept(20*time.Millisecond, nil)
	case c.code == 0x367C:
		s.prepared = true
		return s.accept(0, nil)
	case c.code == 0xE102 && prepared:
		identity := Words(0x0302, 0x0A01, 0, 0, 0x1234, 0x5678)
		copy(identity, s.Product)
		return s.accept(0, identity)
	}
	return false
}

func (s *SDP8xx) Read(into []byte) bool {
	if s.Measuring && !s.busy() {
		s.reply = s.Samples[s.reads%len(s.Samples)]
		s.reads++
	}
	return s.executor.Read(into)
}
