package modbus

import (
	"encoding/binary"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/serialtest"
)

type registers = serialtest.Registers

func attach(t *testing.T, unit serialtest.Device, k keys, from ...string) (drivers.Polled, *serialtest.Wire) {
	var reads []drivers.Read
	for _, text := range from {
		register, dataType, typed := strings.Cut(text, "/")
		if !typed {
			dataType = "uint16"
		}
		reads = append(reads, read(register, keys{"type": dataType}))
	}
	buses := drivertest.Setup(t, nil).Buses
	device, rejected := configured(buses, onPort(k), reads...)
	drivertest.WantRejected(t, rejected, "")
	return device, serialtest.Attach(buses, unit)
}

// wantRequests compares the requests on the wire, as "function@address+count".
func wantRequests(t *testing.T, wire *serialtest.Wire, want string) {
	t.Helper()
	var got []string
	for _, text := range wire.Sent() {
		frame := drivertest.Hex(text)
		got = append(got, fmt.Sprintf("%d@%d+%d", frame[1], binary.BigEndian.Uint16(frame[2:]), binary.BigEndian.Uint16(frame[4:])))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("requests %q, want %q", got, want)
	}
}

func TestPublishedExchange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unit := serialtest.Canned{"11 03 00 6B 00 03 76 87": "11 03 06 AE 41 56 52 43 40 49 AD"}
		device, _ := attach(t, unit, keys{"address": 17}, "holding:0x6B/int16", "holding:109", "holding:0108")
		drivertest.WantValues(t, device, "holding:0x6B=-20927 holding:0108=22098 holding:109=17216")
	})
}

func TestCapturedReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unit := serialtest.Canned{"01 03 00 00 00 07 04 08": "01 03 0E 01 93 00 00 00 02 00 00 00 00 08 BD 0C EC A4 EF"}
		device, _ := attach(t, unit, keys{"max_gap": 2}, "holding:0", "holding:2", "holding:5", "holding:6")
		drivertest.WantValues(t, device, "holding:0=403 holding:2=2 holding:5=2237 holding:6=3308")
	})
}

func TestNeighboursShareARequest(t *testing.T) {
	table := registers{0: 0x41AD, 1: 0x999A, 2: 2, 3: 3, 4: 4, 5: 5}
	for _, tc := range []struct {
		keys keys
		want string
	}{
		{nil, "3@3+1 4@0+3 4@5+1"},
		{keys{"max_gap": 1}, "3@3+1 4@0+3 4@5+1"},
		{keys{"max_gap": 2}, "3@3+1 4@0+6"},
		{keys{"max_gap": 2, "max_registers": 5}, "3@3+1 4@0+3 4@5+1"},
		{keys{"max_registers": 1}, "3@3+1 4@0+2 4@2+1 4@5+1"},
	} {
		synctest.Test(t, func(t *testing.T) {
			unit := &serialtest.ModbusUnit{Address: 1, Input: table, Holding: table}
			device, wire := attach(t, unit, tc.keys, "input:5", "input:0/float32", "holding:3", "input:2")
			drivertest.WantValues(t, device, "holding:3=3 input:0=21.7 input:2=2 input:5=5")
			wantRequests(t, wire, tc.want)
		})
	}
}

func TestOneBadRegisterCostsOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unit := &serialtest.ModbusUnit{Address: 1, Input: registers{0: 10, 1: 11, 3: 13}}
		device, wire := attach(t, unit, nil, "input:0", "input:1", "input:2", "input:3", "holding:0")
		const want = "holding:0=! input:0=10 input:1=11 input:2=! input:3=13"
		values := drivertest.WantValues(t, device, want)
		drivertest.WantError(t, values[0].Err, "holding:0", "illegal function")
		drivertest.WantError(t, values[3].Err, "input:2", "illegal data address")
		wire.Sent()
		drivertest.WantValues(t, device, want)
		wantRequests(t, wire, "3@0+1 4@0+2 4@2+1 4@3+1")
	})
}

func TestADeviceWithALowLimitPerRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unit := &serialtest.ModbusUnit{Address: 1, Input: registers{0: 10, 1: 11, 2: 12}, MaxRegisters: 2}
		device, _ := attach(t, unit, nil, "input:0", "input:1", "input:2")
		drivertest.WantValues(t, device, "input:0=10 input:1=11 input:2=12")
	})
}

