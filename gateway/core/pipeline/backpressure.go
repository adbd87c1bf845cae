package pipeline

import (
	"sync"
	"time"

	"roomgate/store"
)

// stallAfter is how long an uplink without progress still counts as working. It
// outlasts a timeout and a reconnection, and the pauses before a repeat.
const stallAfter = 15 * time.Second

// backlogStart returns where the records begin that an uplink is working off,
// and for how much longer it counts as working. Once its consumer is silent,
// what the broker has taken is no longer among them.
func (o *Outbox) backlogStart() (after uint64, working time.Duration) {
	o.shared.mu.Lock()
	defer o.shared.mu.Unlock()
	if working := stallAfter - time.Since(o.progress.confirmed); working > 0 {
		return max(uint64(o.place.Delivered()), o.shared.gone), working
	}
	return max(uint64(o.place.Sent), o.shared.gone), max(stallAfter-time.Since(o.progress.sent), 0)
}

// heldFor returns for how long no record should be released, unless an uplink
// advances: its own backlog is what fills the store, and it is working that off.
func (p *Pipeline) heldFor() (held time.Duration) {
	s := p.writer.Space()
	full := s.Limit / 8 * 7 // The rest is for the commit under way, and readings that wait.
	if p.config.Quota == 0 || s.Used <= full || p.waiting() > p.config.Ordering.MaxWaiting {
		return 0
	}
	for _, reader := range p.outbox.readers {
		after, working := reader.backlogStart()
		own, older := sizeOf(p.outbox.last-after), sizeOf(max(after, p.outbox.dequeued)-p.outbox.dequeued)
		if own > s.Limit/8 && s.Used-older > full {
			held = max(held, working)
		}
	}
	return held
}

func sizeOf(records uint64) store.Bytes { return store.Bytes(records) * recordSize }

func (p *Pipeline) waiting() int {
	inMemory, onDisk := p.machine.Waiting()
	return inMemory + onDisk
}

// holdIfFull gives the uplinks of a store that opens full the time to connect.
func (p *Pipeline) holdIfFull() {
	assume := func(at time.Time) {
		for _, reader := range p.outbox.readers {
			reader.progress = progress{at, at}
		}
	}
	if assume(time.Now()); p.heldFor() == 0 {
		assume(time.Time{})
	}
}

// keepProgressOf carries across a reload which uplinks are working.
func (o *outbox) keepProgressOf(old *outbox) {
	for name, reader := range o.readers {
		if before := old.readers[name]; before != nil {
			reader.progress = before.progress
		}
	}
}

// intake makes senders wait who can keep their readings meanwhile.
type intake struct {
	mu sync.Mutex
	// reopened is nil while it is open.
	reopened chan struct{}
}

func (in *intake) set(shut bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if shut && in.reopened == nil {
		in.reopened = make(chan struct{})
	} else if !shut && in.reopened != nil {
		close(in.reopened)
		in.reopened = nil
	}
}

// AwaitRoom waits while records are held back for an uplink, and many readings
// wait already. It is for a sender whose broker keeps the rest.
func (l *Live) AwaitRoom() {
	l.intake.mu.Lock()
	reopened := l.intake.reopened
	l.intake.mu.Unlock()
	if reopened != nil {
		select {
		case <-reopened:
		case <-l.stopped:
		}
	}
}

// noteHold follows each release, which ends early if records are held back.
func (l *Live) noteHold() {
	p := l.pipeline
	l.intake.set(p.space.held && p.waiting() > p.config.Ordering.MaxWaiting/8)
	if p.space.held && time.Since(p.space.lastHeld) > time.Minute {
		p.config.Log.Warn(p.holdProblem())
	}
	if p.space.held {
		p.space.lastHeld = time.Now()
	}
}

func (p *Pipeline) holdProblem() string {
	bound, fix := p.spaceBound()
	return "the store is near " + bound + " with an uplink's backlog, so readings are taken only as fast as that delivers; if that lasts, speed up its link or its consumer, or " + fix
}
