// Package modbuswire is a Modbus master for RTU and TCP, with functions 01 to 04
// and 06. It finds out which pauses a device needs, up to five seconds.
//
// It uses no library: one that opens the serial port itself can neither skip an
// adapter's echo, nor share the port with a scan, nor show its bytes.
//
// RTU frames are told apart by length and CRC, since USB adapters hide the gaps
// between them. There must be no other master on the line.
package modbuswire

import (
	"context"
	"encoding/binary"
	"errors"
	"time"

	"roomgate/drivers/internal/serialbus"
)

// MaxRegisters is the most that the protocol lets one request read.
const MaxRegisters = 125

// Table is one of a device's four sets of bits or registers. Its value is the function
// that reads it.
type Table byte

// The tables.
const (
	Coil     Table = 0x01
	Discrete Table = 0x02
	Holding  Table = 0x03
	Input    Table = 0x04
)

const (
	writeRegister = 0x06
	exceptionFlag = 0x80
)

func (t Table) String() string {
	return [...]string{Coil: "coil", Discrete: "discrete", Holding: "holding", Input: "input"}[t]
}

// HoldsBits reports whether each address has one bit, not sixteen.
func (t Table) HoldsBits() bool { return t == Coil || t == Discrete }

// Unit is a device's address on its line.
type Unit byte

// The addresses that a device on a serial line can be given.
const (
	FirstUnit Unit = 1
	LastUnit  Unit = 247
)

var (
	// ErrNoAnswer means that the device kept silent.
	ErrNoAnswer = serialbus.ErrTimeout
	// ErrGarbled means that bytes came, but no valid reply among them.
	ErrGarbled = errors.New("no valid answer")
)

// Line is a serial port or a TCP connection, shared by the clients on it.
type Line interface {
	// ask takes a turn, and returns the function and data of the reply.
	ask(ctx context.Context, c *Client, a *attempt) ([]byte, error)
	learned() *paces
}

// Client talks to one device. Its methods must be called one at a time.
type Client struct {
	Line Line
	Unit Unit
	// Timeout is how long the device may take, not counting time on the wire.
	Timeout time.Duration
	// Pause is the least silence on the line before each request.
	Pause time.Duration
	// FindsPauses makes it repeat a missed read after longer pauses, and keep
	// those that help. Without it, silence costs one Timeout and no more.
	FindsPauses bool
	// Priority is that of the next request. Each request sets it, so that a
	// device that has stopped answering waits for those that have not.
	Priority serialbus.Priority
}

// Read returns count registers from first on, two bytes each, in wire order.
// A bit comes as a register that holds 0 or 1.
func (c *Client) Read(ctx context.Context, table Table, first, count uint16) ([]byte, error) {
	reply, err := c.ask(ctx, request{byte(table), first, count})
	if err != nil {
		return nil, err
	}
	if !table.HoldsBits() {
		return reply[2:], nil
	}
	data := make([]byte, 2*count)
	for i := range count {
		data[2*i+1] = reply[2+i/8] >> (i % 8) & 1
	}
	return data, nil
}

// Write sets a holding register. It never sends the write twice, so after an
// error the device may or may not have taken it.
func (c *Client) Write(ctx context.Context, address, value uint16) error {
	// Only a read can find out how long a new connection must settle.
	if _, known := c.Line.learned().settling(); c.FindsPauses && !known {
		if _, err := c.Read(ctx, Holding, address, 1); !Answered(err) {
			return err
		}
	}
	_, err := c.ask(ctx, request{writeRegister, address, value})
	return err
}

func (c *Client) ask(ctx context.Context, r request) ([]byte, error) {
	if c.FindsPauses {
		return c.askPaced(ctx, r)
	}
	return c.askOnce(ctx, &attempt{request: r, asked: time.Now()})
}

func (c *Client) askOnce(ctx context.Context, a *attempt) ([]byte, error) {
	reply, err := c.Line.ask(ctx, c, a)
	if err == nil && reply[0]&exceptionFlag != 0 {
		err = Exception(reply[1])
	}
	c.Priority = serialbus.WhenIdle
	if Answered(err) {
		c.Priority = serialbus.InOrder
	}
	return reply, err
}

// Answered reports whether the device itself replied, if only to refuse.
func Answered(err error) bool {
	if exception, ok := errors.AsType[Exception](err); ok {
		return exception != GatewayPathUnavailable && exception != GatewayTargetSilent
	}
	return err == nil
}

// request is a read, whose argument is a count, or a write, where it is a value.
type request struct {
	function          byte
	address, argument uint16
}

func (r request) isWrite() bool { return r.function == writeRegister }

func (r request) appendTo(frame []byte) []byte {
	frame = append(frame, r.function)
	frame = binary.BigEndian.AppendUint16(frame, r.address)
	return binary.BigEndian.AppendUint16(frame, r.argument)
}

// replySize counts the function and data of a reply that is no exception.
func (r request) replySize() int {
	switch {
	case r.isWrite():
		return 5
	case Table(r.function).HoldsBits():
		return 2 + (int(r.argument)+7)/8
	}
	return 2 + 2*int(r.argument)
}

// replySizeAfter is the size of the reply that begins like this.
func (r request) replySizeAfter(beginning []byte) int {
	if len(beginning) > 0 && beginning[0]&exceptionFlag != 0 {
		return 2
	}
	return r.replySize()
}

// isAnsweredBy reports whether reply has the shape that r calls for.
func (r request) isAnsweredBy(reply []byte) bool {
	switch {
	case len(reply) == 2 && reply[0] == r.function|exceptionFlag:
		return true
	case len(reply) != r.replySize():
		return false
	case r.isWrite():
		return string(reply) == string(r.appendTo(nil))
	}
	return reply[0] == r.function && int(reply[1]) == len(reply)-2
}
