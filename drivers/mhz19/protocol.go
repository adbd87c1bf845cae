package mhz19

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"roomgate/drivers/internal/serialbus"
)

const (
	frameSize = 9
	startByte = 0xFF
	// The manual gives no reply time.
	replyTimeout = 500 * time.Millisecond
)

type command byte

const (
	// commandAutoCalibration turns the daily baseline correction on or off.
	commandAutoCalibration command = 0x79
	commandRead            command = 0x86
	// commandZero makes the sensor take its present air as 400 ppm.
	commandZero command = 0x87
	// commandRange sets the concentration at which the output clips.
	commandRange command = 0x99
)

// measurement is the reply to a read.
type measurement struct {
	PPM int
	// Celsius is roughly the temperature inside the sensor.
	Celsius int
	// Booting is set by a value that no range has, or by the flag that only the original MH-Z19 sends.
	Booting bool
	// Disturbed is set if a request went unanswered, or other bytes came before the reply.
	Disturbed bool
}

// readMeasurement asks for the current measurement, which changes nothing in the sensor.
// Without a valid reply, the error wraps [serialbus.ErrTimeout].
func readMeasurement(ctx context.Context, port *serialbus.Port, attempts int) (measurement, error) {
	input, unasked, err := exchange(ctx, port, commandRead, [5]byte{})
	disturbed := unasked || err != nil || len(input) != frameSize
	for ; attempts > 1 && errors.Is(err, serialbus.ErrTimeout); attempts-- {
		input, _, err = exchange(ctx, port, commandRead, [5]byte{})
	}
	switch {
	case errors.Is(err, serialbus.ErrTimeout) && len(input) == 0:
		return measurement{}, fmt.Errorf("%w from an MH-Z19 on %s; check its 5 V supply, and that its TX goes to RX and its RX to TX", err, port.Name())
	case errors.Is(err, serialbus.ErrTimeout):
		return measurement{}, fmt.Errorf("%w with a good checksum on %s, only other bytes; check the wiring, and that the device is an MH-Z19", err, port.Name())
	case err != nil:
		return measurement{}, err
	}
	reply := findReply(input, commandRead)
	ppm := int(binary.BigEndian.Uint16(reply[2:]))
	return measurement{
		PPM:       ppm,
		Celsius:   int(reply[4]) - 40,
		Booting:   ppm == 0 || ppm > slices.Max(ranges) || binary.BigEndian.Uint16(reply[6:]) == 15000,
		Disturbed: disturbed,
	}, nil
}

// send sends a command that has no reply in the manual, but has one on many units.
func send(ctx context.Context, port *serialbus.Port, c command, data [5]byte) error {
	if _, _, err := exchange(ctx, port, c, data); !errors.Is(err, serialbus.ErrTimeout) {
		return err
	}
	return nil
}

// exchange also reports whether bytes had come unasked, as they do when the power dips.
func exchange(ctx context.Context, port *serialbus.Port, c command, data [5]byte) (input []byte, unasked bool, err error) {
	turn, err := port.Take(ctx, serialbus.InOrder)
	if err != nil {
		return nil, false, err
	}
	defer turn.Release()
	unasked = turn.Discard(ctx)
	request := append([]byte{startByte, 0x01, byte(c)}, data[:]...)
	request = append(request, checksum(request))
	input, err = turn.Exchange(ctx, request, replyTimeout, func(input []byte) bool { return findReply(input, c) != nil })
	return input, unasked, err
}

// findReply returns the first valid reply to c in input, or nil. Its only
// protection is an eight-bit sum, which one in 256 random corruptions passes.
func findReply(input []byte, c command) []byte {
	for ; len(input) >= frameSize; input = input[1:] {
		if input[0] == startByte && input[1] == byte(c) && input[frameSize-1] == checksum(input) {
			return input[:frameSize]
		}
	}
	return nil
}

func checksum(frame []byte) byte {
	var sum byte
	for _, b := range frame[1 : frameSize-1] {
		sum -= b
	}
	return sum
}
