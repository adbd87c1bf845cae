package serialbus_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/serialbus"
	"roomgate/drivers/internal/serialtest"
)

type keys = drivertest.Keys

var (
	shared    = serialbus.Requirements{Driver: "modbus"}
	exclusive = serialbus.Requirements{Driver: "mhz19", Exclusive: true, FixedMode: true}
)

func newBuses(t *testing.T) *drivers.Buses { return drivertest.Setup(t, nil).Buses }

func claim(buses *drivers.Buses, requires serialbus.Requirements, k keys) (*serialbus.Port, []string) {
	table := &drivertest.Table{Keys: k}
	port := serialbus.Claim(drivers.Setup{Settings: table, Buses: buses}, requires)
	return port, table.Rejected
}

// linkTo returns a new symlink to target.
func linkTo(t *testing.T, target string) string {
	name := filepath.Join(t.TempDir(), "by-id")
	if err := os.Symlink(target, name); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestBadKeys(t *testing.T) {
	for _, tc := range []struct {
		requires serialbus.Requirements
		keys     keys
		want     string
	}{
		{shared, keys{}, "port: needs the full path"},
		{shared, keys{"port": "ttyUSB0"}, "port: needs the full path"},
		{shared, keys{"port": "/p", "baud": 0}, "baud: 0 is not between"},
		{shared, keys{"port": "/p", "parity": ""}, `parity: "" is not a parity`},
		{shared, keys{"port": "/p", "stop_bits": 3}, "stop_bits: 3 is not"},
		{shared, keys{"port": "/p", "baud": 19200, "parity": "E", "stop_bits": 2}, ""},
		{exclusive, keys{"port": "/p", "baud": 19200}, "baud: is 19200, but mhz19 sensors work only with 9600"},
		{exclusive, keys{"port": "/p", "baud": 9600}, ""},
	} {
		_, rejected := claim(newBuses(t), tc.requires, tc.keys)
		drivertest.WantRejected(t, rejected, tc.want)
	}
}

func TestConflictsAreFoundWithoutOpeningThePort(t *testing.T) {
	device := t.TempDir()
	link := linkTo(t, device)
	for _, tc := range []struct {
		first, second serialbus.Requirements
		keys          keys
		want          string
	}{
		{shared, shared, keys{"port": device}, ""},
		{shared, shared, keys{"port": link}, ""},
		{exclusive, exclusive, keys{"port": "/elsewhere"}, ""},
		{shared, shared, keys{"port": device, "baud": 19200}, `baud: is 19200 here, but modbus sensor "vav" has baud = 9600`},
		{shared, shared, keys{"port": device, "parity": "even"}, `has parity = "none"`},
		{shared, shared, keys{"port": link, "stop_bits": 2}, "has stop_bits = 1 on " + link + " (the same port as " + device},
		{shared, exclusive, keys{"port": device}, `in use by modbus sensor "vav"`},
		{exclusive, shared, keys{"port": link}, `in use by mhz19 sensor "vav"`},
	} {
		buses := newBuses(t)
		serialbus.UseOpener(buses, func(string, serialbus.Mode) (io.ReadWriteCloser, error) {
			t.Error("the port was opened")
			return nil, io.EOF
		})
		claim(buses, tc.first, keys{"id": "vav", "port": device})
		_, rejected := claim(buses, tc.second, tc.keys)
		drivertest.WantRejected(t, rejected, tc.want)
	}
}

func TestAPortIsOpenedByItsStableName(t *testing.T) {
	buses, device := newBuses(t), t.TempDir()
	link := linkTo(t, device)
	first, _ := claim(buses, shared, keys{"port": device})
	claim(buses, shared, keys{"port": link})
	last, _ := claim(buses, shared, keys{"port": device})
	if first != last || first.Name() != link {
		t.Errorf("ports %p and %p, named %s; want one, named %s", first, last, first.Name(), link)
	}
}

func TestTwoNamesThatMeetOnlyOncePluggedIn(t *testing.T) {
	buses, device := newBuses(t), filepath.Join(t.TempDir(), "ttyUSB0")
	serialtest.Attach(buses)
	first, _ := claim(buses, shared, keys{"port": device})
	second, _ := claim(buses, shared, keys{"port": linkTo(t, device)})
	if err := os.WriteFile(device, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	take(t, first).Release()
	_, err := second.Take(t.Context(), serialbus.InOrder)
	drivertest.WantError(t, err, "is the same port as "+device)
}
