package broker

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"roomgate/gateway/platform/clock"
	"roomgate/gateway/platform/disk"
	"roomgate/gateway/platform/logs"
	"roomgate/gateway/platform/retry"
)

const (
	// The queue may take a quarter of the space that it has, within these bounds.
	minQueueLimit = 16 << 20
	maxQueueLimit = 1 << 30

	sessionLifetime = 7 * 24 * time.Hour
	// startGrace lets clients return that were away only because the broker was.
	startGrace = time.Hour
	maxAbsent  = 1000

	checkEvery = time.Second
	sweepEvery = time.Minute
	// A trim writes a file for each subscription, so it waits for this much
	// growth, and some more for each of those.
	trimAfter, trimAfterEach = 1 << 20, 4 << 10
)

// cleaner trims the queue to the oldest message that a session needs, and ends
// the sessions that need too much or have been away too long. The owner's it
// never ends: while that one fills the queue, it keeps the other clients out.
type cleaner struct {
	*Broker
	log            *slog.Logger
	faults, losses logs.Throttle
	started        time.Time

	mu    sync.Mutex
	away  absences
	swept time.Time
	// trimmed is the queue's size after the last trim.
	trimmed uint64
}

func (c *cleaner) run(ctx context.Context) {
	for retry.Sleep(ctx, checkEvery) == nil {
		if err := c.check(ctx, time.Now()); err != nil && ctx.Err() == nil {
			c.faults.Warn(c.log, "cannot trim the embedded broker's queue", err)
		}
	}
}

// check does what is due.
func (c *cleaner) check(ctx context.Context, now time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	queue, err := c.store.info(queueStream)
	if err != nil {
		return err
	}
	size, limit := queue.State.Bytes, c.limit(queue.State.Bytes)
	trim := size > limit || c.auth.full.Load() || size > c.trimmed+trimAfter+trimAfterEach*uint64(queue.State.Consumers)
	if !trim && now.Sub(c.swept) < sweepEvery {
		return nil
	}
	c.swept = now
	sessions, err := c.listSessions(now)
	if err != nil {
		return err
	}
	c.dropRevoked(ctx, sessions, c.logins()) // The grants may have changed while a client was away.
	sessions, err = c.expire(ctx, sessions, now)
	if err != nil || !trim && size < trimAfter {
		return err
	}
	return c.trim(ctx, sessions, queue.State, limit)
}

func (c *cleaner) limit(size uint64) uint64 {
	space := uint64(4 * maxQueueLimit)
	if free, ok := disk.Free(c.options.StateDir); ok {
		space = size + uint64(free)
	}
	return cmp.Or(c.options.queueLimit, min(max(space/4, minQueueLimit), maxQueueLimit))
}

func (c *cleaner) expiry(s session) time.Time {
	return clock.Later(s.awaySince.Add(sessionLifetime), c.started.Add(startGrace))
}

// expire returns the sessions that stay.
func (c *cleaner) expire(ctx context.Context, sessions []session, now time.Time) (kept []session, err error) {
	absent := len(c.away.since)
	for _, s := range sessions {
		switch {
		case s.awaySince.IsZero() || absent <= maxAbsent && now.Before(c.expiry(s)):
			kept = append(kept, s)
			continue
		case absent > maxAbsent:
			err = c.end(ctx, s, fmt.Sprintf("it has been away longest of over %d", maxAbsent))
		default:
			err = c.end(ctx, s, "it has been away since "+s.awaySince.Local().Format(time.DateTime))
		}
		if err != nil {
			return nil, err
		}
		absent--
	}
	return kept, nil
}

// trim also ends the sessions that are furthest behind, until the queue fits or
// the owner's is next.
func (c *cleaner) trim(ctx context.Context, sessions []session, queue server.StreamState, limit uint64) error {
	owner := slices.IndexFunc(sessions, session.isOwner)
	if owner < 0 { // It has yet to log in, and so have the others.
		return nil
	}
	ownerNeeds := sessions[owner].needs
	slices.SortFunc(sessions, func(a, b session) int { return cmp.Compare(a.needs, b.needs) })
	for _, s := range sessions {
		if s.needs > max(queue.FirstSeq, 1) { // To the server, 0 means everything.
			if err := c.store.request(fmt.Sprintf(server.JSApiStreamPurgeT, queueStream), server.JSApiStreamPurgeRequest{Sequence: s.needs}, nil); err != nil {
				return err
			}
			info, err := c.store.info(queueStream)
			if err != nil {
				return err
			}
			queue = info.State
		}
		c.trimmed = queue.Bytes
		if ownersTurn := s.needs == ownerNeeds; ownersTurn || queue.Bytes <= limit {
			// Once full, it waits for ample room, or the gateways would come and go.
			c.setFull(queue.Bytes > limit || c.auth.full.Load() && ownersTurn && queue.Bytes > limit/2, limit)
			break
		}
		if err := c.end(ctx, s, fmt.Sprintf("it is more than the queue's %d MiB behind", limit>>20)); err != nil {
			return err
		}
	}
	return nil
}

func (c *cleaner) end(ctx context.Context, s session, reason string) error {
	if err := c.endSession(ctx, s.clientID); err != nil {
		return fmt.Errorf("cannot end the session of %.100q: %w", s.clientID, err)
	}
	c.losses.Warn(c.log, "the embedded broker has ended a session", fmt.Errorf("client %.100q loses %d queued messages, as %s", s.clientID, s.queued, reason))
	return nil
}

func (c *cleaner) setFull(full bool, limit uint64) {
	was := c.auth.full.Swap(full)
	switch {
	case full && !was:
		c.log.Warn("the embedded broker lets no client in until the collector has caught up; records wait in the gateways",
			"error", fmt.Errorf("its queue has reached %d MiB; see whether a sink is down", limit>>20))
	case was && !full:
		c.log.Info("the embedded broker lets clients in again")
	}
	if !full {
		return
	}
	for _, conn := range c.connections() {
		if !c.auth.isOwners(conn.MQTTClient) {
			_ = c.server.DisconnectClientByID(conn.Cid) // It may have hung up itself.
		}
	}
}
