package uplink

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"roomgate/gateway/internal/link"
	"roomgate/gateway/internal/pipeline"
	"roomgate/gateway/internal/wire"
	"roomgate/gateway/record"
)

const (
	// ackTimeout is how long the oldest message may go unacknowledged.
	ackTimeout = 10 * time.Second
	// lastAcks is how long a shutdown waits for those in flight, which would
	// otherwise be sent again at the next start.
	lastAcks = 250 * time.Millisecond
)

type message struct {
	topic   string
	payload []byte
}

// flight is an entry on its way to the broker.
type flight struct {
	entry    *entry
	messages []message
	probe    bool
	requests []link.Request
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
	records, after := make(chan pipeline.Queued), u.ledger.read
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

func (s *sender) loop(ctx, staying context.Context, records <-chan pipeline.Queued) (err error) {
	var chase <-chan time.Time
	for err == nil {
		leaving, more, lost := staying.Done(), records, s.line.Lost()
		if staying.Err() == nil {
			if err = s.launch(staying); err != nil && staying.Err() == nil {
				return err
			}
		}
		if staying.Err() != nil {
			if leaving, more, err = nil, nil, nil; s.inFlight == 0 {
				return nil
			}
		}
		if !s.ledger.hasRoom() {
			more = nil
		}
		if s.inFlight > 0 {
			lost = nil // Some may have been acknowledged in time.
		}
		if chase == nil && s.ledger.byReceipt && len(s.ledger.entries) > 0 {
			chase = time.After(s.pace.receipt / 3)
		}
		select {
		case r := <-more:
			s.ledger.add(r)
		case f := <-s.landed:
			err = s.land(f)
		case payload := <-s.line.receipts:
			s.takeReceipt(payload)
		case <-chase:
			chase = nil
			s.chase()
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
	for e := s.ledger.first(due); e != nil && s.inFlight < window; e = s.ledger.first(due) {
		messages, err := s.render(e)
		switch {
		case err != nil:
			err = s.park(e, err)
		case e.Seq > s.suspect.through || s.line.broker != s.suspect.broker:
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
	if s.inFlight--; f.err == nil && !f.probe {
		s.acknowledged(f.entry)
	}
	return f.err
}

func (u *Uplink) acknowledged(e *entry) {
	if e.gap == nil {
		u.suspect.parkedInRow = 0
	}
	u.ledger.acknowledge(e, time.Now())
	u.health.Works()
	u.backoff.Reset()
	u.settle()
}

func (u *Uplink) settle() {
	if through := u.ledger.settle(time.Now()); through > 0 {
		u.outbox.Delivered(through)
		if u.unanswered.Swap(false) {
			u.log.Info("receipts are coming again")
		}
	}
}

func (s *sender) takeReceipt(payload []byte) {
	if !s.ledger.byReceipt {
		return
	}
	if receipt, err := wire.ParseReceipt(payload); err != nil {
		s.complaints.Warn(s.log, "ignored a receipt", err)
	} else {
		s.ledger.receive(receipt, time.Now())
		s.settle()
	}
}

func (s *sender) chase() {
	probe, waited := s.ledger.chase(time.Now(), s.pace.receipt)
	if waited >= s.pace.overdue && !s.unanswered.Swap(true) {
		s.log.Warn("keeps its records", "error", s.noReceipts())
	}
	if probe != nil && s.inFlight == 0 {
		messages, _ := s.render(probe) // It has been rendered before.
		s.depart(&flight{entry: probe, messages: messages, probe: true})
	}
}

func (u *Uplink) noReceipts() error {
	return fmt.Errorf("no receipt comes for the oldest record; check that a collector runs, and that the broker's ACL lets both sides read and write %s/#", u.tree)
}

// render returns an entry's messages in the uplink's topology and encoding.
func (u *Uplink) render(e *entry) (messages []message, err error) {
	if e.gap != nil {
		return []message{{u.tree.Topic(wire.KindGap), wire.Marshal(*e.gap)}}, nil
	}
	room := wire.Room{ID: e.Room, Building: e.Building, Floor: e.Floor}
	text := claimFor(u.Gateway, e.JSON)
	if u.cfg.Topology != wire.BySensor && u.cfg.Encoding != wire.Avro {
		return []message{{u.tree.Tx(u.cfg.Topology, room, ""), text}}, nil
	}
	parts := make([]record.Transaction, 1)
	if err := json.Unmarshal(text, &parts[0]); err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	if u.cfg.Topology == wire.BySensor {
		parts = wire.Split(&parts[0])
	}
	for _, part := range parts {
		messages = append(messages, message{u.tree.Tx(u.cfg.Topology, room, wire.PartName(&part)), u.cfg.Encoding.Append(nil, &part)})
	}
	return messages, nil
}

// claimFor gives a record that was queued under another gateway id the present
// one. A collector would refuse it on this gateway's topic.
func claimFor(gateway record.ID, text []byte) []byte {
	const key = `"gateway":"`
	before, rest, found := bytes.Cut(text, []byte(key))
	id, _, _ := bytes.Cut(rest, []byte(`"`))
	if !found || gateway == "" || record.ID(id) == gateway {
		return text
	}
	return slices.Concat(before, []byte(key+gateway), rest[len(id):])
}

// read hands on the outbox's records until ctx ends.
func (u *Uplink) read(ctx context.Context, after uint64, records chan<- pipeline.Queued) {
	var backoff link.Backoff
	for ctx.Err() == nil {
		batch, err := u.outbox.Read(ctx, after, window)
		if err != nil && ctx.Err() == nil {
			u.health.Impaired(fmt.Errorf("cannot read the outbox: %w", err))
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
