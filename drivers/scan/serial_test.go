package scan_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pelletier/go-toml/v2"

	"roomgate/drivers"
	"roomgate/drivers/all"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/serialbus"
	"roomgate/drivers/internal/serialtest"
	"roomgate/drivers/mhz19"
	"roomgate/drivers/modbus"
	"roomgate/drivers/scan"
	"roomgate/gateway/platform/retry"
)

// probeTimeout is how long the manual says that a sweep waits at each address.
const probeTimeout = 200 * time.Millisecond

func onSerial(t *testing.T, test func(*testing.T, *drivers.Buses, *serialtest.Wire)) {
	synctest.Test(t, func(t *testing.T) {
		buses := drivertest.Setup(t, nil).Buses
		test(t, buses, serialtest.Attach(buses))
	})
}

// wantDevices scans, and looks in each finding's "driver: note; key; key" for a phrase.
func wantDevices(t *testing.T, buses *drivers.Buses, options scan.SerialOptions, want ...string) {
	t.Helper()
	findings, err := scan.Serial(t.Context(), buses, all.Drivers(), serialtest.PortName, options)
	if err != nil || len(findings) != len(want) {
		t.Fatalf("Serial = %q, %v; want %q", findings, err, want)
	}
	for i, f := range findings {
		if got := f.Driver + ": " + f.Note + "; " + strings.Join(f.Keys, "; "); !strings.Contains(got, want[i]) {
			t.Errorf("found %s\nwant %s", got, want[i])
		}
		if err := toml.Unmarshal([]byte(strings.Join(f.Keys, "\n")), new(map[string]any)); err != nil {
			t.Errorf("%q cannot be pasted: %v", f.Keys, err)
		}
	}
}

func modbusUnit(address byte) *serialtest.ModbusUnit {
	return &serialtest.ModbusUnit{Address: address, Input: serialtest.Registers{0: 612}}
}

func TestSerialFindsCO2SensorsAndChangesNothing(t *testing.T) {
	winsen, senseair := &serialtest.MHZ19{PPM: 612}, serialtest.NewS8(612)
	for want, sensor := range map[string]serialtest.Device{
		`mhz19: an MH-Z19, reading 612 ppm; port = "` + serialtest.PortName: winsen,
		"senseair-s8: a Senseair sensor with ID 07123456":                   senseair,
	} {
		onSerial(t, func(t *testing.T, buses *drivers.Buses, wire *serialtest.Wire) {
			wire.Devices = append(wire.Devices, sensor)
			wantDevices(t, buses, scan.SerialOptions{}, want)
			synctest.Wait()
			if wire.IsOpen() || winsen.Settings+senseair.Writes > 0 {
				t.Error("the scan kept the port open, or changed a setting")
			}
		})
	}
}

func TestSerialOnlyListensToWhatTalks(t *testing.T) {
	for _, tc := range []struct {
		baud       int
		text, want string
	}{
		{9600, "Ready\r\nCO2=612 state=ok\r\n", `stop_bits = 1; read.co2 = { from = "CO2" }`},
		{115200, `{"co2":612,"pm2.5":3}` + "\n", `baud = 115200; parity = "none"; stop_bits = 1; read.co2 = { from = "co2" }; read.pm2__5`},
		{9600, "CO2,Air temp\n612,21.5\n", `columns = ["CO2", "Air temp"]; read.co2 = { from = "CO2" }; read.air_temp`},
		{9600, "612,21.5\n", `columns = ["column1", "column2"]`},
		{57600, "co2=612\n", "another baud rate"},
		{9600, "\x01\x03\x00\x00\x00\x01\x84\x0a", "another Modbus master"},
	} {
		onSerial(t, func(t *testing.T, buses *drivers.Buses, wire *serialtest.Wire) {
			wire.Mode.Baud = tc.baud
			go func() {
				for retry.Sleep(t.Context(), 1100*time.Millisecond) == nil {
					wire.Say([]byte(tc.text))
				}
			}()
			wantDevices(t, buses, scan.SerialOptions{}, tc.want)
			wire.WantSent(t)
		})
	}
}

func TestSerialSweep(t *testing.T) {
	onSerial(t, func(t *testing.T, buses *drivers.Buses, wire *serialtest.Wire) {
		wire.Devices, wire.Echo = []serialtest.Device{modbusUnit(1), modbusUnit(17), modbusUnit(247)}, true
		start := time.Now()
		wantDevices(t, buses, scan.SerialOptions{}, "address = 1;", "address = 17;", "address = 247;")
		t.Logf("a whole scan takes %v of virtual time", time.Since(start))

		wire.Mode, wire.Echo = serialbus.Mode{Baud: 19200, Parity: serialbus.EvenParity, StopBits: 1}, false
		wantDevices(t, buses, scan.SerialOptions{LastAddress: 20})
		wire.Damage = append(wire.Damage, serialtest.FlipBit)
		var left []int
		options := scan.SerialOptions{Baud: 19200, Parity: "even", LastAddress: 17, Progress: func(done, total int) { left = append(left, total-done) }}
		wantDevices(t, buses, options, "no valid answer from address 1", `baud = 19200; parity = "even"; stop_bits = 1; address = 17`)
		if len(left) != 17 || left[16] != 0 {
			t.Errorf("progress counted down %v", left)
		}
	})
}

