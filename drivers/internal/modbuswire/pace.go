package modbuswire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"roomgate/gateway/platform/retry"
)

// trialPauses are tried in turn on a device that has missed a request which may have come too soon.
var trialPauses = []time.Duration{time.Second, 5 * time.Second}

const (
	// leastPause is where a pause that is being shortened becomes none.
	leastPause = 10 * time.Millisecond
	// recheckAfter is how long a pause is known to be too short, as noise may have caused the miss.
	recheckAfter = 24 * time.Hour
	// aliveFor is how long a host's answer clears its new connections of blame.
	aliveFor = time.Minute
)

// searchBackoff spaces the searches for a request that no pause has helped.
var searchBackoff = retry.Backoff{First: time.Minute, Longest: time.Hour}

// attempt is one try of a request, with the waits before it.
type attempt struct {
	request
	// asked is when the caller began to wait.
	asked time.Time
	// pause is the least time since the device's last exchange, of which the whole
	// line must have been silent for silence. settle follows a connect.
	pause, silence, settle time.Duration

	// The line notes when it sent the request, how long before that anyone had
	// answered, and whether the request was the first on its connection.
	sent  time.Time
	quiet time.Duration
	first bool
	// rested is how long before that the device itself had answered.
	rested time.Duration
}

// paces is what a line has learned of the pauses that its devices need.
type paces struct {
	// maxSilence is the longest that one device's pause may keep the others waiting.
	maxSilence time.Duration

	mu         sync.Mutex
	units      map[Unit]*pace
	lastAnswer time.Time
	settle     time.Duration
	connected  bool // a first request has been answered, so settle is known
}

// pace is that of one device. Its turn guards the other fields.
type pace struct {
	turn *semaphore.Weighted
	// pause is halved while the device keeps up, until the half is known to be tooShort.
	pause, tooShort               time.Duration
	missed, answered, lastRequest time.Time
	hopeless                      map[request]search
}

// search is the vain searches for a pause that a request has cost.
type search struct {
	count int
	next  time.Time
}

func (ps *paces) learned() *paces { return ps }

func (ps *paces) of(unit Unit) *pace {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.units[unit] == nil {
		ps.units[unit] = &pace{turn: semaphore.NewWeighted(1), hopeless: map[request]search{}}
	}
	return ps.units[unit]
}

// noteSending is called by a line, during its turn.
func (ps *paces) noteSending(a *attempt) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	a.sent, a.quiet = time.Now(), time.Since(ps.lastAnswer)
}

// noteAnswer is called by a line, during its turn.
func (ps *paces) noteAnswer(a *attempt) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.lastAnswer = time.Now()
	if a.first {
		ps.settle, ps.connected = max(ps.settle, a.settle), true
	}
}

func (ps *paces) settling() (settle time.Duration, known bool) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.settle, ps.connected
}

// askPaced asks after the pauses that the device is known to need. If it misses
// a read that came soon after a connect or another frame, longer ones are tried.
func (c *Client) askPaced(ctx context.Context, r request) ([]byte, error) {
	ps := c.Line.learned()
	p, a := ps.of(c.Unit), &attempt{request: r, asked: time.Now()}
	if err := p.turn.Acquire(ctx, 1); err != nil {
		return nil, fmt.Errorf("no turn at address %d came in time; see the errors of the other sensors that have it: %w", c.Unit, err)
	}
	defer p.turn.Release(1)
	a.pause = p.pause
	a.settle, _ = ps.settling()
	if r.isWrite() { // It gets no second try.
		a.pause = max(2*p.pause, trialPauses[0])
		return c.try(ctx, p, a)
	}

	reply, err := c.try(ctx, p, a)
	if !isMiss(a, err) {
		if Answered(err) {
			delete(p.hopeless, r)
			p.shorten(a, ps.maxSilence)
		}
		return reply, err
	}
	s := p.hopeless[r]
	if time.Now().Before(s.next) {
		return nil, err
	}
	for ps.lengthen(p, a) {
		reply, trialErr := c.try(ctx, p, a)
		if ctx.Err() != nil {
			break
		}
		if !isMiss(a, trialErr) {
			delete(p.hopeless, r)
			if Answered(trialErr) && a.pause > p.pause {
				p.pause, p.tooShort, p.missed = a.pause, p.pause, time.Now()
			}
			return reply, trialErr
		}
	}
	p.hopeless[r] = search{s.count + 1, time.Now().Add(searchBackoff.After(s.count))}
	return nil, err
}

// try waits out the device's pause, while the line serves others, and asks once.
func (c *Client) try(ctx context.Context, p *pace, a *attempt) ([]byte, error) {
	a.silence, a.sent, a.first = min(a.pause, c.Line.learned().maxSilence), time.Time{}, false
	if err := retry.Sleep(ctx, time.Until(p.lastRequest.Add(a.pause))); err != nil {
		return nil, err
	}
	reply, err := c.askOnce(ctx, a)
	p.lastRequest, a.rested = time.Now(), a.sent.Sub(p.answered)
	if Answered(err) && !errors.Is(err, DeviceBusy) {
		p.answered = p.lastRequest
	}
	return reply, err
}

// isMiss reports whether err is one of the ways in which devices turn down a request that comes too soon.
func isMiss(a *attempt, err error) bool {
	is := func(target error) bool { return errors.Is(err, target) }
	return !a.sent.IsZero() && slices.ContainsFunc([]error{ErrNoAnswer, errHungUp, DeviceBusy, GatewayTargetSilent}, is)
}

// lengthen gives a missed attempt a longer wait, if one may help.
func (ps *paces) lengthen(p *pace, a *attempt) bool {
	longest := trialPauses[len(trialPauses)-1]
	wait := &a.pause
	switch {
	case a.first && a.quiet > aliveFor:
		wait = &a.settle
	case a.rested >= longest && a.quiet >= ps.maxSilence:
		return false
	case a.pause == p.pause && 0 < a.pause && a.pause < longest:
		a.pause = min(2*a.pause, longest) // It worked until it was halved.
		return true
	}
	i := slices.IndexFunc(trialPauses, func(trial time.Duration) bool { return trial > *wait })
	if i >= 0 {
		*wait = trialPauses[i]
	}
	return i >= 0
}

// shorten halves a pause that has just proved long enough.
func (p *pace) shorten(a *attempt, maxSilence time.Duration) {
	tested := a.rested < 2*p.pause || a.quiet < 2*min(p.pause, maxSilence)
	half := p.pause / 2
	if half < leastPause {
		half = 0
	}
	if tested && (half > p.tooShort || time.Since(p.missed) > recheckAfter) {
		p.pause = half
	}
}
