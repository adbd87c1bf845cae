package serialbus_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/serialbus"
	"roomgate/drivers/internal/serialtest"
)

func take(t *testing.T, port *serialbus.Port) *serialbus.Turn {
	t.Helper()
	turn, err := port.Take(t.Context(), serialbus.InOrder)
	if err != nil {
		t.Fatal(err)
	}
	return turn
}

// ping sends 01 and waits for two bytes, for five seconds at most.
func ping(ctx context.Context, port *serialbus.Port) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	turn, err := port.Take(ctx, serialbus.InOrder)
	if err != nil {
		return err
	}
	defer turn.Release()
	_, err = turn.Exchange(ctx, []byte{1}, time.Minute, func(input []byte) bool { return len(input) == 2 })
	return err
}

func onWire(t *testing.T, test func(*testing.T, *serialtest.Wire, *serialbus.Port)) {
	synctest.Test(t, func(t *testing.T) {
		buses := newBuses(t)
		wire := serialtest.Attach(buses, serialtest.Canned{"01": "0A 0B"})
		port, _ := claim(buses, shared, keys{"port": serialtest.PortName})
		test(t, wire, port)
	})
}

func TestAbsentThenUnpluggedThenBack(t *testing.T) {
	onWire(t, func(t *testing.T, wire *serialtest.Wire, port *serialbus.Port) {
		for range 2 {
			wire.Unplug()
			synctest.Wait()
			if wire.IsOpen() {
				t.Error("an idle port was kept after unplugging, so the adapter would come back renumbered")
			}
			if err := ping(t.Context(), port); !errors.Is(err, serialtest.ErrUnplugged) {
				t.Errorf("unplugged: %v", err)
			}
			wire.Plug()
			if err := ping(t.Context(), port); err != nil {
				t.Errorf("plugged in: %v", err)
			}
		}
		time.AfterFunc(time.Millisecond, wire.Unplug)
		drivertest.WantError(t, ping(t.Context(), port), "was lost", "plugged in")
	})
}

func TestEveryByteIsTracedAndStaleOnesAreDropped(t *testing.T) {
	onWire(t, func(t *testing.T, wire *serialtest.Wire, port *serialbus.Port) {
		take(t, port).Release()
		wire.Say([]byte{0xEE})
		synctest.Wait()
		var got []string
		ctx := drivers.WithTracer(t.Context(), func(direction drivers.Direction, data []byte) {
			got = append(got, fmt.Sprintf("%s %X", direction, data))
		})
		err := ping(ctx, port)
		if want := []string{"received EE", "sent 01", "received 0A", "received 0B"}; err != nil || !slices.Equal(got, want) {
			t.Errorf("traced %q, %v; want %q", got, err, want)
		}
	})
}

func TestUnreadInputIsBoundedAndItsLossReported(t *testing.T) {
	onWire(t, func(t *testing.T, wire *serialtest.Wire, port *serialbus.Port) {
		turn := take(t, port)
		wire.Say(make([]byte, 1<<20))
		synctest.Wait()
		if _, err := turn.Receive(t.Context(), time.Time{}); !errors.Is(err, serialbus.ErrOverrun) {
			t.Errorf("Receive: %v", err)
		}
	})
}

func TestALineThatNeverFallsSilent(t *testing.T) {
	onWire(t, func(t *testing.T, wire *serialtest.Wire, port *serialbus.Port) {
		turn := take(t, port)
		var chatter sync.WaitGroup
		chatter.Go(func() {
			for range 1000 {
				wire.Say([]byte{0})
				time.Sleep(3 * time.Millisecond)
			}
		})
		drivertest.WantError(t, turn.AwaitSilence(t.Context(), 4*time.Millisecond), "second master")
		chatter.Wait()
	})
}

// stuck is a device on which every call hangs until the channel is closed.
type stuck chan struct{}

func (s stuck) Read([]byte) (int, error)  { <-s; return 0, io.EOF }
func (s stuck) Write([]byte) (int, error) { <-s; return 0, io.EOF }
func (s stuck) Close() error              { <-s; return nil }

func TestAHungPortStallsNeitherItsCallerNorClose(t *testing.T) {
	for _, hangsOnOpen := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			device, opens := make(stuck), make(chan struct{}, 10)
			defer close(device)
			buses := newBuses(t)
			serialbus.UseOpener(buses, func(string, serialbus.Mode) (io.ReadWriteCloser, error) {
				opens <- struct{}{}
				if hangsOnOpen {
					<-device
				}
				return device, nil
			})
			port, _ := claim(buses, shared, keys{"port": "/hung"})
			for range 3 {
				drivertest.WantError(t, ping(t.Context(), port), "/hung hangs")
			}
			if len(opens) != 1 {
				t.Errorf("%d attempts piled up on the hung port", len(opens))
			}
			buses.Close() // If this waited, synctest would report a deadlock.
		})
	}
}

func TestCloseEndsAWaitAndIsFinal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		buses := newBuses(t)
		serialtest.Attach(buses)
		port, _ := claim(buses, shared, keys{"port": serialtest.PortName})
		time.AfterFunc(time.Second, buses.Close)
		for range 2 {
			drivertest.WantError(t, ping(t.Context(), port), "has been closed")
		}
	})
}

func TestQueueOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			queue serialbus.Queue
			order []string
			users sync.WaitGroup
		)
		join := func(name string, priority serialbus.Priority, turns int, patience time.Duration) {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			users.Go(func() {
				defer cancel()
				for i := 0; i < turns && queue.Take(ctx, priority) == nil; i++ {
					order = append(order, name)
					time.Sleep(100 * time.Millisecond)
					queue.Release()
				}
			})
			synctest.Wait()
		}
		join("dead", serialbus.WhenIdle, 1, time.Hour)
		join("a", serialbus.InOrder, 4, time.Hour)
		join("impatient", serialbus.InOrder, 1, time.Millisecond)
		join("b", serialbus.InOrder, 2, time.Hour)
		users.Wait()
		if want := []string{"a", "b", "a", "b", "a", "a", "dead"}; !slices.Equal(order, want) {
			t.Errorf("order %q, want %q", order, want)
		}

		order = nil
		join("busy", serialbus.InOrder, 200, time.Hour)
		join("dead", serialbus.WhenIdle, 1, time.Hour)
		users.Wait()
		if place := slices.Index(order, "dead"); place < 100 || place > 102 {
			t.Errorf("on a line that is never idle, the turn came after %d others; want ten seconds' worth", place)
		}
	})
}
