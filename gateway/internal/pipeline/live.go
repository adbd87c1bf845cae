package pipeline

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"roomgate/gateway/internal/clock"
	"roomgate/gateway/record"
	"roomgate/ordering"
	"roomgate/store"
)

// floodRate is the messages a second without a new value beyond which the rest
// of those are acknowledged without a commit. At a card's pace, they would fill
// the broker's queue, and it would drop those of other sensors.
const floodRate = 100

const (
	// inboxSize bounds the inputs that wait.
	inboxSize = 1024
	// largeInput is the most events of an input that may wait.
	largeInput = 64
)

// ErrStopped is returned by a live pipeline that no longer runs.
var ErrStopped = errors.New("the gateway is stopping")

// Input is the events of one instant, such as those of one message.
type Input struct {
	Events []Event
	// Ack, if set, is called once the events are on disk, in order of input.
	Ack func()
	// Stalled, unless zero, is the silence of the Sender after which it may be
	// waiting for its acknowledgements.
	Sender  record.ID
	Stalled time.Duration
}

// Clock is the time that a live pipeline runs on.
type Clock interface {
	Read() clock.Reading
	Real(d time.Duration) time.Duration
	Sleep(ctx context.Context, d time.Duration) error
}

// Live drives a pipeline in real time. Its methods are safe for concurrent use.
type Live struct {
	pipeline *Pipeline
	clock    Clock
	// resumed is the uptime at which the clock began to run.
	resumed time.Duration
	// commits counts them, as a sign of life.
	commits *atomic.Uint64
	inbox   chan Input
	calls   chan func() error
	stopped chan struct{}
	// agreedStart is the stamp at uptime zero of a time that is ahead of the
	// clock, or else zero.
	agreedStart atomic.Int64

	// polls counts the reads of polled sensors that are under way.
	polls atomic.Int32
	// polled is signalled when the last of them has ended.
	polled chan struct{}

	acks     []func()
	schedule schedule
	// repeats counts the messages without a new value since repeatsFrom.
	repeats     int
	repeatsFrom time.Duration
}

// NewLive takes over a pipeline.
func NewLive(p *Pipeline, c Clock) *Live {
	l := &Live{
		pipeline: p, clock: c, resumed: p.resumed - c.Read().Running, commits: p.commits, schedule: newSchedule(),
		inbox: make(chan Input, inboxSize), calls: make(chan func() error), stopped: make(chan struct{}), polled: make(chan struct{}, 1),
	}
	now := l.now()
	if !now.Trusted && p.passed > now.Wall+ordering.Stamp(time.Second) {
		p.config.Log.Warn("the clock is behind the store's latest time, so the gateway counts on from " +
			p.passed.Time().Format(time.RFC3339) + " until the clock is synchronised or set")
		p.machine.NotBefore(now, p.passed)
	}
	l.shareTime(now)
	return l
}

// Submit queues an input, and waits if too many are queued, or if it is large.
// After Run has returned it drops the input, unacknowledged.
func (l *Live) Submit(input Input) {
	if len(input.Events) > largeInput {
		_ = l.call(context.Background(), func() error { return errors.Join(l.takeQueued(), l.take(input)) }) // Run returns it.
		return
	}
	select {
	case l.inbox <- input:
	case <-l.stopped:
	}
}

