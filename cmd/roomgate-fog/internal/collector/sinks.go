package collector

import (
	"context"
	"errors"
	"time"

	"roomgate/cmd/roomgate-fog/internal/sink"
	"roomgate/gateway/platform/logs"
	"roomgate/gateway/platform/retry"
)

// remindEvery is how often a sink's warning is logged while it stands.
const remindEvery = 6 * time.Hour

// output is a sink, and how it is doing.
type output struct {
	sink.Sink
	// problem is what keeps it from being written.
	problem string
	status  sink.Status
	warned  time.Time
}

// write returns once every sink has the records, or with why that will never be.
func (c *Collector) write(ctx context.Context, records []sink.Record) error {
	for _, s := range c.outputs {
		if t, ok := s.Sink.(sink.RoomTracker); ok && c.batch.rooms != nil {
			t.SetRooms(c.batch.rooms)
		}
		rest := records
		err := c.keepTrying(ctx, s.Name(), &s.problem, func() (bool, error) {
			done, refused, err := s.Write(ctx, rest)
			rest = rest[done:]
			c.refuseFor(s, refused)
			return done > 0, err
		})
		if err != nil {
			return err
		}
	}
	c.batch.rooms = nil
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range records {
		c.count(r.Gateway, func(n *Counters) { n.Records++ })
	}
	return nil
}

// keepTrying tries until it works, or ctx ends, or nothing can help. Meanwhile the
// status shows the problem.
func (c *Collector) keepTrying(ctx context.Context, name string, problem *string, try func() (progress bool, err error)) error {
	var backoff retry.Backoff
	var throttle logs.Throttle
	progress, err := try()
	if err == nil {
		return nil
	}
	for err != nil {
		if ctx.Err() != nil || errors.Is(err, sink.ErrClosed) {
			return err
		}
		c.setProblem(problem, err.Error())
		c.checkSinks()
		throttle.Warn(c.Log, name+" cannot be written; retrying, while records wait in the broker and the gateways", err)
		if progress {
			backoff.Reset()
		}
		backoff.Wait(ctx)
		if ctx.Err() != nil {
			return err
		}
		progress, err = try()
	}
	c.setProblem(problem, "")
	c.Log.Info(name + " works again")
	// The broker's queue may have overflowed meanwhile.
	for id := range c.gateways {
		c.Feed.Prompt(id)
	}
	return nil
}

func (c *Collector) setProblem(problem *string, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*problem = text
}

// checkSinks asks the sinks whether they need attention, and logs what has changed.
func (c *Collector) checkSinks() {
	for _, s := range c.outputs {
		checker, ok := s.Sink.(sink.Checker)
		if !ok {
			continue
		}
		before, status := s.status, checker.Check()
		c.mu.Lock()
		s.status = status
		c.mu.Unlock()
		switch {
		case status.Warning == "" && before.Warning != "":
			c.Log.Info(s.Name() + " no longer needs attention")
		case status.Warning != "" && (status.Warning != before.Warning || time.Since(s.warned) >= remindEvery):
			s.warned = time.Now()
			c.Log.Warn(s.Name() + " needs attention: " + status.Explain())
			if status.SQL != "" {
				c.Log.Warn("the SQL for " + s.Name() + ": " + status.SQL)
			}
		}
	}
}
