package modbuswire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/serialbus"
	"roomgate/gateway/platform/retry"
)

const dialTimeout = 5 * time.Second

var errHungUp = errors.New("hung up")

// tcpLine is one connection for all the units at a host, since many devices
// take only one.
type tcpLine struct {
	host     string
	dial     func(ctx context.Context, network, address string) (net.Conn, error)
	lifetime context.Context
	end      context.CancelFunc
	queue    serialbus.Queue
	paces

	// These are guarded by a turn in the queue.
	conn        net.Conn
	stopClosing func() bool // stops conn being closed when lifetime ends
	transaction uint16
	lastReply   time.Time
	dialErr     error
	dialFailed  time.Time
}

// TCP returns the line to a "host:port". It connects on first use.
func TCP(buses *drivers.Buses, host string) Line {
	return drivers.Borrow(buses, "modbus-tcp:"+host, func() *tcpLine {
		l := &tcpLine{host: host, dial: (&net.Dialer{Timeout: dialTimeout}).DialContext}
		l.paces = paces{maxSilence: time.Second, units: map[Unit]*pace{}}
		l.lifetime, l.end = context.WithCancel(context.Background())
		return l
	})
}

func (l *tcpLine) Close() error {
	l.end()
	return nil
}

func (l *tcpLine) ask(ctx context.Context, c *Client, a *attempt) ([]byte, error) {
	if err := l.queue.Take(ctx, c.Priority); err != nil {
		return nil, fmt.Errorf("no turn at %s came in time, so it has too many slow or dead devices: %w", l.host, err)
	}
	defer l.queue.Release()
	if err := retry.Sleep(ctx, time.Until(l.lastReply.Add(max(c.Pause, a.silence)))); err != nil {
		return nil, err
	}
	// Devices hang up on an idle connection, which shows only on its next use.
	// A write is not repeated, so it starts on a new one.
	if a.isWrite() {
		l.disconnect()
	}
	for {
		a.first = l.conn == nil
		if err := l.connect(ctx, a); err != nil {
			return nil, err
		}
		l.noteSending(a)
		reply, err := l.exchange(ctx, c, a.request)
		if err == nil {
			if reply[0]&exceptionFlag == 0 || Exception(reply[1]) != DeviceBusy {
				l.noteAnswer(a)
			} else if a.first { // The search for a time to settle needs a new one.
				l.disconnect()
			}
			return reply, nil
		}
		// Whatever is late or half read goes with the connection.
		l.disconnect()
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, errCutShort):
			return nil, fmt.Errorf("%w from address %d at %s within %v: %w; raise reply_timeout, or lower max_registers", ErrNoAnswer, c.Unit, l.host, c.Timeout, err)
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, fmt.Errorf("%w from address %d at %s within %v; check the address (some devices want 255 or 0), or raise reply_timeout",
				ErrNoAnswer, c.Unit, l.host, c.Timeout)
		case !a.first:
			continue
		case errors.Is(err, ErrGarbled):
			return nil, fmt.Errorf("%s: %w; check the port number, and set a serial converter to Modbus TCP, not to transparent", l.host, err)
		}
		return nil, fmt.Errorf("%s %w (%w); check that it admits this machine, and that no other client has its only connection", l.host, errHungUp, err)
	}
}

func (l *tcpLine) connect(ctx context.Context, a *attempt) error {
	switch {
	case l.lifetime.Err() != nil:
		return net.ErrClosed
	case l.conn != nil:
		return nil
	case l.dialFailed.After(a.asked):
		return l.dialErr // Those who queued behind a failed attempt do not each make their own.
	}
	conn, err := l.dial(ctx, "tcp", l.host)
	if err != nil {
		err = fmt.Errorf("cannot connect to %s (%w); check the host, and that Modbus TCP is enabled on it", l.host, err)
		if ctx.Err() == nil {
			l.dialErr, l.dialFailed = err, time.Now()
		}
		return err
	}
	l.conn, l.stopClosing = conn, context.AfterFunc(l.lifetime, func() { conn.Close() })
	settle, _ := l.settling() // Another device's search may have ended meanwhile.
	if err := retry.Sleep(ctx, max(settle, a.settle)); err != nil {
		l.disconnect()
		return err
	}
	return nil
}

func (l *tcpLine) disconnect() {
	if l.conn != nil {
		l.stopClosing()
		l.conn.Close()
		l.conn = nil
	}
}

func (l *tcpLine) exchange(ctx context.Context, c *Client, r request) ([]byte, error) {
	conn := l.conn
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	defer func() { l.lastReply = time.Now() }()
	if err := conn.SetDeadline(time.Now().Add(c.Timeout)); err != nil {
		return nil, err
	}
	l.transaction++
	frame := tcpFrame(l.transaction, c.Unit, r)
	drivers.Trace(ctx, drivers.Sent, frame)
	if _, err := conn.Write(frame); err != nil {
		return nil, err
	}
	return readTCPReply(io.TeeReader(conn, traceWriter{ctx}), l.transaction, r)
}

// traceWriter shows what is written to it as received.
type traceWriter struct{ ctx context.Context }

func (w traceWriter) Write(data []byte) (int, error) {
	drivers.Trace(w.ctx, drivers.Received, data)
	return len(data), nil
}
