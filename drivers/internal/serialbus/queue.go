package serialbus

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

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
	// maxYield ends the yielding, so that a line that is never idle starves nobody.
	maxYield = 10 * time.Second
)

// Queue gives a line to one user at a time. The zero value is ready to use.
type Queue struct {
	once     sync.Once
	line     *semaphore.Weighted // serves its waiters in order
	yielding *semaphore.Weighted // held while someone watches for the line to go idle
	turns    int64               // guarded by line
}

// Take waits for the line. Unless it fails, call Release.
func (q *Queue) Take(ctx context.Context, priority Priority) error {
	q.once.Do(func() { q.line, q.yielding = semaphore.NewWeighted(1), semaphore.NewWeighted(1) })
	if priority == WhenIdle {
		return q.takeWhenIdle(ctx)
	}
	if err := q.line.Acquire(ctx, 1); err != nil {
		return err
	}
	q.turns++
	return nil
}

// Release passes the line on.
func (q *Queue) Release() { q.line.Release(1) }

func (q *Queue) takeWhenIdle(ctx context.Context) error {
	overdue := time.Now().Add(maxYield)
	if err := q.yielding.Acquire(ctx, 1); err != nil {
		return err
	}
	defer q.yielding.Release(1)
	for seen := int64(-1); ; {
		if err := q.line.Acquire(ctx, 1); err != nil {
			return err
		}
		if q.turns == seen || !time.Now().Before(overdue) {
			return nil
		}
		seen = q.turns
		q.Release()
		_ = retry.Sleep(ctx, idleAfter) // Acquire looks at ctx.
	}
}
