package modbuswire

import (
	"encoding/binary"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/serialbus"
	"roomgate/drivers/internal/serialtest"
)

const timeout = 500 * time.Millisecond

func newUnit() *serialtest.ModbusUnit {
	return &serialtest.ModbusUnit{Address: 1, Holding: serialtest.Registers{0: 100, 1: 101, 2: 102}}
}

func overRTU(t *testing.T, test func(*testing.T, *Client, *serialtest.Wire, *serialtest.ModbusUnit)) {
	synctest.Test(t, func(t *testing.T) {
		setup := drivertest.Setup(t, &drivertest.Table{Keys: drivertest.Keys{"port": serialtest.PortName}})
		unit := newUnit()
		wire := serialtest.Attach(setup.Buses, unit)
		wire.Silence = 4010 * time.Microsecond
		line := RTU(serialbus.Claim(setup, serialbus.Requirements{}))
		test(t, &Client{Line: line, Unit: 1, Timeout: timeout}, wire, unit)
	})
}

func wantRegister(t *testing.T, c *Client, address, want uint16) {
	t.Helper()
	if data, err := c.Read(t.Context(), Holding, address, 1); err != nil || binary.BigEndian.Uint16(data) != want {
		t.Fatalf("register %d = % X, %v; want %d", address, data, err, want)
	}
}

func wantFailure(t *testing.T, c *Client, address uint16, want error) {
	t.Helper()
	if data, err := c.Read(t.Context(), Holding, address, 1); !errors.Is(err, want) {
		t.Fatalf("register %d = % X, %v; want %v", address, data, err, want)
	}
}

func TestWithAndWithoutEcho(t *testing.T) {
	for _, echo := range []bool{false, true} {
		overRTU(t, func(t *testing.T, c *Client, wire *serialtest.Wire, unit *serialtest.ModbusUnit) {
			wire.Echo = echo
			if err := c.Write(t.Context(), 1, 7); err != nil || unit.Writes != 1 {
				t.Errorf("echo %v: %d writes, %v", echo, unit.Writes, err)
			}
			wantRegister(t, c, 1, 7)
			wantFailure(t, c, 9, IllegalDataAddress)
			if err := c.Write(t.Context(), 9, 7); !errors.Is(err, IllegalDataAddress) {
				t.Errorf("echo %v: a refused write gave %v", echo, err)
			}
			wire.Change(func() { wire.Devices = nil })
			if err := c.Write(t.Context(), 1, 8); !errors.Is(err, ErrNoAnswer) {
				t.Errorf("echo %v: a write that nobody heard gave %v", echo, err)
			}
			wantFailure(t, c, 0, ErrNoAnswer)
		})
	}
}

func TestARequestThatReadsAsItsOwnReply(t *testing.T) {
	r, address := request{3, 0x0200, 1}, Unit(1)
	for findReply(rtuFrame(address, r), address, r) == nil {
		r.address++
		if r.address == 0x0300 {
			r.address, address = 0x0200, address+1
		}
	}
	lookalike := r.address << 8 // the value that the request's bytes spell
	for _, echo := range []bool{false, true} {
		overRTU(t, func(t *testing.T, c *Client, wire *serialtest.Wire, unit *serialtest.ModbusUnit) {
			wire.Echo, c.Unit, unit.Address = echo, address, byte(address)
			for _, value := range []uint16{55, lookalike} {
				unit.Holding[r.address] = value
				wantRegister(t, c, r.address, value)
			}
			wire.Change(func() { wire.Devices = nil })
			wantFailure(t, c, r.address, ErrNoAnswer)
		})
	}
}

func TestALateReplyIsNeverTakenForAnotherRegister(t *testing.T) {
	for late := timeout + 50*time.Millisecond; late < timeout+maxLate; late += 35 * time.Millisecond {
		for _, then := range []time.Duration{0, 300 * time.Millisecond, late} {
			overRTU(t, func(t *testing.T, c *Client, _ *serialtest.Wire, unit *serialtest.ModbusUnit) {
				unit.Delay = late
				wantFailure(t, c, 0, ErrNoAnswer)
				// A device answers in order, so what is asked now waits for the late reply.
				caughtUp := time.Now().Add(late - timeout)
				for i := range uint16(9) {
					unit.Delay = max(then, time.Until(caughtUp))
					address := (i + 1) % 3
					data, err := c.Read(t.Context(), Holding, address, 1)
					if err == nil && binary.BigEndian.Uint16(data) != 100+address {
						t.Fatalf("late by %v, then %v: register %d = % X", late, then, address, data)
					}
					if err != nil {
						time.Sleep(time.Duration(i) * 150 * time.Millisecond) // the caller's backoff
					}
					if i == 8 && then < timeout && err != nil {
						t.Errorf("late by %v, then %v: no recovery: %v", late, then, err)
					}
				}
			})
		}
	}
}

func TestNoiseOnTheLine(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"glitch":                   serialtest.Prepend("00"),
		"false start":              serialtest.Prepend("01 03 02"),
		"a neighbour's late reply": serialtest.Prepend("FE 04 02 01 90 AC D8"),
		"bad CRC":                  serialtest.FlipBit,
	} {
		t.Run(name, func(t *testing.T) {
			overRTU(t, func(t *testing.T, c *Client, wire *serialtest.Wire, _ *serialtest.ModbusUnit) {
				wire.Damage = append(wire.Damage, damage)
				wantRegister(t, c, 0, 100)
				wantRegister(t, c, 1, 101)
			})
		})
	}
}

func TestRepliesThatStayGarbled(t *testing.T) {
	overRTU(t, func(t *testing.T, c *Client, wire *serialtest.Wire, _ *serialtest.ModbusUnit) {
		wire.Damage = append(wire.Damage, serialtest.FlipBit, serialtest.FlipBit)
		_, err := c.Read(t.Context(), Holding, 0, 1)
		drivertest.WantError(t, err, "no two devices have this address")
	})
}

func TestPause(t *testing.T) {
	overRTU(t, func(t *testing.T, c *Client, wire *serialtest.Wire, _ *serialtest.ModbusUnit) {
		wire.Silence = 50 * time.Millisecond
		wantRegister(t, c, 0, 100)
		wantFailure(t, c, 1, ErrNoAnswer)
		c.Pause = wire.Silence
		for address := range uint16(3) {
			wantRegister(t, c, address, 100+address)
		}
	})
}

func TestEveryExceptionIsNamed(t *testing.T) {
	for code, name := range map[Exception]string{
		1: "illegal function", 2: "illegal data address", 3: "illegal data value", 4: "device failure", 5: "acknowledge",
		6: "busy", 8: "memory parity", 0x0A: "gateway path", 0x0B: "gateway target", 0x55: "exception 55",
	} {
		overRTU(t, func(t *testing.T, c *Client, wire *serialtest.Wire, _ *serialtest.ModbusUnit) {
			wire.Damage = append(wire.Damage, func([]byte) []byte { return serialtest.WithCRC([]byte{1, 0x83, byte(code)}) })
			_, err := c.Read(t.Context(), Holding, 0, 1)
			drivertest.WantError(t, err, name)
			if fromGateway := code == 0x0A || code == 0x0B; Answered(err) == fromGateway {
				t.Errorf("Answered(%v) = %v", err, Answered(err))
			}
		})
	}
}
