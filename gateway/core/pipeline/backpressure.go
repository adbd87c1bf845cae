package pipeline

import (
	"sync"
	"time"
)

// heldFor returns for how long no record should be released, unless an uplink
// advances: its own backlog is what fills the store, and it is working that off.
func (p *Pipeline) heldFor() time.Duration {
	s := p.writer.Space()
	full := s.Limit / 8 * 7 // The rest is for the commit under way, and readings that wait.
	if p.quota() == 0 || s.Used <= full || p.waiting() > p.config.maxWaiting() {
		return 0
	}
	return p.outbox.FullFor(full)
}

func (p *Pipeline) waiting() int {
	inMemory, onDisk := p.machine.Waiting()
	return inMemory + onDisk
}

// holdIfFull gives the uplinks of a store that opens full the time to connect.
func (p *Pipeline) holdIfFull() {
	p.outbox.AssumeProgress(time.Now())
	if p.heldFor() == 0 {
		p.outbox.AssumeProgress(time.Time{})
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
	l.intake.set(p.space.held && p.waiting() > p.config.maxWaiting()/8)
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
