// Package i2cmodel gives tests an I2C bus with chips on it.
//
// The models are written from the datasheets and share no code with the
// drivers. They keep time with package time, so run them under [Run], and they
// refuse what the chips refuse. They know nothing of voltages or clock edges.
// A test may change their exported fields between transfers.
package i2cmodel

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"roomgate/drivers/internal/i2cbus"
)

// Chip is a model. Returning false withholds the ACK.
type Chip interface {
	Write(data []byte) bool
	Read(into []byte) bool
}

// Chips are the chips on one pair of wires.
type Chips map[i2cbus.Address]Chip

// Mux is a TCA9548A.
type Mux struct {
	Behind  [8]Chips
	Control byte
}

func (m *Mux) Write(data []byte) bool { m.Control = data[len(data)-1]; return true }
func (m *Mux) Read(into []byte) bool  { into[0] = m.Control; return true }

// Bus is an adapter and its wires. Its errors are worded like periph's.
type Bus struct {
	Chips Chips
	// OpenError, if set, is the system's reason not to open the bus.
	OpenError string
	// Fault, if set, sees each transfer first. It may block, or return the
	// system's reason to fail it.
	Fault func(address i2cbus.Address, write []byte) string

	mu        sync.Mutex
	log       []string
	openPorts atomic.Int32
}

// NoACK is how a Raspberry Pi reports a missing ACK.
const NoACK = "remote I/O error"

// FailNext fails the next transfer for a reason such as NoACK.
func (b *Bus) FailNext(reason string) {
	b.Fault = func(i2cbus.Address, []byte) string {
		b.Fault = nil
		return reason
	}
}

// Open returns the bus as its own port.
func (b *Bus) Open() (i2cbus.Port, error) {
	if b.OpenError != "" {
		return nil, errors.New("sysfs-i2c: open /dev/i2c-1: " + b.OpenError)
	}
	b.openPorts.Add(1)
	return b, nil
}

func (b *Bus) Close() error {
	b.openPorts.Add(-1)
	return nil
}

// OpenPorts counts the ports that were opened and not closed.
func (b *Bus) OpenPorts() int { return int(b.openPorts.Load()) }

// Writes returns what was written since the last call, acknowledged or not,
// each like "62: 21 B1".
func (b *Bus) Writes() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	log := b.log
	b.log = nil
	return log
}

func (b *Bus) Tx(address uint16, write, read []byte) error {
	if b.Fault != nil {
		if reason := b.Fault(i2cbus.Address(address), write); reason != "" {
			return errors.New("sysfs-i2c: " + reason)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(write) > 0 {
		b.log = append(b.log, fmt.Sprintf("%02X: % X", address, write))
	}
	// The wires idle high, and any chip that answers can pull a bit low.
	copy(read, slices.Repeat([]byte{0xFF}, len(read)))
	err := errors.New("sysfs-i2c: " + NoACK)
	for _, chip := range b.Chips.at(i2cbus.Address(address)) {
		reply := make([]byte, len(read))
		if len(write) > 0 && !chip.Write(write) || len(read) > 0 && !chip.Read(reply) {
			continue
		}
		err = nil
		for i := range read {
			read[i] &= reply[i]
		}
	}
	return err
}

// at returns every chip that hears an address, through connected channels too.
func (c Chips) at(address i2cbus.Address) (found []Chip) {
	for own, chip := range c {
		if own == address {
			found = append(found, chip)
		}
		if mux, ok := chip.(*Mux); ok {
			for channel, behind := range mux.Behind {
				if mux.Control>>channel&1 == 1 {
					found = append(found, behind.at(address)...)
				}
			}
		}
	}
	return found
}

// Latch is a chip such as a GPIO expander, which takes any byte as its pins'
// state and reads it back.
type Latch struct{ Pins byte }

func (l *Latch) Write(data []byte) bool { l.Pins = data[len(data)-1]; return true }

func (l *Latch) Read(into []byte) bool {
	copy(into, slices.Repeat([]byte{l.Pins}, len(into)))
	return true
}
