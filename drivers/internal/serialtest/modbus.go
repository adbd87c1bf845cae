package serialtest

import (
	"encoding/binary"
	"slices"
	"time"
)

// Registers maps wire addresses to contents. Those not in it do not exist.
type Registers map[uint16]uint16

// ModbusUnit is an RTU device. It ignores bad frames and those for others.
type ModbusUnit struct {
	Address        byte
	Input, Holding Registers
	// Coils and Discrete hold 0 or 1.
	Coils, Discrete Registers
	// Pause is how long after a reply it ignores requests.
	Pause time.Duration
	// Delay is how long it takes to answer; zero means 5 ms.
	Delay time.Duration
	// MaxRegisters, unless zero, is the most that it reads at once.
	MaxRegisters int
	// Mute makes it keep silent where it should send an exception.
	Mute bool
	// Writes counts the accepted writes.
	Writes int

	deafUntil time.Time
}

func (u *ModbusUnit) Hear(request []byte) ([]byte, time.Duration) {
	if len(request) != 8 || request[0] != u.Address || !slices.Equal(request, WithCRC(request[:6])) {
		return nil, 0
	}
	if time.Now().Before(u.deafUntil) {
		return nil, 0
	}
	reply := u.Answer(request[1:6])
	if u.Mute && reply[0] >= 0x80 {
		return nil, 0
	}
	if u.Pause > 0 {
		u.deafUntil = time.Now().Add(u.Delay + u.Pause)
	}
	return WithCRC(append([]byte{u.Address}, reply...)), max(u.Delay, 5*time.Millisecond)
}

// Answer takes and returns a frame's function and data.
func (u *ModbusUnit) Answer(request []byte) []byte {
	function := request[0]
	address, argument := binary.BigEndian.Uint16(request[1:]), binary.BigEndian.Uint16(request[3:])
	refuse := func(exception byte) []byte { return []byte{function | 0x80, exception} }
	table := map[byte]Registers{1: u.Coils, 2: u.Discrete, 3: u.Holding, 4: u.Input, 6: u.Holding}[function]
	_, exists := table[address]
	switch {
	case table == nil:
		return refuse(1)
	case !exists:
		return refuse(2)
	case function == 6:
		table[address] = argument
		u.Writes++
		return request
	case argument == 0 || argument > 125 || u.MaxRegisters > 0 && int(argument) > u.MaxRegisters:
		return refuse(3)
	}
	reply := []byte{function, 0}
	for i := range argument {
		word, exists := table[address+i]
		if !exists {
			return refuse(2)
		}
		switch {
		case function > 2:
			reply = binary.BigEndian.AppendUint16(reply, word)
		case i%8 == 0:
			reply = append(reply, byte(word))
		default:
			reply[len(reply)-1] |= byte(word) << (i % 8)
		}
	}
	reply[1] = byte(len(reply) - 2)
	return reply
}

// WithCRC returns frame with its Modbus CRC. It divides bit by bit, so that it
// shares no code with what it tests.
func WithCRC(frame []byte) []byte {
	crc := 0xFFFF
	for i := range 8 * len(frame) {
		bit := int(frame[i/8]) >> (i % 8) & 1
		if crc&1 != bit {
			crc ^= 0xA001 << 1
		}
		crc >>= 1
	}
	return append(slices.Clone(frame), byte(crc), byte(crc>>8))
}

// S8 is a Senseair S8. It confirms a calibration only after a measuring cycle.
type S8 struct {
	ModbusUnit
	// Unsteady makes it decline calibration.
	Unsteady bool

	calibrated time.Time
}

// NewS8 returns a healthy sensor with its factory settings.
func NewS8(ppm uint16) *S8 {
	return &S8{ModbusUnit: ModbusUnit{
		Address: 0xFE,
		Input:   Registers{0: 0, 1: 0, 2: 0, 3: ppm, 0x1C: 0x015C, 0x1D: 0x0712, 0x1E: 0x3456},
		Holding: Registers{0: 0, 1: 0, 0x1F: 180},
		Delay:   180 * time.Millisecond,
	}}
}

func (s *S8) Hear(request []byte) ([]byte, time.Duration) {
	if !s.calibrated.IsZero() && time.Now().After(s.calibrated) {
		s.Holding[0] |= 1 << 5
		s.Input[3], s.calibrated = 400, time.Time{}
	}
	reply, delay := s.ModbusUnit.Hear(request)
	if s.Holding[1] == 0x7C06 && !s.Unsteady {
		s.calibrated = time.Now().Add(4 * time.Second)
	}
	s.Holding[1] = 0
	return reply, delay
}
