package serialbus

import (
	"context"
	"errors"
	"fmt"
	"io"

	"roomgate/drivers"
)

var errClosed = errors.New("the serial port has been closed")

// Port is one serial port, whatever names it goes by.
type Port struct {
	// Buses are those that the port is among.
	Buses    *drivers.Buses
	registry *registry
	queue    Queue

	name      string
	mode      Mode
	holder    string // who claimed it first; empty when nobody has
	driver    string // that of the sensor which did
	exclusive bool
	link      *link // the latest attempt to open it
}

// Name returns the path that the port is opened by.
func (p *Port) Name() string {
	p.registry.mu.Lock()
	defer p.registry.mu.Unlock()
	return p.name
}

// Mode returns the mode that the port is opened in.
func (p *Port) Mode() Mode {
	p.registry.mu.Lock()
	defer p.registry.mu.Unlock()
	return p.mode
}

// Take waits for a turn on the port, and opens it if need be.
func (p *Port) Take(ctx context.Context, priority Priority) (*Turn, error) {
	if err := p.queue.Take(ctx, priority); err != nil {
		return nil, fmt.Errorf("no turn on %s came in time, so it has too many slow or dead devices: %w", p.Name(), err)
	}
	link, err := p.connect(ctx)
	if err != nil {
		p.queue.Release()
		return nil, err
	}
	return &Turn{queue: &p.queue, link: link}, nil
}

func (p *Port) connect(ctx context.Context) (*link, error) {
	p.registry.mu.Lock()
	link := p.link
	p.registry.mu.Unlock()

	if link != nil && link.lifetime.Err() != nil {
		// Until the old link has let go, its lock would turn a new one away.
		select {
		case <-link.finished:
			link = nil
		case <-ctx.Done():
			return nil, link.hung(ctx.Err())
		}
	}
	if link == nil {
		var err error
		if link, err = p.dial(); err != nil {
			return nil, err
		}
	}
	select {
	case <-link.opened:
		return link, nil
	case <-link.lifetime.Done():
		return nil, context.Cause(link.lifetime)
	case <-ctx.Done():
		return nil, link.hung(ctx.Err())
	}
}

func (p *Port) dial() (*link, error) {
	r := p.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, errClosed
	}
	// Two names of an adapter that was unplugged at start-up could not be told
	// to be one port then.
	device := resolve(p.name)
	for _, other := range r.ports {
		if other != p && other.link != nil && other.link.lifetime.Err() == nil && resolve(other.name) == device {
			return nil, fmt.Errorf("%s is the same port as %s of %s; use one name for it throughout", p.name, other.name, other.holder)
		}
	}
	open, name, mode := r.open, p.name, p.mode
	p.link = newLink(name, mode, func() (io.ReadWriteCloser, error) { return open(name, mode) })
	return p.link, nil
}

// disconnect needs the registry's lock.
func (p *Port) disconnect() {
	if p.link != nil {
		p.link.end(errClosed)
	}
}
