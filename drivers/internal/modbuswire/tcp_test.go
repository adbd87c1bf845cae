package modbuswire

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/serialtest"
)

// server is a Modbus TCP device at the far end of in-memory connections.
type server struct {
	buses   *drivers.Buses
	unit    *serialtest.ModbusUnit
	mu      sync.Mutex // guards missed and replied
	down    bool
	dials   int
	last    net.Conn
	mishaps chan func(reply []byte) []byte // each changes one reply
	// A request within settle of the connect, or pause of the last reply, is missed, and goes to refuse.
	settle, pause time.Duration
	refuse        func(conn net.Conn, request []byte)
	missed        int
	replied       time.Time
}

func (s *server) client() *Client {
	line := TCP(s.buses, "model:502")
	line.(*tcpLine).dial = s.dial
	return &Client{Line: line, Unit: 1, Timeout: timeout}
}

func (s *server) dial(context.Context, string, string) (net.Conn, error) {
	s.dials++
	if s.down {
		time.Sleep(dialTimeout)
		return nil, os.ErrDeadlineExceeded
	}
	near, far := net.Pipe()
	s.last = far
	go s.serve(far)
	return near, nil
}

func (s *server) serve(conn net.Conn) {
	for connected := time.Now(); ; {
		request := make([]byte, 12)
		if _, err := io.ReadFull(conn, request); err != nil {
			return
		}
		if s.misses(connected) {
			s.refuse(conn, request)
			continue
		}
		answer := s.unit.Answer(request[7:])
		reply := slices.Concat(request[:5], []byte{byte(len(answer) + 1), request[6]}, answer)
		select {
		case mishap := <-s.mishaps:
			reply = mishap(reply)
		default:
		}
		if _, err := conn.Write(reply); err != nil {
			return
		}
	}
}

func (s *server) misses(connected time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(connected) < s.settle || time.Since(s.replied) < s.pause {
		s.missed++
		return true
	}
	s.replied = time.Now()
	return false
}

func (s *server) missedSoFar() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.missed
}

func overTCP(t *testing.T, test func(*testing.T, *Client, *server)) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{buses: drivertest.Setup(t, nil).Buses, unit: newUnit(), mishaps: make(chan func([]byte) []byte, 1)}
		test(t, s.client(), s)
		time.Sleep(time.Minute) // for late replies to end
	})
}

func late(reply []byte) []byte {
	time.Sleep(timeout + 100*time.Millisecond)
	return reply
}

func TestClientsOfOneHostShareAConnection(t *testing.T) {
	overTCP(t, func(t *testing.T, c *Client, s *server) {
		other := s.client()
		other.Pause = time.Second
		start := time.Now()
		wantRegister(t, c, 0, 100)
		wantFailure(t, c, 9, IllegalDataAddress)
		wantRegister(t, other, 1, 101)
		if s.dials != 1 || time.Since(start) != other.Pause {
			t.Errorf("%d connections in %v; want one, and the pause", s.dials, time.Since(start))
		}
		s.buses.Close()
		wantFailure(t, c, 0, net.ErrClosed)
	})
}

func TestTCPDoesNotStayOneReplyBehind(t *testing.T) {
	overTCP(t, func(t *testing.T, c *Client, s *server) {
		for _, mishap := range []func([]byte) []byte{late, func(reply []byte) []byte { return reply[:9] }} {
			s.mishaps <- mishap
			wantFailure(t, c, 0, ErrNoAnswer)
			wantRegister(t, c, 1, 101)
		}
		s.mishaps <- serialtest.Prepend("00 01 00 00 00 05 01 03 02 00 64")
		wantRegister(t, c, 2, 102)
	})
}

func TestAWrongLengthFieldCostsNoValue(t *testing.T) {
	for _, off := range []int{1, -1, 2, 6, -5, 250} {
		for _, padding := range []string{"", "00", "B8 44"} {
			overTCP(t, func(t *testing.T, c *Client, s *server) {
				start := time.Now()
				for address := range uint16(4) {
					s.mishaps <- func(reply []byte) []byte {
						reply[5] += byte(off)
						if address%2 == 0 { // The padding may also come only after the reply was taken.
							return append(reply, drivertest.Hex(padding)...)
						}
						return append(drivertest.Hex(padding), reply...)
					}
					if address == 3 {
						wantFailure(t, c, address, IllegalDataAddress)
					} else {
						wantRegister(t, c, address, 100+address)
					}
				}
				if s.dials != 1 || time.Since(start) > 0 {
					t.Errorf("off by %d: %d connections in %v", off, s.dials, time.Since(start))
				}
			})
		}
	}
}

func TestABadReplyIsNotBlamedOnTheAddress(t *testing.T) {
	for want, mishap := range map[string]func([]byte) []byte{
		"breaks off":         func(reply []byte) []byte { return reply[:10] },
		"transaction number": func(reply []byte) []byte { reply[1] = 0; return reply },
		"not Modbus TCP":     func(reply []byte) []byte { return serialtest.WithCRC(reply[6:]) },
	} {
		overTCP(t, func(t *testing.T, c *Client, s *server) {
			s.mishaps <- mishap
			_, err := c.Read(t.Context(), Holding, 0, 1)
			drivertest.WantError(t, err, want)
		})
	}
}

func TestADeviceThatHangsUpWhenIdle(t *testing.T) {
	overTCP(t, func(t *testing.T, c *Client, s *server) {
		wantRegister(t, c, 0, 100)
		s.last.Close()
		wantRegister(t, c, 1, 101)
		s.last.Close()
		if err := c.Write(t.Context(), 1, 7); err != nil || s.unit.Writes != 1 {
			t.Errorf("%d writes, %v", s.unit.Writes, err)
		}
	})
}

func TestAHostThatIsDownIsTriedOnceForAllWhoWait(t *testing.T) {
	overTCP(t, func(t *testing.T, c *Client, s *server) {
		s.down = true
		var clients []*Client
		for range 40 {
			clients = append(clients, s.client())
		}
		var reads sync.WaitGroup
		for _, c := range clients {
			reads.Go(func() {
				_, err := c.Read(t.Context(), Holding, 0, 1)
				drivertest.WantError(t, err, "cannot connect to model:502")
			})
		}
		reads.Wait()
		if s.dials != 1 {
			t.Errorf("%d attempts", s.dials)
		}
		s.down = false
		wantRegister(t, c, 0, 100)
	})
}

func TestTCPIsTracedAndEndsWithItsContext(t *testing.T) {
	overTCP(t, func(t *testing.T, c *Client, s *server) {
		traced := map[drivers.Direction]int{}
		ctx, cancel := context.WithCancel(drivers.WithTracer(t.Context(), func(d drivers.Direction, data []byte) { traced[d] += len(data) }))
		if _, err := c.Read(ctx, Holding, 0, 1); err != nil || traced[drivers.Sent] != 12 || traced[drivers.Received] != 11 {
			t.Errorf("traced %v, %v", traced, err)
		}
		s.mishaps <- late
		start := time.Now()
		time.AfterFunc(time.Millisecond, cancel)
		if _, err := c.Read(ctx, Holding, 0, 1); !errors.Is(err, context.Canceled) || time.Since(start) != time.Millisecond {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}
