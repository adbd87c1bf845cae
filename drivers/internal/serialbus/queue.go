package serialbus

import (
	"context"
	"sync"
	"time"

	"roomgate/gateway/platform/retry"
)

// Priority is a place in a [Queue].
type Priority int

const (
	// InOrder is first come, first served.
	InOrder Priority = iota
	// WhenIdle lets all others go first. It is for a request that will probably
	// go unanswered, and so hold the line for a whole timeout.
	WhenIdle
)

const (
	// idleAfter outlasts the moment between two requests of one device.
	idleAfter = 20 * time.Millisecond
	// patience ends the yielding, so that a line that is never idle starves nobody.
	patience = 10 * time.Second
)

// Queue gives a line to one user at a time. The zero value is ready to use.
type Queue struct {
	once     sync.Once
	line     chan struct{} // full while taken; a channel serves its waiters in order
	yielding chan struct{} // full while someone watches for the line to go idle
	turns    uint64        // guarded by line
}

// Take waits for the line. Unless it fails, call Release.
func (q *Queue) Take(ctx context.Context, priority Priority) error {
	q.once.Do(func() { q.line, q.yielding = make(chan struct{}, 1), make(chan struct{}, 1) })
	if priority == WhenIdle {
		return q.takeWhenIdle(ctx)
	}
	if err := acquire(ctx, q.line); err != nil {
		return err
	}
	q.turns++
	return nil
}

// Release passes the line on.
func (q *Queue) Release() { <-q.line }

func (q *Queue) takeWhenIdle(ctx context.Context) error {
	overdue := time.Now().Add(patience)
	if err := acquire(ctx, q.yielding); err != nil {
		return err
	}
	defer func() { <-q.yielding }()
	if err := acquire(ctx, q.line); err != nil {
		return err
	}
	for time.Now().Before(overdue) {
		before := q.turns
		q.Release()
		if err := retry.Sleep(ctx, idleAfter); err != nil {
			return err
		}
		if err := acquire(ctx, q.line); err != nil {
			return err
		}
		if q.turns == before {
			break
		}
	}
	return nil
}

func acquire(ctx context.Context, lock chan<- struct{}) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case lock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