func TestSerialTakesTurnsWithRunningSensors(t *testing.T) {
	onSerial(t, func(t *testing.T, buses *drivers.Buses, wire *serialtest.Wire) {
		wire.Devices, wire.Mode.Baud = []serialtest.Device{modbusUnit(1), modbusUnit(9)}, 19200
		sensor := modbus.Driver.Configure(drivers.Setup{
			Settings: &drivertest.Table{Keys: drivertest.Keys{"port": serialtest.PortName, "baud": 19200, "address": 1}},
			Reads:    []drivers.Read{{From: "input:0", Settings: &drivertest.Table{}}},
			Buses:    buses,
		}).(drivers.Polled)
		scanned := make(chan struct{})
		go func() {
			defer close(scanned)
			wantDevices(t, buses, scan.SerialOptions{LastAddress: 30}, "address = 1;", "baud = 19200", "swept at their 19200 8N1")
		}()
		for range 10 {
			start := time.Now()
			drivertest.WantValues(t, sensor, "input:0=612")
			if took := time.Since(start); took > probeTimeout+50*time.Millisecond {
				t.Errorf("a read waited %v, which is more than one probe", took)
			}
			time.Sleep(time.Second)
		}
		<-scanned
	})
}

func TestSerialLeavesAHeldPortAlone(t *testing.T) {
	onSerial(t, func(t *testing.T, buses *drivers.Buses, wire *serialtest.Wire) {
		mhz19.Driver.Configure(drivers.Setup{Settings: &drivertest.Table{Keys: drivertest.Keys{"id": "lab", "port": serialtest.PortName}}, Buses: buses})
		wantDevices(t, buses, scan.SerialOptions{}, `in use by mhz19 sensor "lab", which needs it alone, so it was not scanned`)
		if wire.IsOpen() {
			t.Error("the port was opened")
		}
	})
}

func TestSerialFailures(t *testing.T) {
	onSerial(t, func(t *testing.T, buses *drivers.Buses, wire *serialtest.Wire) {
		_, err := scan.Serial(t.Context(), buses, all.Drivers(), serialtest.PortName, scan.SerialOptions{Parity: "mark", LastAddress: 300})
		drivertest.WantError(t, err, "not a parity", "1 to 247")

		wire.Devices = append(wire.Devices, modbusUnit(1))
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		if findings, err := scan.Serial(ctx, buses, all.Drivers(), serialtest.PortName, scan.SerialOptions{}); len(findings) != 1 || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("cut short: %q, %v", findings, err)
		}

		wire.Unplug()
		if _, err := scan.Serial(t.Context(), buses, all.Drivers(), serialtest.PortName, scan.SerialOptions{}); !errors.Is(err, serialtest.ErrUnplugged) {
			t.Errorf("unplugged: %v", err)
		}
	})
}

func TestSerialFindsTheDeviceOfANewDriver(t *testing.T) {
	newcomer := drivers.Driver{Name: "newcomer", Probe: scan.SerialProbe{
		Ask: func(ctx context.Context, port *serialbus.Port) (drivers.Finding, error) {
			turn, err := port.Take(ctx, serialbus.InOrder)
			if err != nil {
				return drivers.Finding{}, err
			}
			defer turn.Release()
			reply, err := turn.Exchange(ctx, []byte("?"), time.Second, func(input []byte) bool { return len(input) == 2 })
			return drivers.Finding{Driver: "newcomer", Note: "model " + string(reply), Keys: []string{"gain = 2"}}, err
		},
	}}
	onSerial(t, func(t *testing.T, buses *drivers.Buses, wire *serialtest.Wire) {
		wire.Devices = append(wire.Devices, serialtest.Canned{"3F": "4E 31"})
		findings, err := scan.Serial(t.Context(), buses, append(all.Drivers(), newcomer), serialtest.PortName, scan.SerialOptions{})
		want := `[{newcomer model N1 [port = "` + serialtest.PortName + `" gain = 2]}]`
		if got := fmt.Sprint(findings); err != nil || got != want {
			t.Errorf("found %s, %v; want %s", got, err, want)
		}
		wire.WantSent(t, "FF 01 86 00 00 00 00 00 79", "FE 04 00 1D 00 02 F5 C2", "3F")
	})
}
