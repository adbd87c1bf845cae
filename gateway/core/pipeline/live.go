package pipeline

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"roomgate/gateway/core/history"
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
	largeInput = 16
)

// ErrStopped is returned by a live pipeline that no longer runs.
var ErrStopped = errors.New("the gateway is stopping")

// Live drives a pipeline in real time. Its methods are safe for concurrent use.
type Live struct {
	pipeline *Pipeline
	liveTime
	// commits counts them, as a sign of life.
	commits *atomic.Uint64
	inbox   chan Input
	calls   chan func() error
	stopped chan struct{}
	intake  intake

	// polls counts the reads of polled sensors that are under way.
	polls atomic.Int32
	// polled is signalled when the last of them has ended.
	polled chan struct{}

	// acks and records wait for the next commit.
	acks     []func()
	records  int
	schedule schedule
	// repeats counts the messages without a new value since repeatsFrom.
	repeats     int
	repeatsFrom time.Duration
}

// NewLive takes over a pipeline.
func NewLive(p *Pipeline, c Clock) *Live {
	l := &Live{
		pipeline: p, commits: p.commits, schedule: schedule{by: never, lastRecords: -groupDelay},
		inbox: make(chan Input, inboxSize), calls: make(chan func() error), stopped: make(chan struct{}), polled: make(chan struct{}, 1),
	}
	l.startClock(c)
	l.schedule.within(l.now().Uptime, idleTend)
	return l
}

// Submit queues an input, and waits if too many are queued, or if it is large.
// After Run has returned it drops the input, unacknowledged.
func (l *Live) Submit(input Input) {
	input.submitted = l.now().Uptime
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
	read()
	if l.polls.Add(-1) > 0 {
		return
	}
	select {
	case l.polled <- struct{}{}:
	default:
	}
}

// Snapshot returns the pipeline's state.
func (l *Live) Snapshot(ctx context.Context) (s Snapshot, err error) {
	err = l.call(ctx, func() error {
		s = l.pipeline.Snapshot()
		s.Removed = l.pipeline.outbox.ListRemoved(l.now().Uptime)
		return nil
	})
	return s, err
}

// AddLabel returns once the label is on disk.
func (l *Live) AddLabel(ctx context.Context, label history.Label) error {
	return l.call(ctx, func() error {
		history.Stage(l.pipeline.writer, label)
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
		if next, err = Open(config, old.store); err == nil {
			next.keepTimeOf(old)
			next.outbox.KeepProgressOf(old.outbox)
			next.commits, next.timings, next.space.pressure, next.space.lastHeld = l.commits, old.timings, old.space.pressure, old.space.lastHeld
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
	if err := l.pipeline.manageSpace(); err != nil {
		return err
	}
	for {
		err := l.work()
		if err != nil {
			return err
		}
		var due <-chan time.Time
		if wait := l.untilDue(); wait != never {
			due = time.After(l.clock.Real(wait)) // To reset a timer would make Go look through each sensor's.
		}
		select {
		case input := <-l.inbox:
			err = l.take(input)
		case call := <-l.calls:
			err = call()
		case <-l.pipeline.outbox.Progress():
			l.pipeline.timings.reach(0, l.pipeline.outbox.Fastest())
			err = l.pipeline.outbox.Failure()
		case <-l.polled:
		case <-due:
		case <-ctx.Done():
			if err := l.takeQueued(); err != nil {
				return err
			}
			return l.Close()
		}
		if err != nil {
			return err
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
		if now.Uptime < l.commitDue() {
			return nil
		}
		runtime.Gosched() // Sensors that have woken at the same instant get into this commit.
	}
	return l.commit()
}

func (l *Live) commitDue() time.Duration {
	if l.pipeline.outbox.AwaitsSave() {
		return 0
	} else if l.polls.Load() > 0 {
		return l.schedule.due(len(l.acks), 0)
	}
	return l.schedule.due(len(l.acks), l.records)
}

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
		l.schedule.lastInput = now.Uptime
		l.schedule.within(input.submitted, longestDelay)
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
		l.schedule.within(now.Uptime, groupDelay)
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

func (l *Live) advance(now ordering.Now) error {
	released, err := l.pipeline.advance(now)
	l.noteHold()
	if released > 0 {
		l.records += released
		l.schedule.within(now.Uptime, longestDelay)
	}
	return err
}

func (l *Live) commit() error {
	err := l.pipeline.commitThen(l.now(), func() {
		for _, ack := range l.acks {
			ack()
		}
		if l.records > 0 {
			l.schedule.lastRecords = l.now().Uptime
		}
	})
	clear(l.acks)
	l.acks, l.records, l.schedule.by = l.acks[:0], 0, l.now().Uptime+l.pipeline.untilTending()
	return err
}

// untilDue returns how long the pipeline can sleep.
func (l *Live) untilDue() time.Duration {
	now := l.now()
	wait, more := l.pipeline.machine.Wake(now)
	if l.pipeline.space.held {
		wait = l.pipeline.heldFor()
	} else if !more {
		wait = never
	}
	if due := l.commitDue(); due != never {
		wait = min(wait, max(due-now.Uptime, 0))
	}
	return wait
}
