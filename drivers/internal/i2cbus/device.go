package i2cbus

import (
	"context"
	"fmt"
	"slices"

	"roomgate/drivers"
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

// Write sends data in one transfer.
func (d Device) Write(ctx context.Context, data ...byte) error {
	_, err := d.transfer(ctx, data, 0)
	return err
}

// Read receives length bytes in one transfer.
func (d Device) Read(ctx context.Context, length int) ([]byte, error) {
	return d.transfer(ctx, nil, length)
}

// ReadRegister sends a register's number and, after a repeated start, receives
// length bytes.
func (d Device) ReadRegister(ctx context.Context, register byte, length int) ([]byte, error) {
	return d.transfer(ctx, []byte{register}, length)
}

func (d Device) transfer(ctx context.Context, write []byte, length int) ([]byte, error) {
	x := &exchange{ctx: ctx, to: d.at, write: slices.Clone(write), read: make([]byte, length)}
	if err := d.bus.run(ctx, x); err != nil {
		return nil, err
	}
	return x.read, nil
}

// exchange is one transfer with a chip and the multiplexer transfers around
// it. It owns its buffers, since it may outlive its caller.
type exchange struct {
	ctx         context.Context
	to          Location
	write, read []byte
}

// transfer traces the chip's address, then the bytes.
func (x *exchange) transfer(port Port, to Address, write, read []byte) error {
	err := port.Tx(uint16(to), write, read)
	if len(write) > 0 || err != nil {
		drivers.Trace(x.ctx, drivers.Sent, append([]byte{byte(to)}, write...))
	}
	if len(read) > 0 && err == nil {
		drivers.Trace(x.ctx, drivers.Received, append([]byte{byte(to)}, read...))
	}
	return err
}
