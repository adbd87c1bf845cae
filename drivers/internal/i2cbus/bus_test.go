package i2cbus_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/i2cmodel"
)

func behind(mux, channel int) drivertest.Keys {
	return drivertest.Keys{"mux": mux, "mux_channel": channel}
}

func configure(rig *i2cmodel.Rig, address i2cbus.Address, keys drivertest.Keys) i2cbus.Device {
	return i2cbus.Configure(drivers.Setup{Settings: &drivertest.Table{Keys: keys}, Buses: rig.Buses}, "chip", address)
}

func expectPins(t *testing.T, rig *i2cmodel.Rig, device i2cbus.Device, want byte) {
	t.Helper()
	chip := device.Begin(drivertest.Context(t))
	if got := chip.Read(1); chip.Err != nil || got[0] != want {
		t.Errorf("%s read % X, %v; want %02X", device, got, chip.Err, want)
	}
}

func write(ctx context.Context, device i2cbus.Device, data byte) error {
	chip := device.Begin(ctx)
	chip.Write(data)
	return chip.Err
}

// twoMuxes has three chips at 0x44, and one at 0x20 on the bus itself.
func twoMuxes() (chips i2cmodel.Chips, first, second *i2cmodel.Mux) {
	first = &i2cmodel.Mux{Behind: [8]i2cmodel.Chips{0: {0x44: &i2cmodel.Latch{Pins: 1}}, 3: {0x44: &i2cmodel.Latch{Pins: 2}}}}
	second = &i2cmodel.Mux{Behind: [8]i2cmodel.Chips{7: {0x44: &i2cmodel.Latch{Pins: 4}}}}
	return i2cmodel.Chips{0x70: first, 0x71: second, 0x20: &i2cmodel.Latch{Pins: 8}}, first, second
}

func TestDevicesTakeTurns(t *testing.T) {
	chips, first, second := twoMuxes()
	i2cmodel.Run(t, chips, func(t *testing.T, rig *i2cmodel.Rig) {
		devices := map[byte]i2cbus.Device{
			1: configure(rig, 0x44, behind(0x70, 0)),
			2: configure(rig, 0x44, behind(0x70, 3)),
			4: configure(rig, 0x44, behind(0x71, 7)),
			8: configure(rig, 0x20, nil),
		}
		if rig.OpenPorts() != 0 {
			t.Error("Configure opened the bus")
		}
		var readers sync.WaitGroup
		for pins, device := range devices {
			readers.Go(func() {
				for range 50 {
					expectPins(t, rig, device, pins)
				}
			})
		}
		readers.Wait()
		if first.Control != 0 || second.Control != 0 || rig.OpenPorts() != 1 {
			t.Errorf("channels %02X and %02X are left open, on %d ports", first.Control, second.Control, rig.OpenPorts())
		}
	})
}

func TestChannelsLeftOpenAreClosedAndAllIsTraced(t *testing.T) {
	chips, first, second := twoMuxes()
	first.Control, second.Control = 0x03, 0x80
	i2cmodel.Run(t, chips, func(t *testing.T, rig *i2cmodel.Rig) {
		device := configure(rig, 0x44, behind(0x70, 3))
		configure(rig, 0x44, behind(0x71, 7))
		var got []string
		ctx := drivers.WithTracer(drivertest.Context(t), func(direction drivers.Direction, data []byte) {
			got = append(got, fmt.Sprintf("%s % X", direction, data))
		})
		chip := device.Begin(ctx)
		chip.ReadRegister(0xD0, 1)
		err := chip.Err
		want := []string{"sent 70 00", "sent 71 00", "sent 70 08", "sent 44 D0", "received 44 D0", "sent 70 00"}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("trace = %q, %v; want %q", got, err, want)
		}
	})
}

func TestChannelThatFailedToCloseIsClosedBeforeTheNextChip(t *testing.T) {
	chips, first, _ := twoMuxes()
	i2cmodel.Run(t, chips, func(t *testing.T, rig *i2cmodel.Rig) {
		one, other := configure(rig, 0x44, behind(0x70, 0)), configure(rig, 0x44, behind(0x71, 7))
		rig.Fault = func(address i2cbus.Address, _ []byte) string {
			if address == 0x44 {
				rig.FailNext(i2cmodel.NoACK)
			}
			return ""
		}
		expectPins(t, rig, one, 1)
		if first.Control == 0 {
			t.Fatal("the fault missed the closing transfer")
		}
		expectPins(t, rig, other, 4)
	})
}

