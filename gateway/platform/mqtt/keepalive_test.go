package mqtt

import (
	"errors"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// withAndWithoutBacklog runs a test for an ingest's kind of session, and an uplink's.
func withAndWithoutBacklog(t *testing.T, test func(*testing.T, Session)) {
	for name, session := range map[string]Session{"ingest": {Persistent: true, CaughtUp: func() {}}, "uplink": {}} {
		session.Receive = func(Message) {}
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, session) }) })
	}
}

func expectAlive(t *testing.T, conn *Conn, d time.Duration) {
	t.Helper()
	began := time.Now()
	select {
	case <-conn.Lost():
		t.Fatalf("lost after %v: %v", time.Since(began), conn.Err())
	case <-time.After(d):
	}
}

func TestIdleConnectionLastsAndABlackHoleIsNoticed(t *testing.T) {
	withAndWithoutBacklog(t, func(t *testing.T, session Session) {
		broker := newFarBroker(20, time.Second)
		conn := broker.connect(t, session)
		expectAlive(t, conn, time.Minute+2*time.Second)
		broker.pings.Store(0)
		expectAlive(t, conn, time.Hour)
		if pings := broker.pings.Load(); pings != 120 {
			t.Errorf("%d pings in an hour", pings)
		}
		broker.hole.Store(true)
		began := time.Now()
		if err := conn.Err(); !errors.Is(err, errStoppedAnswering) || time.Since(began) > 40*time.Second {
			t.Errorf("after %v: %v", time.Since(began), err)
		}
	})
}

func TestWriteThatIsStuckEndsTheConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, _ := net.Pipe()
		socket := &socket{Conn: ours, patience: timeout}
		w, began := newWire(socket, socket, Session{}), time.Now()
		go func() { _, _ = w.Write([]byte("x")) }()
		if _, err := w.Read(make([]byte, 1)); err == nil || !socket.stuck.Load() || time.Since(began) != 10*time.Second {
			t.Errorf("after %v: %v", time.Since(began), err)
		}
	})
}

func TestReceiveMayBlockForMinutes(t *testing.T) {
	for _, behind := range []int{0, 100} {
		withAndWithoutBacklog(t, func(t *testing.T, session Session) {
			var received atomic.Int32
			session.Receive = func(m Message) {
				if received.Add(1) == 1 {
					time.Sleep(10 * time.Minute)
				}
				m.Ack()
			}
			broker := newFarBroker(20, time.Millisecond)
			conn := broker.connect(t, session)
			for range 1 + behind {
				broker.queue <- nil
			}
			expectAlive(t, conn, 15*time.Minute)
			if int(received.Load()) != 1+behind {
				t.Errorf("received %d of %d", received.Load(), 1+behind)
			}
		})
	}
}

func TestLongMessageOnASlowLink(t *testing.T) {
	withAndWithoutBacklog(t, func(t *testing.T, session Session) {
		var size atomic.Int32
		session.Receive = func(m Message) { size.Store(int32(len(m.Payload))) }
		broker := newFarBroker(20, time.Second)
		broker.perByte = time.Millisecond // The message takes over four minutes.
		conn := broker.connect(t, session)
		broker.queue <- make([]byte, MaxPayload)
		expectAlive(t, conn, 10*time.Minute)
		if size.Load() != MaxPayload {
			t.Errorf("received %d bytes", size.Load())
		}
	})
}
