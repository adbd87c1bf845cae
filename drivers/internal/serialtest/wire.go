// Package serialtest has serial ports in memory, and models of the devices on
// them. Bytes take their time on the wire, so run it under testing/synctest.
package serialtest

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/serialbus"
)

// PortName is a name to configure. A [Wire] answers to any.
const PortName = "/dev/serial/by-id/model"

// ErrUnplugged is what opening an unplugged wire gives.
var ErrUnplugged = errors.New("unplugged")

// Device is a model on a wire.
type Device interface {
	// Hear returns the answer to a request, if any, and how long it takes to begin.
	Hear(request []byte) (reply []byte, delay time.Duration)
}

// Canned is a device that answers known requests with fixed bytes, all in hex.
type Canned map[string]string

func (c Canned) Hear(request []byte) ([]byte, time.Duration) {
	return drivertest.Hex(c[fmt.Sprintf("% X", request)]), 10 * time.Millisecond
}

// Wire is a serial adapter and the line behind it. Set its fields before use,
// or in [Wire.Change].
type Wire struct {
	Devices []Device
	// Mode is the devices'. In any other they hear nothing and speak garbage.
	Mode serialbus.Mode
	// Echo returns what is sent, as some RS-485 adapters do.
	Echo bool
	// Silence is the quiet that the devices need to tell where a request begins.
	Silence time.Duration
	// Damage is applied to the next replies, one function each.
	Damage []func(reply []byte) []byte

	mu        sync.Mutex
	unplugged bool
	port      *port
	sent      []string
	lastByte  time.Time
}

// Attach makes a wire at 9600 8N1 the only serial port of buses.
func Attach(buses *drivers.Buses, devices ...Device) *Wire {
	w := &Wire{Devices: devices, Mode: serialbus.DefaultMode}
	serialbus.UseOpener(buses, w.open)
	return w
}

// Change runs change while nothing else touches the wire or its devices.
func (w *Wire) Change(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// Unplug fails the open port, and every attempt to open it until Plug.
func (w *Wire) Unplug() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unplugged = true
	if w.port != nil {
		w.port.out.Close()
	}
}

// Plug undoes Unplug.
func (w *Wire) Plug() { w.Change(func() { w.unplugged = false }) }

// IsOpen reports whether the gateway holds the port.
func (w *Wire) IsOpen() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.port != nil
}

// Sent returns, in hex, the requests since it was last called.
func (w *Wire) Sent() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	sent := w.sent
	w.sent = nil
	return sent
}

// WantSent compares the requests since the last look at them.
func (w *Wire) WantSent(t testing.TB, want ...string) {
	t.Helper()
	if got := w.Sent(); !slices.Equal(got, want) {
		t.Errorf("sent %q; want %q", got, want)
	}
}

// Say puts bytes on the line, all at once. They are lost if the port is closed.
func (w *Wire) Say(data []byte) {
	w.mu.Lock()
	p := w.port
	w.lastByte = time.Now()
	if p != nil && p.mode != w.Mode {
		data = slices.Repeat([]byte{0xF8}, len(data))
	}
	w.mu.Unlock()
	if p != nil {
		_, _ = p.out.Write(data) // A closed port hears nothing.
	}
}

// sayAfter delivers data in two pieces, as a USB adapter may.
func (w *Wire) sayAfter(delay time.Duration, data []byte) {
	half := len(data) / 2
	time.AfterFunc(delay+w.Mode.Duration(half), func() { w.Say(data[:half]) })
	time.AfterFunc(delay+w.Mode.Duration(len(data)), func() { w.Say(data[half:]) })
}

func (w *Wire) open(_ string, mode serialbus.Mode) (io.ReadWriteCloser, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.unplugged:
		return nil, ErrUnplugged
	case w.port != nil:
		return nil, errors.New("opened twice")
	}
	in, out := io.Pipe()
	w.port = &port{PipeReader: in, out: out, wire: w, mode: mode}
	return w.port, nil
}

type port struct {
	*io.PipeReader
	out  *io.PipeWriter
	wire *Wire
	mode serialbus.Mode
}

func (p *port) Write(request []byte) (int, error) {
	w := p.wire
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sent = append(w.sent, fmt.Sprintf("% X", request))
	if w.Echo {
		w.sayAfter(0, slices.Clone(request))
	}
	if p.mode != w.Mode || time.Since(w.lastByte) < w.Silence {
		return len(request), nil
	}
	for _, device := range w.Devices {
		reply, delay := device.Hear(request)
		if len(reply) > 0 && len(w.Damage) > 0 {
			reply, w.Damage = w.Damage[0](reply), w.Damage[1:]
		}
		if len(reply) > 0 {
			w.sayAfter(w.Mode.Duration(len(request))+delay, reply)
		}
	}
	return len(request), nil
}

func (p *port) Close() error {
	p.wire.Change(func() { p.wire.port = nil })
	return p.PipeReader.Close()
}

// FlipBit is a [Wire.Damage] that spoils a reply's data.
func FlipBit(reply []byte) []byte {
	reply[3] ^= 0x10
	return reply
}

// Prepend returns a [Wire.Damage] that puts stray bytes, in hex, before a reply.
func Prepend(stray string) func([]byte) []byte {
	return func(reply []byte) []byte { return append(drivertest.Hex(stray), reply...) }
}
