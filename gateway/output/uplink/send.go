package uplink

import (
	"context"
	"fmt"
	"sync"
	"time"

	"roomgate/gateway/core/outbox"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/retry"
)

const (
	// ackTimeout is how long the oldest message may go unacknowledged.
	ackTimeout = 10 * time.Second
	// lastAcks is how long a shutdown waits for those in flight, which would
	// otherwise be sent again at the next start.
	lastAcks = 250 * time.Millisecond
)

// flight is an entry on its way to the broker.
type flight struct {
	entry    *entry
	messages []message
	probe    bool
	requests []mqtt.Request
	err      error
}

// sender is the ledger at work on one connection.
type sender struct {
	*Uplink
	line     *line
	outgoing chan *flight
	landed   chan *flight
	inFlight int
}

// send publishes what is due. Once staying ends it publishes no more, and
// returns nil when all is acknowledged.
func (u *Uplink) send(ctx, staying context.Context, l *line) error {
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	var reader sync.WaitGroup
	defer reader.Wait()
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastAcks, stop) })()

	if len(u.ledger.entries) == 0 {
		u.health.Works() // Before the reader starts, so as not to clear its fault.
	}
	u.ledger.beginWait(time.Now()) // Time without a connection is no consumer's fault.
	records, after := make(chan outbox.Queued), u.ledger.read
	reader.Go(func() { u.read(working, after, records) })
	s := &sender{Uplink: u, line: l, outgoing: make(chan *flight, window), landed: make(chan *flight, window)}
	published := make(chan *flight, window)
	// Nobody waits for these two, as paho may keep them for seconds.
	go s.publish(working, published)
	go s.await(working, published)
	defer close(s.outgoing)
	defer u.ledger.ground()
	return u.blameRecord(l.broker, s.loop(working, staying, records))
}

func (s *sender) loop(ctx, staying context.Context, records <-chan outbox.Queued) (err error) {
	chase := time.NewTimer(0)
	defer chase.Stop()
	for err == nil {
		leaving, more, lost := staying.Done(), records, s.line.Lost()
		if staying.Err() == nil {
			err = s.launch(staying)
			if err != nil && staying.Err() == nil {
				return err
			}
		}
		if staying.Err() != nil {
			leaving, more, err = nil, nil, nil
			if s.inFlight == 0 {
				return nil
			}
		}
		if !s.ledger.hasRoom() {
			more = nil
		}
		if s.inFlight > 0 {
			lost = nil // Some may have been acknowledged in time.
		}
		if due := s.ledger.due(s.pace); due.IsZero() {
			chase.Stop()
		} else {
			chase.Reset(time.Until(s.chaseBy(due)))
		}
		select {
		case r := <-more:
			s.ledger.add(r, time.Now())
		case f := <-s.landed:
			err = s.land(f)
		case payload := <-s.line.receipts:
			s.takeReceipt(payload)
		case <-chase.C:
			err = s.chase()
		case <-leaving:
		case <-lost:
			err = s.line.Err()
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// launch sends what is due, as far as the window allows.
func (s *sender) launch(ctx context.Context) error {
	if err := s.ledger.repeat(s.outbox.Reread, time.Now()); err != nil {
		return unreadable(err)
	}
	for e := s.ledger.first(due); e != nil && s.inFlight < window; e = s.ledger.first(due) {
		messages, err := s.render(e)
		switch {
		case err != nil:
			err = s.park(e, err)
		case !e.suspect || s.line.broker != s.suspect.broker:
			e.stage = flying
			s.depart(&flight{entry: e, messages: messages})
		case s.inFlight > 0:
			return nil
		default:
			err = s.try(ctx, e, messages)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sender) depart(f *flight) {
	s.inFlight++
	s.outgoing <- f
}

func (s *sender) land(f *flight) error {
	s.inFlight--
	if f.err == nil && !f.probe {
		s.acknowledged(f.entry)
	}
	return f.err
}

func (u *Uplink) acknowledged(e *entry) {
	if e.gap == "" {
		u.suspect.parkedInRow = 0
	}
	u.ledger.acknowledge(e)
	u.health.Works()
	u.backoff.Reset()
	u.advance(false)
}

func (u *Uplink) advance(confirmed bool) {
	if place := u.ledger.place(); confirmed || place != u.outbox.Place() {
		u.outbox.Advance(place, confirmed)
	}
}

func unreadable(err error) error { return fmt.Errorf("cannot read the outbox: %w", err) }

// read hands on the outbox's records until ctx ends.
func (u *Uplink) read(ctx context.Context, after uint64, records chan<- outbox.Queued) {
	var backoff retry.Backoff
	for ctx.Err() == nil {
		batch, err := u.outbox.Read(ctx, after, window)
		if err != nil && ctx.Err() == nil {
			u.health.Impaired(unreadable(err))
			backoff.Wait(ctx)
			continue
		}
		backoff.Reset()
		for _, r := range batch {
			select {
			case records <- r:
				after = r.Seq
			case <-ctx.Done():
				return
			}
		}
	}
}

func (s *sender) publish(ctx context.Context, published chan<- *flight) {
	defer close(published)
	for f := range s.outgoing {
		publish := s.line.Publish
		if f.probe {
			publish = s.line.Offer
		}
		for _, m := range f.messages {
			if ctx.Err() != nil {
				return
			}
			f.requests = append(f.requests, publish(m.topic, m.payload))
		}
		published <- f
	}
}

// await takes the acknowledgements in order.
func (s *sender) await(ctx context.Context, published <-chan *flight) {
	for f := range published {
		for i := 0; i < len(f.requests) && f.err == nil; i++ {
			f.err = f.requests[i].Wait(ctx, s.pace.ack)
		}
		s.landed <- f
	}
}