func TestMissingMuxStopsOnlyItsOwnChips(t *testing.T) {
	chips, first, _ := twoMuxes()
	delete(chips, 0x70)
	i2cmodel.Run(t, chips, func(t *testing.T, rig *i2cmodel.Rig) {
		lost, other := configure(rig, 0x44, behind(0x70, 0)), configure(rig, 0x44, behind(0x71, 7))
		drivertest.WantError(t, write(drivertest.Context(t), lost, 1), "no answer from the multiplexer at 0x70 on /dev/i2c-1")
		expectPins(t, rig, other, 4)
		chips[0x70], first.Control = first, 0x01
		expectPins(t, rig, other, 4)
		expectPins(t, rig, lost, 1)
	})
}

func TestErrorsSayWhatToDoAndTheBusComesBack(t *testing.T) {
	chips, _, _ := twoMuxes()
	i2cmodel.Run(t, chips, func(t *testing.T, rig *i2cmodel.Rig) {
		device := configure(rig, 0x20, nil)
		for reason, want := range map[string]string{
			"no such file or directory": "dtparam=i2c_arm=on",
			"permission denied":         "usermod -aG i2c",
			"operation not permitted":   "allow the device",
			"too many open files":       "cannot open /dev/i2c-1: too many open files",
		} {
			rig.OpenError = reason
			drivertest.WantError(t, write(drivertest.Context(t), device, 8), want)
		}
		rig.OpenError = ""
		for reason, want := range map[string]string{
			"remote I/O error":          "roomgate scan",
			"no such device or address": "roomgate scan",
			"input/output error":        "roomgate scan",
			"connection timed out":      "power-cycle",
			"no such device":            "plug it in again",
			"operation not supported":   "SMBus",
		} {
			rig.Fault = func(i2cbus.Address, []byte) string { return reason }
			err := write(drivertest.Context(t), device, 8)
			rig.Fault = nil
			drivertest.WantError(t, err, want)
			if errors.Is(err, i2cbus.ErrNoAnswer) != (want == "roomgate scan") || rig.OpenPorts() != 0 {
				t.Errorf("%s: %v, with %d ports open", reason, err, rig.OpenPorts())
			}
			expectPins(t, rig, device, 8)
		}
	})
}

func TestHungTransferStallsOnlyItsBus(t *testing.T) {
	chips, _, _ := twoMuxes()
	i2cmodel.Run(t, chips, func(t *testing.T, rig *i2cmodel.Rig) {
		healthy := &i2cmodel.Bus{Chips: i2cmodel.Chips{0x20: &i2cmodel.Latch{Pins: 9}}}
		i2cbus.BorrowWith(rig.Buses, 3, healthy.Open)
		elsewhere, hung := configure(rig, 0x20, drivertest.Keys{"bus": "/dev/i2c-3"}), configure(rig, 0x20, nil)
		release := make(chan struct{})
		rig.Fault = func(i2cbus.Address, []byte) string { <-release; return "" }

		drivertest.WantError(t, write(drivertest.Context(t), hung, 1), "/dev/i2c-1 is stuck")
		drivertest.WantError(t, write(drivertest.Context(t), hung, 2), "/dev/i2c-1 is stuck")
		expectPins(t, rig, elsewhere, 9)
		rig.Buses.Close()

		close(release)
		synctest.Wait()
		drivertest.WantError(t, write(drivertest.Context(t), hung, 3), "closed")
		if writes := rig.Writes(); !slices.Equal(writes, []string{"20: 01"}) || rig.OpenPorts()+healthy.OpenPorts() != 0 {
			t.Errorf("wrote %q, and left %d and %d ports open", writes, rig.OpenPorts(), healthy.OpenPorts())
		}
	})
}

func TestCancelledCallSendsNothing(t *testing.T) {
	i2cmodel.Run(t, nil, func(t *testing.T, rig *i2cmodel.Rig) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		err := write(ctx, configure(rig, 0x20, nil), 1)
		synctest.Wait()
		if writes := rig.Writes(); !errors.Is(err, context.Canceled) || writes != nil {
			t.Errorf("Write = %v, and sent %q", err, writes)
		}
	})
}

func TestASessionDoesNothingAfterItsFirstFailure(t *testing.T) {
	chips, _, _ := twoMuxes()
	i2cmodel.Run(t, chips, func(t *testing.T, rig *i2cmodel.Rig) {
		chip, began := configure(rig, 0x20, nil).Begin(t.Context()), time.Now()
		rig.FailNext(i2cmodel.NoACK)
		chip.Write(1)
		chip.Write(2)
		chip.Sleep(time.Second)
		pins := chip.Read(1)
		chip.Failf("a later fault")
		if writes := rig.Writes(); !errors.Is(chip.Err, i2cbus.ErrNoAnswer) || writes != nil || pins[0] != 0 || time.Since(began) != 0 {
			t.Errorf("%v, and then wrote %q and read % X in %v", chip.Err, writes, pins, time.Since(began))
		}
	})
}
