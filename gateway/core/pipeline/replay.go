package pipeline

import (
	"context"
	"iter"
	"time"

	"roomgate/ordering"
)

// Replay runs events through the pipeline in virtual time. They come with
// their times of arrival, in that order. Those of one instant enter together,
// and after the last the clock runs on until no reading waits.
func (p *Pipeline) Replay(ctx context.Context, events iter.Seq2[time.Time, Event]) error {
	now := ordering.Now{Trusted: true, Uptime: p.resumed}
	first := true
	p.virtual = true
	for arrival, event := range events {
		at := max(ordering.StampOf(arrival), 0)
		if first {
			now.Wall, first = at, false
		}
		for now.Wall < at {
			if err := p.step(ctx, &now, time.Duration(at-now.Wall)); err != nil {
				return err
			}
		}
		p.apply(now, event)
		if err := p.commitIfFull(now); err != nil {
			return err
		}
	}
	for {
		if _, err := p.advance(now); err != nil {
			return err
		}
		wait, more := p.machine.Wake(now)
		if inMemory, onDisk := p.machine.Waiting(); !more || inMemory+onDisk == 0 {
			return p.commit(now)
		}
		if err := p.step(ctx, &now, wait); err != nil {
			return err
		}
	}
}

// step releases what is due, and moves the clock on to the next thing that
// will be, but by no more than limit.
func (p *Pipeline) step(ctx context.Context, now *ordering.Now, limit time.Duration) error {
	if _, err := p.advance(*now); err != nil {
		return err
	}
	if wait, more := p.machine.Wake(*now); more {
		limit = min(limit, wait)
	}
	now.Wall, now.Uptime = now.Wall+ordering.Stamp(limit), now.Uptime+limit
	return ctx.Err()
}