// Poll runs read, which may submit. The records of all that are polled at one
// time then share a commit.
func (l *Live) Poll(read func()) {
	l.polls.Add(1)
	if read(); l.polls.Add(-1) == 0 {
		signal(l.polled)
	}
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

func (l *Live) shareTime(now ordering.Now) {
	var start int64
	if present := l.pipeline.machine.Time(now); present != now.Wall {
		start = int64(present) - int64(now.Uptime)
	}
	l.agreedStart.Store(start)
}

// Sleep waits for d of the pipeline's clock, or returns ctx's error.
func (l *Live) Sleep(ctx context.Context, d time.Duration) error { return l.clock.Sleep(ctx, d) }

// Snapshot returns the pipeline's state.
func (l *Live) Snapshot(ctx context.Context) (s Snapshot, err error) {
	err = l.call(ctx, func() error {
		s = l.pipeline.Snapshot()
		return nil
	})
	return s, err
}

// AddLabel returns once the label is on disk.
func (l *Live) AddLabel(ctx context.Context, label Label) error {
	return l.call(ctx, func() error {
		AddLabel(l.pipeline.writer, label)
		return l.commit()
	})
}

// Reconfigure goes on with other rooms and uplinks, after all that has been
// queued. The old pipeline's outboxes must no longer be in use.
func (l *Live) Reconfigure(ctx context.Context, config Config) (next *Pipeline, err error) {
	err = l.call(ctx, func() (err error) {
		old := l.pipeline
		if err := errors.Join(l.takeQueued(), l.Close()); err != nil {
			return err
		}
		config.Epoch = old.config.Epoch
		if next, err = Open(config, old.outbox.store); err == nil {
			next.machine.Succeed(old.machine)
			next.commits, next.eras, next.timings, next.space.pressure = l.commits, old.eras, old.timings, old.space.pressure
			l.pipeline = next
		}
		return err
	})
	return next, err
}

// Commits returns a number that rises while a busy pipeline makes progress.
func (l *Live) Commits() uint64 { return l.commits.Load() }

// call runs f in the pipeline's goroutine. An error ends Run too.
func (l *Live) call(ctx context.Context, f func() error) error {
	done := make(chan error, 1)
	select {
	case l.calls <- func() error { err := store.Guard(f); done <- err; return err }:
		return <-done
	case <-l.stopped:
		return ErrStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Run works until ctx ends or the store fails. At the end of ctx it commits
// and acknowledges all that has been queued.
func (l *Live) Run(ctx context.Context) error {
	defer close(l.stopped)
	return store.Guard(func() error { return l.loop(ctx) })
}

func (l *Live) loop(ctx context.Context) error {
	if err := l.pipeline.manageSpace(l.now()); err != nil {
		return err
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		var err error
		select {
		case input := <-l.inbox:
			err = l.take(input)
		case call := <-l.calls:
			err = call()
		case <-l.pipeline.outbox.progress:
			l.pipeline.timings.reach(0, l.pipeline.outbox.fastest())
			if failure := l.pipeline.outbox.failure.Load(); failure != nil {
				err = *failure
			}
		case <-l.polled:
		case <-timer.C:
		case <-ctx.Done():
			if err := l.takeQueued(); err != nil {
				return err
			}
			return l.Close()
		}
		if err == nil {
			err = l.work()
		}
		if err != nil {
			return err
		}
		if wait := l.untilDue(); wait == never {
			timer.Stop()
		} else {
			timer.Reset(l.clock.Real(wait))
		}
	}
}

// Close commits once more, with the uptime. After Run it saves what the
// uplinks have delivered since.
func (l *Live) Close() error {
	return store.Guard(func() error {
		l.pipeline.saveClocks(l.now())
		return l.commit()
	})
}

func (l *Live) now() ordering.Now {
	c := l.clock.Read()
	return ordering.Now{Wall: max(ordering.StampOf(c.Wall), 0), Trusted: c.Trusted, Uptime: l.resumed + c.Running}
}

// work takes what has queued up, and commits if that is due.
func (l *Live) work() error {
	for range 2 {
		if err := l.takeQueued(); err != nil {
			return err
		}
		now := l.now()
		if err := errors.Join(l.followClock(now), l.advance(now)); err != nil {
			return err
		}
		if l.savePlacesInTime(now); now.Uptime < l.commitDue() {
			return nil
		}
		runtime.Gosched() // Sensors that have woken at the same instant get into this commit.
	}
	return l.commit()
}

func (l *Live) savePlacesInTime(now ordering.Now) {
	switch unsaved := l.pipeline.outbox.unsaved(); {
	case unsaved >= sendWindow/2:
		l.schedule.within(now.Uptime, 0)
	case unsaved > 0:
		l.schedule.within(now.Uptime, idleDelay)
	}
}

func (l *Live) commitDue() time.Duration { return l.schedule.due(len(l.acks), l.polls.Load() > 0) }

func (l *Live) takeQueued() error {
	for range len(l.inbox) {
		if err := l.take(<-l.inbox); err != nil {
			return err
		}
	}
	return nil
}

func (l *Live) take(input Input) error {
	now, isNews := l.now(), false
	if err := l.followClock(now); err != nil {
		return err
	}
	if input.Ack != nil || len(input.Events) > 0 && input.Events[0].Kind != Excused {
		l.schedule.input(now.Uptime)
		l.schedule.within(now.Uptime, idleDelay)
	}
	for _, event := range input.Events {
		isNews = l.pipeline.apply(now, event) || isNews
		if err := l.pipeline.commitIfFull(now); err != nil {
			return err
		}
	}
	switch {
	case input.Ack == nil:
	case !isNews && l.isFlood(now) && len(l.acks) == 0:
		input.Ack()
	default:
		l.acks = append(l.acks, input.Ack)
		l.schedule.owe(now.Uptime, input)
	}
	return l.advance(now)
}

func (l *Live) isFlood(now ordering.Now) bool {
	if now.Uptime-l.repeatsFrom >= time.Second {
		l.repeats, l.repeatsFrom = 0, now.Uptime
	}
	l.repeats++
	return l.repeats > floodRate
}

func (l *Live) followClock(now ordering.Now) error {
	restamped, err := l.pipeline.followClock(now)
	if l.shareTime(now); restamped {
		l.schedule.within(now.Uptime, 0)
	}
	return err
}

func (l *Live) advance(now ordering.Now) error {
	released, err := l.pipeline.advance(now)
	if released > 0 {
		l.schedule.released(now.Uptime)
	}
	return err
}

func (l *Live) commit() error {
	if err := l.pipeline.commit(l.now()); err != nil {
		return err
	}
	for _, ack := range l.acks {
		ack()
	}
	clear(l.acks)
	l.acks = l.acks[:0]
	now := l.now()
	if l.schedule.committed(now.Uptime); l.pipeline.outbox.unsaved() > 0 {
		l.schedule.within(now.Uptime, idleDelay)
	}
	return nil
}

// untilDue returns how long the pipeline can sleep.
func (l *Live) untilDue() time.Duration {
	now := l.now()
	wait, more := l.pipeline.machine.Wake(now)
	if !more {
		wait = never
	}
	if due := l.commitDue(); due != never {
		wait = min(wait, max(due-now.Uptime, 0))
	}
	return wait
}
