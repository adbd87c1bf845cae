package mqtt

import (
	"net"
	"time"
)

// batchPause is the pause between reads under load. Waking for each message
// costs more than handling it.
const batchPause = 5 * time.Millisecond

// socket is the connection beneath TLS, where a read takes all that has come.
type socket struct {
	net.Conn
	keepalive keepalive
	// busy, if set, reports whether messages may gather before they are read.
	busy func() bool
	// drained is set if the last read left nothing.
	drained bool
}

func newSocket(conn net.Conn, timeout time.Duration) *socket {
	return &socket{Conn: conn, keepalive: keepalive{timeout: timeout, began: time.Now()}}
}

func (s *socket) Read(p []byte) (int, error) {
	if s.drained && s.busy != nil && s.busy() {
		time.Sleep(batchPause)
	}
	n, err := s.Conn.Read(p)
	s.drained = n < len(p)
	if n > 0 {
		s.keepalive.note(&s.keepalive.heard)
	}
	return n, err
}
