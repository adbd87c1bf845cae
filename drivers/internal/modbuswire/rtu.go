package modbuswire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/serialbus"
	"roomgate/gateway/platform/retry"
)

// echo is what the last answered read showed of the adapter.
type echo int

const (
	echoUnknown echo = iota
	echoAbsent
	echoPresent
)

// maxLate is how long after its timeout a reply is still expected.
const maxLate = 3 * time.Second

// unanswered is the requests that a unit left unanswered, and may yet answer. A reply
// does not say which registers it holds, so a late one of the right length
// would pass every check.
type unanswered struct {
	since   time.Time // when the first of them was sent
	expires time.Time // when the last can no longer be answered
	// quietUntil is set once the unit has spoken again. Until then it is asked
	// nothing, so that all its late replies are dropped.
	quietUntil time.Time
}

// rtuLine's fields are guarded by a turn on its port.
type rtuLine struct {
	port       *serialbus.Port
	echo       echo
	unanswered map[Unit]unanswered
	paces
}

// RTU returns the line on a serial port.
func RTU(port *serialbus.Port) Line {
	return drivers.Borrow(port.Buses, fmt.Sprintf("modbus-rtu:%p", port), func() *rtuLine {
		return &rtuLine{port: port, unanswered: map[Unit]unanswered{},
			paces: paces{maxSilence: 250 * time.Millisecond, units: map[Unit]*pace{}, connected: true}}
	})
}

func (l *rtuLine) ask(ctx context.Context, c *Client, a *attempt) ([]byte, error) {
	priority := c.Priority
	// A neighbour's late reply or a spike can spoil a frame of a working device.
	mayRetry := priority == serialbus.InOrder && !a.isWrite()
	for {
		reply, notBefore, err := l.takeTurn(ctx, priority, c, a)
		if errors.Is(err, ErrGarbled) && mayRetry {
			mayRetry = false
		} else if reply != nil || err != nil {
			return reply, err
		}
		priority = serialbus.InOrder
		if err := retry.Sleep(ctx, max(time.Until(notBefore), a.pause)); err != nil {
			return nil, err
		}
	}
}

// takeTurn asks once. With neither a reply nor an error, it says when to
// try again; the line is free for others meanwhile.
func (l *rtuLine) takeTurn(ctx context.Context, priority serialbus.Priority, c *Client, a *attempt) (reply []byte, notBefore time.Time, err error) {
	turn, err := l.port.Take(ctx, priority)
	if err != nil {
		return nil, notBefore, err
	}
	defer turn.Release()

	r, start, d := a.request, time.Now(), l.unanswered[c.Unit]
	if start.Before(d.quietUntil) {
		return nil, d.quietUntil, nil
	}
	lateReplyPossible := start.Before(d.expires)
	// A write's reply is the same as its echo, so only a read can show whether
	// there is one. Nor may a write be sent just to see who answers.
	probing := r.isWrite() && (lateReplyPossible || l.echo == echoUnknown)
	if probing {
		r = request{byte(Holding), r.address, 1}
	}
	if err := turn.AwaitSilence(ctx, max(c.Pause, a.silence, frameGap(l.port.Mode()))); err != nil {
		return nil, notBefore, err
	}
	l.noteSending(a)
	if reply, err = l.exchange(ctx, turn, c, r); err == nil {
		l.noteAnswer(a)
	}
	switch {
	case err != nil:
		if !lateReplyPossible {
			d.since = start
		}
		d.expires = time.Now().Add(maxLate)
		l.unanswered[c.Unit] = d
		return nil, notBefore, err
	case lateReplyPossible:
		// If this answers the oldest request, the newest takes as long again.
		quietUntil := time.Now().Add(min(time.Since(d.since), maxLate) + c.Timeout)
		l.unanswered[c.Unit] = unanswered{quietUntil: quietUntil}
		return nil, quietUntil, nil
	case probing:
		return nil, start, nil
	}
	return reply, notBefore, nil
}

func (l *rtuLine) exchange(ctx context.Context, turn *serialbus.Turn, c *Client, r request) ([]byte, error) {
	mode := l.port.Mode()
	var (
		sent   = rtuFrame(c.Unit, r)
		reply  []byte
		echoed bool
	)
	input, err := turn.Exchange(ctx, sent, c.Timeout+mode.Duration(r.replySize()+rtuOverhead), func(input []byte) bool {
		if !r.isWrite() || l.echo == echoPresent {
			input, echoed = skipEcho(input, sent)
		}
		reply = findReply(input, c.Unit, r)
		return reply != nil
	})
	switch {
	case errors.Is(err, serialbus.ErrTimeout):
		// What looked like an echo can be the reply, if this adapter makes none.
		reply = findReply(input, c.Unit, r)
		if reply == nil || l.echo != echoAbsent {
			return nil, l.explainTimeout(c, bytes.Replace(input, sent, nil, 1))
		}
	case err != nil:
		return nil, err
	case echoed:
		l.echo = echoPresent
	case !r.isWrite():
		l.echo = echoAbsent
	}
	return reply, nil
}

func (l *rtuLine) explainTimeout(c *Client, input []byte) error {
	// A byte or two is a transceiver's glitch as it turns round.
	if len(input) <= 2 {
		return fmt.Errorf("%w from address %d on %s at %v within %v; check its power, address, baud and parity, try swapping A and B, or raise reply_timeout",
			ErrNoAnswer, c.Unit, l.port.Name(), l.port.Mode(), c.Timeout)
	}
	return fmt.Errorf("%w from address %d on %s at %v, only other bytes; check baud, parity and termination, and that no two devices have this address",
		ErrGarbled, c.Unit, l.port.Name(), l.port.Mode())
}

// frameGap is the silence between frames: 3.5 characters of 11 bits, or a fixed
// time above 19200 baud.
func frameGap(mode serialbus.Mode) time.Duration {
	return max(38500*time.Millisecond/time.Duration(mode.Baud), 1750*time.Microsecond)
}
