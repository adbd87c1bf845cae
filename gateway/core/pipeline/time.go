package pipeline

import (
	"context"
	"sync/atomic"
	"time"

	"roomgate/gateway/platform/clock"
	"roomgate/ordering"
	"roomgate/store"
)

// Clock is the time that a live pipeline runs on.
type Clock interface {
	Read() clock.Reading
	Real(d time.Duration) time.Duration
	Sleep(ctx context.Context, d time.Duration) error
}

// timekeeping is what a pipeline knows of the time.
type timekeeping struct {
	// resumed is the uptime at which this run began.
	resumed   time.Duration
	nextPrune time.Duration
	// passed is the latest time that the store knew of at the start.
	passed ordering.Stamp
	eras   *eras
}

func resumeTime(w *store.Writer) timekeeping {
	uptime, passed := w.Clocks()
	return timekeeping{resumed: uptime, passed: ordering.Stamp(passed), eras: &eras{}}
}

// keepTimeOf carries the time across a reload.
func (p *Pipeline) keepTimeOf(old *Pipeline) {
	p.machine.TakeOver(old.machine)
	p.eras, p.passed = old.eras, old.passed
}

// saveClocks leaves out what sensors say of the time, which they may take back.
func (p *Pipeline) saveClocks(now ordering.Now) {
	p.writer.SetClocks(now.Uptime, store.Slot(p.machine.OwnTime(now)))
}

// liveTime is the clock of a live pipeline.
type liveTime struct {
	clock Clock
	// resumed is the uptime at which the clock began to run.
	resumed time.Duration
	// agreedStart is the stamp at uptime zero of a time that is ahead of the
	// clock, or else zero.
	agreedStart atomic.Int64
}

func (l *Live) startClock(c Clock) {
	p := l.pipeline
	l.clock, l.resumed = c, p.resumed-c.Read().Running
	now := l.now()
	if !now.Trusted && p.passed > now.Wall+ordering.Stamp(time.Second) {
		if passed := p.passed.Time().Format(time.RFC3339); p.machine.NotBefore(now, p.passed) {
			p.config.Log.Warn("the clock is behind the store's latest time, so the gateway counts on from " + passed + " until the clock is synchronised or set")
		} else {
			p.config.Log.Warn("the store's latest time, " + passed + ", is too far ahead to be right, so the gateway goes by the clock")
		}
	}
	l.shareTime(now)
}

func (l *Live) now() ordering.Now {
	c := l.clock.Read()
	return ordering.Now{Wall: max(ordering.StampOf(c.Wall), 0), Trusted: c.Trusted, Uptime: l.resumed + c.Running}
}

// Now returns the time to stamp readings with: that of the clock, unless it
// is not trusted and the store or the sensors know a later one.
func (l *Live) Now() time.Time {
	now := l.now()
	if start := l.agreedStart.Load(); start != 0 && !now.Trusted {
		now.Wall = max(now.Wall, ordering.Stamp(start)+ordering.Stamp(now.Uptime))
	}
	return now.Wall.Time()
}

// Trusted reports whether the time is known to be right.
func (l *Live) Trusted() bool { return l.now().Trusted }

func (l *Live) shareTime(now ordering.Now) {
	var start int64
	if present := l.pipeline.machine.Time(now); present != now.Wall {
		start = int64(present) - int64(now.Uptime)
	}
	l.agreedStart.Store(start)
}

// Sleep waits for d of the pipeline's clock, or returns ctx's error.
func (l *Live) Sleep(ctx context.Context, d time.Duration) error { return l.clock.Sleep(ctx, d) }

func (l *Live) followClock(now ordering.Now) error {
	restamped, err := l.pipeline.followClock(now)
	l.shareTime(now)
	if restamped {
		l.schedule.within(now.Uptime, 0)
	}
	return err
}
