package mqtt

import (
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// socket is the connection beneath TLS. It closes itself once the other side
// has stopped responding.
type socket struct {
	net.Conn
	// patience is how long a write, or the answer to a ping, may take.
	patience time.Duration
	// stuck is set once a read or a write has timed out.
	stuck atomic.Bool
	// wakeUps, if set, has a stream of messages gather between reads, as waking
	// for each costs more than handling it. drained is set if the last read left nothing.
	wakeUps *rate.Limiter
	drained bool
}

// keepalive is the longest time between two pings.
func (s *socket) keepalive() time.Duration { return 3 * s.patience }

// Read takes any bytes for the answer to a ping, since the real one may be behind
// a long message. While a blocked Receive holds up reading, no time counts.
func (s *socket) Read(p []byte) (int, error) {
	if s.drained && s.wakeUps != nil {
		s.gather(s.wakeUps.Reserve().Delay())
	}
	_ = s.SetReadDeadline(time.Now().Add(s.keepalive() + s.patience)) // The read reports a closed socket.
	n, err := s.Conn.Read(p)
	s.drained = n < len(p)
	return s.check(n, err)
}

func (s *socket) gather(pause time.Duration) {
	if pause > 0 {
		s.wakeFor(16 << 10)
		time.Sleep(pause)
		s.wakeFor(1)
	}
}

func (s *socket) Write(p []byte) (int, error) {
	_ = s.Conn.SetWriteDeadline(time.Now().Add(s.patience)) // The write reports a closed socket.
	return s.check(s.Conn.Write(p))
}

// SetWriteDeadline leaves that to Write. paho sets one for only some of its
// packets, and would clear that of another writer.
func (s *socket) SetWriteDeadline(time.Time) error { return nil }

func (s *socket) check(n int, err error) (int, error) {
	if err != nil && timedOut(err) {
		s.stuck.Store(true)
		s.Close()
	}
	return n, err
}
