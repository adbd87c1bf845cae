package gpio

import (
	"context"
	"time"
)

// level is a pin's at one time.
type level struct {
	high bool
	at   time.Time
}

// line is a pin that is held as an input.
type line interface {
	// Next returns the level after the oldest edge that has not been returned.
	// If none comes by the deadline, it returns the level then.
	Next(ctx context.Context, deadline time.Time) (level, error)
	Close()
}

// report is a level that has lasted, or the news that none has.
type report struct {
	level
	unsteady bool
}

// watch reports the first level that lasts, each change that lasts, and the
// standing level in between, in order of time.
func (d *device) watch(ctx context.Context, l line, send func(report)) error {
	raw, err := l.Next(ctx, time.Now()) // the level and its last edge
	if err != nil {
		return err
	}
	var (
		steady, known bool     // the debounced level, once there is one
		lastSteady    = raw.at // when the pin was last seen to have kept a level
		due           = raw.at.Add(d.repeat)
	)
	for {
		settled, deadline := raw.at.Add(d.debounce), due
		changing := !known || raw.high != steady
		if changing && settled.Before(due) {
			deadline = settled
		}
		next, err := l.Next(ctx, deadline)
		if err != nil {
			return err
		}
		if !next.at.Before(settled) {
			lastSteady = next.at
			if changing {
				steady, known, due = raw.high, true, settled.Add(d.repeat)
				send(report{level: level{steady, settled}})
			}
		}
		if next.high != raw.high {
			raw = next
		}
		if next.at.Before(due) {
			continue
		}
		due = next.at.Add(d.repeat)
		if unsteady := next.at.Sub(lastSteady) >= max(d.repeat/2, 2*d.debounce); known || unsteady {
			send(report{level{steady, next.at}, unsteady})
		}
	}
}
