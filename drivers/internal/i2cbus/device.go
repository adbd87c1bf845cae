package i2cbus

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"roomgate/gateway/platform/retry"
)

// Address is a 7-bit I2C address.
type Address uint8

func (a Address) String() string { return fmt.Sprintf("0x%02X", uint8(a)) }

// What a TCA9548A offers.
const (
	FirstMux    Address = 0x70
	LastMux     Address = 0x77
	MuxChannels         = 8
)

// NoMux is the Mux of a chip that is wired to the bus itself.
const NoMux Address = 0

// Location is where on a bus a chip is.
type Location struct {
	Address Address
	Mux     Address
	Channel int
}

func (l Location) String() string {
	if l.Mux == NoMux {
		return l.Address.String()
	}
	return fmt.Sprintf("%s behind channel %d of multiplexer %s", l.Address, l.Channel, l.Mux)
}

// Device is one chip.
type Device struct {
	bus *Bus
	at  Location
}

// Device returns the chip at a location without claiming it.
func (b *Bus) Device(at Location) Device { return Device{b, at} }

func (d Device) String() string { return fmt.Sprintf("%s on %s", d.at, d.bus.path) }

// Session is a series of steps on one chip. Once a step has failed, the later
// ones do nothing and read zeros, so Err needs a look only before a result is used.
type Session struct {
	Device
	// Err is the first failure. Clearing it lets the session go on.
	Err error
	ctx context.Context
}

// Begin returns a session that ends with ctx. It holds nothing between its steps.
func (d Device) Begin(ctx context.Context) *Session { return &Session{Device: d, ctx: ctx} }

// Write sends data in one transfer.
func (s *Session) Write(data ...byte) { s.transfer(data, 0) }

// Read receives length bytes in one transfer.
func (s *Session) Read(length int) []byte { return s.transfer(nil, length) }

// ReadRegister sends a register's number and, after a repeated start, receives
// length bytes.
func (s *Session) ReadRegister(register byte, length int) []byte {
	return s.transfer([]byte{register}, length)
}

// Sleep leaves the bus to other chips for a while.
func (s *Session) Sleep(d time.Duration) {
	if s.Err == nil {
		s.Err = retry.Sleep(s.ctx, d)
	}
}

// Failf fails the session, unless it has failed already.
func (s *Session) Failf(format string, args ...any) {
	s.Err = cmp.Or(s.Err, fmt.Errorf(format, args...))
}

func (s *Session) transfer(write []byte, length int) []byte {
	read := make([]byte, length)
	if s.Err == nil {
		s.Err = s.bus.run(s.ctx, s.at, slices.Clone(write), read)
	}
	if s.Err != nil {
		return make([]byte, length) // A transfer that was left behind may yet fill read.
	}
	return read
}
