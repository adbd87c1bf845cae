package serialbus

import (
	"context"
	"errors"
	"fmt"

	"roomgate/drivers"
)

var errClosed = errors.New("the serial port has been closed")

// Port is one serial port, whatever names it goes by.
type Port struct {
	// Buses are those that the port is among.
	Buses    *drivers.Buses
	registry *registry
	queue    Queue

	// name and mode change only during configuration, or by a scan that has the port to itself.
	name      string
	mode      Mode
	holder    string // who claimed it first; empty when nobody has
	driver    string // that of the sensor which did
	exclusive bool
	link      *link // the latest attempt to open it; it changes only during a turn
}

// Name returns the path that the port is opened by.
func (p *Port) Name() string { return p.name }

// Mode returns the mode that the port is opened in.
func (p *Port) Mode() Mode { return p.mode }

// Take waits for a turn on the port, and opens it if need be.
func (p *Port) Take(ctx context.Context, priority Priority) (*Turn, error) {
	if err := p.queue.Take(ctx, priority); err != nil {
		return nil, fmt.Errorf("no turn on %s came in time, so it has too many slow or dead devices: %w", p.Name(), err)
	}
	if err := p.connect(ctx); err != nil {
		p.queue.Release()
		return nil, err
	}
	return &Turn{queue: &p.queue, link: p.link}, nil
}

func (p *Port) connect(ctx context.Context) error {
	if p.link == nil || p.link.lifetime.Err() != nil {
		if err := p.dial(ctx); err != nil {
			return err
		}
	}
	select {
	case <-p.link.opened:
		return nil
	case <-p.link.lifetime.Done():
		return context.Cause(p.link.lifetime)
	case <-ctx.Done():
		return p.link.hung(ctx.Err())
	}
}

func (p *Port) dial(ctx context.Context) error {
	if p.link != nil { // Until the old link has let go, its lock would turn a new one away.
		select {
		case <-p.link.finished:
		case <-ctx.Done():
			return p.link.hung(ctx.Err())
		}
	}
	r := p.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return errClosed
	}
	// Two names of an adapter that was unplugged at start-up could not be told
	// to be one port then.
	device := resolve(p.name)
	for _, other := range r.ports {
		if other != p && other.link != nil && other.link.lifetime.Err() == nil && resolve(other.name) == device {
			return fmt.Errorf("%s is the same port as %s of %s; use one name for it throughout", p.name, other.name, other.holder)
		}
	}
	p.link = newLink(p.name, p.mode, r.open)
	return nil
}

// disconnect needs the registry's lock.
func (p *Port) disconnect() {
	if p.link != nil {
		p.link.end(errClosed)
	}
}
