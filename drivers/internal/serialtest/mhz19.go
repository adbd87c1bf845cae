package serialtest

import (
	"slices"
	"time"
)

// MHZ19 is a Winsen MH-Z19B. It ignores a bad frame, and any frame that comes
// while it is busy with the last.
type MHZ19 struct {
	PPM int
	// Acknowledges makes it answer settings, as real units do and the manual does not.
	Acknowledges bool
	// Settings counts the accepted commands that change something.
	Settings int

	busyUntil time.Time
}

func (m *MHZ19) Hear(request []byte) ([]byte, time.Duration) {
	const delay = 30 * time.Millisecond
	if len(request) != 9 || !slices.Equal(request, withWinsenSum(request[:8])) ||
		request[0] != 0xFF || request[1] != 0x01 || time.Now().Before(m.busyUntil) {
		return nil, 0
	}
	m.busyUntil = time.Now().Add(delay)
	switch command := request[2]; command {
	case 0x86:
		return withWinsenSum([]byte{0xFF, command, byte(m.PPM >> 8), byte(m.PPM), 64, 0, 0, 0}), delay
	case 0x87:
		m.PPM = 400
		m.Settings++
	case 0x79, 0x99:
		m.Settings++
		if m.Acknowledges {
			return withWinsenSum([]byte{0xFF, command, 1, 0, 0, 0, 0, 0}), delay
		}
	}
	return nil, 0
}

func withWinsenSum(frame []byte) []byte {
	sum := 0
	for _, b := range frame[1:] {
		sum += int(b)
	}
	return append(slices.Clone(frame), byte(0xFF-sum%256+1))
}
