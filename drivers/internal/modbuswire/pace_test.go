package modbuswire

import (
	"fmt"
	"net"
	"slices"
	"testing"
	"time"

	"roomgate/drivers/internal/serialtest"
)

// refusals are what devices do with a request that comes too soon.
var refusals = map[string]func(net.Conn, []byte){
	"ignores":  func(net.Conn, []byte) {},
	"hangs up": func(conn net.Conn, _ []byte) { conn.Close() },
	"is busy": func(conn net.Conn, request []byte) {
		_, _ = conn.Write(slices.Concat(request[:5], []byte{3, request[6], request[7] | 0x80, 6}))
	},
}

// slots reads three registers of each client every five minutes, and returns how long that last took.
func slots(t *testing.T, count int, clients ...*Client) (took time.Duration) {
	t.Helper()
	for range count {
		time.Sleep(5 * time.Minute)
		start := time.Now()
		for address := range uint16(3) {
			for _, c := range clients {
				c.FindsPauses = true
				wantRegister(t, c, address, 100+address)
			}
		}
		took = time.Since(start)
	}
	return took
}

func TestAPauseAfterEachConnectIsFoundAndKept(t *testing.T) {
	for name, refuse := range refusals {
		for _, settle := range []time.Duration{500 * time.Millisecond, 3 * time.Second} {
			t.Run(fmt.Sprint(name, " for ", settle), func(t *testing.T) {
				overTCP(t, func(t *testing.T, c *Client, s *server) {
					s.settle, s.refuse = settle, refuse
					slots(t, 1, c)
					missed := s.missedSoFar()
					s.last.Close()
					slots(t, 1, s.client())
					if err := c.Write(t.Context(), 1, 7); err != nil || s.missedSoFar() != missed {
						t.Errorf("%d more requests were missed; the write gave %v", s.missedSoFar()-missed, err)
					}
				})
			})
		}
	}
}

func TestAFirstWriteIsNotLostToAPause(t *testing.T) {
	overTCP(t, func(t *testing.T, c *Client, s *server) {
		s.settle, s.pause, s.refuse, c.FindsPauses = 500*time.Millisecond, 300*time.Millisecond, refusals["ignores"], true
		if err := c.Write(t.Context(), 1, 7); err != nil || s.unit.Writes != 1 {
			t.Errorf("TCP: %d writes, %v", s.unit.Writes, err)
		}
	})
	overRTU(t, func(t *testing.T, c *Client, _ *serialtest.Wire, unit *serialtest.ModbusUnit) {
		unit.Pause, c.FindsPauses = 300*time.Millisecond, true
		if err := c.Write(t.Context(), 1, 7); err != nil || unit.Writes != 1 {
			t.Errorf("RTU: %d writes, %v", unit.Writes, err)
		}
	})
}

var pauses = []time.Duration{30 * time.Millisecond, 200 * time.Millisecond, 850 * time.Millisecond, 2 * time.Second, 4 * time.Second}

func TestAPauseBetweenTCPRequestsIsFoundAndKept(t *testing.T) {
	for name, refuse := range refusals {
		for _, pause := range pauses {
			for _, settle := range []time.Duration{0, 500 * time.Millisecond} {
				t.Run(fmt.Sprint(name, " for ", pause, " and ", settle), func(t *testing.T) {
					overTCP(t, func(t *testing.T, c *Client, s *server) {
						s.pause, s.settle, s.refuse = pause, settle, refuse
						slots(t, 8, c)
						missed := s.missedSoFar()
						took := slots(t, 20, c)
						if name == "hangs up" && settle > 0 {
							return // The wait on the next connection is pause enough.
						}
						if s.missedSoFar() != missed || took > 4*pause {
							t.Errorf("%d more requests were missed, and a slot takes %v", s.missedSoFar()-missed, took)
						}
					})
				})
			}
		}
	}
}

func TestAPauseBetweenRTURequestsIsFoundAndKept(t *testing.T) {
	for _, pause := range pauses {
		t.Run(pause.String(), func(t *testing.T) {
			overRTU(t, func(t *testing.T, c *Client, wire *serialtest.Wire, unit *serialtest.ModbusUnit) {
				unit.Pause = pause
				slots(t, 8, c)
				wire.Sent()
				took := slots(t, 20, c)
				if sent := len(wire.Sent()); sent != 60 || took > 4*pause+100*time.Millisecond {
					t.Errorf("%d requests for 60 values, and a slot takes %v", sent, took)
				}
			})
		})
	}
}

func TestSilenceAfterANeighboursFrameIsFoundAndKept(t *testing.T) {
	for _, silence := range []time.Duration{15 * time.Millisecond, 50 * time.Millisecond, 200 * time.Millisecond} {
		overRTU(t, func(t *testing.T, c *Client, wire *serialtest.Wire, _ *serialtest.ModbusUnit) {
			second := newUnit()
			second.Address, wire.Silence, wire.Devices = 2, silence, append(wire.Devices, second)
			neighbour := &Client{Line: c.Line, Unit: 2, Timeout: timeout}
			slots(t, 8, c, neighbour)
			wire.Sent()
			slots(t, 20, c, neighbour)
			if sent := len(wire.Sent()); sent != 120 {
				t.Errorf("%v: %d requests for 120 values", silence, sent)
			}
		})
	}
}

func TestALostFrameLeavesNoPause(t *testing.T) {
	overRTU(t, func(t *testing.T, c *Client, wire *serialtest.Wire, _ *serialtest.ModbusUnit) {
		before := slots(t, 1, c)
		wire.Damage = append(wire.Damage, serialtest.Prepend(""), func([]byte) []byte { return nil })
		soon := slots(t, 6, c)
		time.Sleep(recheckAfter)
		if after := slots(t, 2, c); soon > before+4*leastPause || after > before {
			t.Errorf("a slot took %v, then %v, and now %v", before, soon, after)
		}
	})
}

func TestASearchThatFailsIsRepeatedEverLessOften(t *testing.T) {
	overTCP(t, func(t *testing.T, c *Client, s *server) {
		s.settle, s.refuse, c.FindsPauses = time.Hour, refusals["ignores"], true
		const reads = 100
		for range reads {
			wantFailure(t, c, 0, ErrNoAnswer)
			time.Sleep(10 * time.Second)
		}
		if extra := s.missedSoFar() - reads; extra > 10 {
			t.Errorf("%d extra requests", extra)
		}
		s.mu.Lock()
		s.settle = time.Second
		s.mu.Unlock()
		time.Sleep(time.Hour)
		wantRegister(t, c, 0, 100)
	})
}