func TestADeviceThatIgnoresABadRegister(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unit := &serialtest.ModbusUnit{Address: 1, Input: registers{1: 11, 7: 17}, Mute: true}
		device, _ := attach(t, unit, nil, "input:0", "input:1", "input:7")
		drivertest.WantError(t, device.Start(t.Context()), "no answer")
		drivertest.Start(t, device)
		drivertest.WantValues(t, device, "input:7=17 input:0=! input:1=!")
		drivertest.WantValues(t, device, "input:7=17 input:1=11 input:0=!")
	})
}

func TestADeviceWithNothingToGiveDoesNotStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		device, wire := attach(t, &serialtest.ModbusUnit{Address: 1, Holding: registers{7: 1}}, nil, "holding:40008", "holding:40020")
		drivertest.WantError(t, device.Start(t.Context()), "illegal data address", `write "holding:7"`)
		wire.Change(func() { wire.Devices = nil })
		wire.Sent()
		time.Sleep(time.Minute)
		drivertest.WantError(t, device.Start(t.Context()), "no answer from address 1", "swapping A and B")
		wantRequests(t, wire, "3@40008+1")
	})
}

func TestPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unit := &serialtest.ModbusUnit{Address: 1, Input: registers{0: 10, 7: 17}, Delay: 700 * time.Millisecond}
		device, wire := attach(t, unit, keys{"pause": 50 * time.Millisecond, "reply_timeout": time.Second}, "input:0", "input:7")
		wire.Silence = 50 * time.Millisecond
		drivertest.WantValues(t, device, "input:0=10 input:7=17")
	})
}

func TestFortyDevicesOfWhichFiveDie(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		buses := drivertest.Setup(t, nil).Buses
		wire := serialtest.Attach(buses)
		wire.Echo, wire.Silence = true, 4010*time.Microsecond
		var devices []drivers.Polled
		for address := range uint16(40) {
			wire.Devices = append(wire.Devices, &serialtest.ModbusUnit{Address: byte(address + 1), Input: registers{0: address, 9: 100 + address}})
			device, _ := configured(buses, onPort(keys{"address": int(address + 1)}), read("input:0", nil), read("input:9", nil))
			devices = append(devices, device)
		}
		// slot reads all at once, and returns how long the last of the living took.
		slot := func(dead int) (took time.Duration) {
			var reads sync.WaitGroup
			var mu sync.Mutex
			start := time.Now()
			for i, device := range devices {
				reads.Go(func() {
					values, err := device.Read(t.Context())
					if i < dead {
						drivertest.WantError(t, err, "no answer")
						return
					}
					for _, want := range []string{fmt.Sprintf("input:0=%d ", i), fmt.Sprintf("input:9=%d ", 100+i)} {
						if !strings.Contains(drivertest.Describe(values)+" ", want) {
							t.Errorf("device %d: %v, %v", i+1, values, err)
						}
					}
					mu.Lock()
					defer mu.Unlock()
					took = time.Since(start)
				})
			}
			reads.Wait()
			return took
		}

		all, healthy := wire.Devices, slot(0)
		wire.Change(func() { wire.Devices = all[5:] })
		dying, dead := slot(5), slot(5)
		t.Logf("in virtual time: %v when all are well, %v as five die, %v after", healthy, dying, dead)
		if dying > healthy+5*rtuReplyTimeout || dead > healthy {
			t.Error("the dead held up the living")
		}
		wire.Change(func() { wire.Devices = all })
		slot(0)
	})
}

func TestCoilsAndDiscreteInputs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unit := serialtest.Canned{
			fmt.Sprintf("% X", serialtest.WithCRC(drivertest.Hex("01 01 00 13 00 13"))): fmt.Sprintf("% X", serialtest.WithCRC(drivertest.Hex("01 01 03 CD 6B 05"))),
		}
		buses := drivertest.Setup(t, nil).Buses
		serialtest.Attach(buses, unit, &serialtest.ModbusUnit{Address: 2, Discrete: registers{0: 0, 1: 1}}).Echo = true
		coils, _ := configured(buses, onPort(keys{"max_gap": 20}), read("coil:19", nil), read("coil:20", nil), read("coil:28", nil), read("coil:36", nil), read("coil:37", nil))
		drivertest.WantValues(t, coils, "coil:19=1 coil:20=0 coil:28=1 coil:36=0 coil:37=1")
		inputs, _ := configured(buses, onPort(keys{"address": 2}), read("discrete:0", nil), read("discrete:1", nil), read("discrete:10002", nil))
		drivertest.WantValues(t, inputs, "discrete:0=0 discrete:1=1 discrete:10002=!", `write "discrete:1"`)
	})
}
