// Package i2cbus shares a Linux I2C bus, and the TCA9548A multiplexers on it,
// between devices.
//
// Devices take turns, one transfer each, so a chip's long wait holds up no
// other. Every call returns when its context ends. A transfer that hangs in
// the kernel cannot be taken back: it keeps its own bus until it returns.
//
// Turns hold within one process only, and a multiplexer behind another is not
// supported.
package i2cbus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"roomgate/drivers"
	"roomgate/gateway/platform/retry"
)

// Port is an open bus, as far as periph's i2c.BusCloser is needed.
type Port interface {
	Tx(address uint16, write, read []byte) error
	Close() error
}

// Bus is one /dev/i2c-N. It is opened by the first transfer.
type Bus struct {
	path Path
	open func() (Port, error)

	// These grow while sensors are configured, which is before any transfer.
	claims []claim
	muxes  []Address

	closed atomic.Bool
	// turn is held during an exchange, and guards the fields below.
	turn *semaphore.Weighted
	port Port
	// openMuxes may have a channel connected.
	openMuxes []Address
}

// Borrow returns the bus at path.
func Borrow(buses *drivers.Buses, path Path) *Bus {
	return BorrowWith(buses, path, path.open)
}

// BorrowWith is Borrow for a bus that open, not the kernel, provides. It has
// that effect only for the first borrower.
func BorrowWith(buses *drivers.Buses, path Path, open func() (Port, error)) *Bus {
	return drivers.Borrow(buses, "i2c:"+path.String(), func() *Bus {
		return &Bus{path: path, open: open, turn: semaphore.NewWeighted(1)}
	})
}

// Close ends the use of the bus. If a transfer is under way, the port is
// closed when that returns.
func (b *Bus) Close() error {
	b.closed.Store(true)
	if b.turn.TryAcquire(1) {
		b.dropPort()
		b.turn.Release(1)
	}
	return nil
}

// run makes a transfer in a goroutine, which is left behind, with the buffers, if ctx ends first.
func (b *Bus) run(ctx context.Context, to Location, write, read []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if b.turn.Acquire(ctx, 1) != nil {
		return b.stalled(ctx)
	}
	done := make(chan error, 1)
	go func() {
		err := b.route(ctx, to, write, read)
		if err != nil {
			// Adapters disagree on how they report that they were unplugged, and
			// opening is cheap.
			b.dropPort()
		}
		b.turn.Release(1)
		if b.closed.Load() {
			_ = b.Close()
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return b.stalled(ctx)
	}
}

func (b *Bus) stalled(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return fmt.Errorf("%s is stuck in a transfer (%w); %s", b.path, ctx.Err(), stuckAdvice)
}

// connect opens the port, unless it is open.
func (b *Bus) connect() error {
	if b.closed.Load() {
		return fmt.Errorf("%s is closed", b.path)
	}
	if b.port != nil {
		return nil
	}
	port, err := b.open()
	if err != nil {
		return b.path.explainOpen(err)
	}
	b.port = port
	for _, mux := range b.muxes { // An earlier run may have died with a channel connected.
		b.openMuxes = withMux(b.openMuxes, mux)
	}
	return nil
}

// route connects one chip, and only that, for the length of its transfer.
func (b *Bus) route(ctx context.Context, to Location, write, read []byte) error {
	if err := b.connect(); err != nil {
		return err
	}
	if err := b.closeMuxes(ctx); err != nil {
		return err
	}
	if to.Mux != NoMux {
		b.openMuxes = withMux(b.openMuxes, to.Mux)
		// What this fails to close, the next exchange closes first.
		defer b.closeMuxes(ctx) //nolint:errcheck
		// The channel switches at the stop condition, so this goes alone.
		if err := b.setMux(ctx, to.Mux, 1<<to.Channel); err != nil {
			return err
		}
	}
	return b.transfer(ctx, to.String(), to.Address, write, read)
}

func (b *Bus) setMux(ctx context.Context, mux Address, channels byte) error {
	return b.transfer(ctx, "the multiplexer at "+mux.String(), mux, []byte{channels}, nil)
}

// LongestStretch is how long a healthy chip, the SCD30, may hold the clock.
// Adapters give up sooner: i2c-gpio after 100 ms.
const LongestStretch = 150 * time.Millisecond

// transfer traces the chip's address, then the bytes.
func (b *Bus) transfer(ctx context.Context, chip string, to Address, write, read []byte) error {
	err := b.port.Tx(uint16(to), write, read)
	// The wait keeps the turn, since no other chip can be reached meanwhile.
	if foundBusHeld(err) && retry.Sleep(ctx, LongestStretch) == nil {
		err = b.port.Tx(uint16(to), write, read)
	}
	if len(write) > 0 || err != nil {
		drivers.Trace(ctx, drivers.Sent, append([]byte{byte(to)}, write...))
	}
	if err != nil {
		return b.path.explainTransfer(chip, err)
	}
	if len(read) > 0 {
		drivers.Trace(ctx, drivers.Received, append([]byte{byte(to)}, read...))
	}
	return nil
}

// closeMuxes disconnects every channel that may be connected. A multiplexer
// that does not answer is taken for unplugged, so that it stops no other chip;
// a configured one is tried again each time.
func (b *Bus) closeMuxes(ctx context.Context) error {
	var silent []Address
	for _, mux := range b.openMuxes {
		switch err := b.setMux(ctx, mux, 0); {
		case err == nil:
		case !errors.Is(err, ErrNoAnswer):
			return err
		case slices.Contains(b.muxes, mux):
			silent = append(silent, mux)
		}
	}
	b.openMuxes = silent
	return nil
}

// withMux adds mux to a list that lacks it.
func withMux(muxes []Address, mux Address) []Address {
	if mux == NoMux || slices.Contains(muxes, mux) {
		return muxes
	}
	return append(muxes, mux)
}

func (b *Bus) dropPort() {
	if b.port != nil {
		_ = b.port.Close() // Nothing is buffered.
		b.port = nil
	}
}
