package serialbus

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// maxUnread bounds what is kept of input that nobody reads.
const maxUnread = 64 << 10

// link is a port from one opening until it is lost. System calls that can
// hang are made on its own goroutines, never on a caller's.
type link struct {
	name string
	mode Mode

	lifetime context.Context // its cause says why the link ended
	end      context.CancelCauseFunc
	opened   chan struct{} // closed once device is set
	finished chan struct{} // closed once the device is closed, or failed to open
	device   io.ReadWriteCloser
	lastByte atomic.Pointer[time.Time] // in either direction

	arrived chan struct{} // a hint that unread has grown
	mu      sync.Mutex
	unread  []byte
	overrun bool
}

func newLink(name string, mode Mode, open Opener) *link {
	l := &link{
		name:     name,
		mode:     mode,
		opened:   make(chan struct{}),
		finished: make(chan struct{}),
		arrived:  make(chan struct{}, 1),
	}
	l.lifetime, l.end = context.WithCancelCause(context.Background())
	go l.run(open)
	return l
}

func (l *link) run(open Opener) {
	defer close(l.finished)
	device, err := open(l.name, l.mode)
	if err != nil {
		l.end(err)
		return
	}
	l.device = device
	l.noteTraffic()
	close(l.opened)
	go l.listen()
	// Closing at once, even between slots, frees the name ttyUSB0 for the
	// adapter's return.
	<-l.lifetime.Done()
	_ = device.Close() // There is nothing to do about a port that will not close.
}

func (l *link) listen() {
	chunk := make([]byte, 512)
	for {
		n, err := l.device.Read(chunk)
		if n > 0 {
			l.buffer(chunk[:n])
		}
		if err != nil {
			l.end(l.lost(err))
			return
		}
	}
}

func (l *link) buffer(data []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.unread)+len(data) > maxUnread {
		l.unread, l.overrun = l.unread[:0], true
	}
	l.unread = append(l.unread, data...)
	l.noteTraffic()
	select {
	case l.arrived <- struct{}{}:
	default:
	}
}

// drain hands over the unread input, and says whether some was dropped before it.
func (l *link) drain() (data []byte, overrun bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	data, overrun = l.unread, l.overrun
	l.unread, l.overrun = nil, false
	return data, overrun
}

func (l *link) noteTraffic() { l.lastByte.Store(new(time.Now())) }

func (l *link) lost(err error) error {
	return fmt.Errorf("%s was lost (%w); check that it is plugged in", l.name, err)
}

func (l *link) hung(err error) error {
	return fmt.Errorf("%s hangs (%w); unplug the adapter and plug it in again", l.name, err)
}
