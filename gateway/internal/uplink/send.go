package uplink

import (
	"context"
	"fmt"
	"sync"
	"time"

	"roomgate/gateway/internal/link"
	"roomgate/gateway/internal/pipeline"
)

const (
	// window is the most records in flight, and so the most that one broken
	// connection can repeat.
	window = 64
	// ackTimeout is how long the oldest of them may go unacknowledged.
	ackTimeout = 10 * time.Second
	// lastAcks is how long a shutdown waits for those in flight, which would
	// otherwise be sent again at the next start.
	lastAcks = 250 * time.Millisecond
)

// flight is a record that awaits its acknowledgement.
type flight struct {
	seq     uint64
	request link.Request
}

// send publishes from the first unacknowledged record on. Once staying ends
// it publishes no more, and returns nil when all is acknowledged.
func (u *Uplink) send(ctx, staying context.Context, conn *link.Conn) error {
	records := make(chan pipeline.Queued)
	flights := make(chan flight, window)
	slots := make(chan struct{}, window) // holds one for each record in flight

	feeding, stopFeeding := context.WithCancel(staying)
	var reader sync.WaitGroup
	defer reader.Wait()
	defer stopFeeding()
	after := u.delivered
	reader.Go(func() { u.read(feeding, after, records, slots) })
	// Nobody waits for the publisher, as paho may keep it for seconds.
	go u.publish(conn, records, flights)

	waiting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastAcks, giveUp) })()
	return u.confirm(waiting, conn, flights, slots)
}

// read hands on records as the window has room for them.
func (u *Uplink) read(ctx context.Context, after uint64, records chan<- pipeline.Queued, slots chan<- struct{}) {
	defer close(records)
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
			if !put(ctx, slots, struct{}{}) || !put(ctx, records, r) {
				return
			}
			after = r.Seq
		}
	}
}

func put[T any](ctx context.Context, to chan<- T, item T) bool {
	select {
	case to <- item:
		return true
	case <-ctx.Done():
		return false
	}
}

func (u *Uplink) publish(conn *link.Conn, records <-chan pipeline.Queued, flights chan<- flight) {
	defer close(flights)
	for r := range records {
		topic := u.cfg.Prefix + "/tx/" + string(r.Building) + "/" + string(r.Floor) + "/" + string(r.Room)
		flights <- flight{r.Seq, conn.Publish(topic, r.JSON)}
	}
}

// confirm takes the acknowledgements in order, until there are no more flights.
func (u *Uplink) confirm(ctx context.Context, conn *link.Conn, flights <-chan flight, slots <-chan struct{}) error {
	for {
		var f flight
		more := true
		select {
		case f, more = <-flights:
		case <-ctx.Done():
			return ctx.Err()
		case <-conn.Lost():
			if len(flights) == 0 {
				return conn.Err()
			}
			f = <-flights // It may have been acknowledged in time.
		}
		if !more {
			return nil
		}
		if err := f.request.Wait(ctx, u.ackTimeout); err != nil {
			return err
		}
		u.delivered = f.seq
		u.health.Works()
		u.outbox.Delivered(f.seq)
		<-slots
	}
}
