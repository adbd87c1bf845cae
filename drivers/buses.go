package drivers

import (
	"context"
	"io"
	"sync"
)

// Buses holds the lines that devices share. The zero value is ready to use.
type Buses struct {
	mu    sync.Mutex
	lines map[string]any
	loans int
}

// Borrow returns the bus of this name, calling create for its first borrower.
// Put the kind of bus in the name, as in "i2c:/dev/i2c-1".
func Borrow[B any](buses *Buses, name string, create func() B) B {
	buses.mu.Lock()
	defer buses.mu.Unlock()
	buses.loans++
	if bus, ok := buses.lines[name].(B); ok {
		return bus
	}
	if buses.lines == nil {
		buses.lines = map[string]any{}
	}
	bus := create()
	buses.lines[name] = bus
	return bus
}

// Loans returns how many times a bus has been borrowed.
func (b *Buses) Loans() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.loans
}

// Close closes every bus that is an io.Closer, which must not wait for a hung transfer.
func (b *Buses) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, bus := range b.lines {
		if bus, ok := bus.(io.Closer); ok {
			_ = bus.Close() // Nothing is buffered, so nothing can be lost.
		}
	}
}

// Direction is the way that bytes went on a bus.
type Direction string

// The two directions, seen from the gateway.
const (
	Sent     Direction = "sent"
	Received Direction = "received"
)

// Tracer is shown the raw bytes on a bus. It must not keep data, and may be
// called from any goroutine, even after a call that hung has been given up.
type Tracer func(direction Direction, data []byte)

type tracerKey struct{}

// WithTracer returns a context whose bus transfers are shown to tracer.
func WithTracer(ctx context.Context, tracer Tracer) context.Context {
	return context.WithValue(ctx, tracerKey{}, tracer)
}

// Trace shows data to ctx's tracer, if it has one.
func Trace(ctx context.Context, direction Direction, data []byte) {
	if tracer, ok := ctx.Value(tracerKey{}).(Tracer); ok && len(data) > 0 {
		tracer(direction, data)
	}
}
