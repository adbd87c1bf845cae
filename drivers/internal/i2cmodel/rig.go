package i2cmodel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/i2cbus"
	"roomgate/drivers/internal/settingstest"
)

// Rig is a model of /dev/i2c-1, and calls drivers as the gateway does.
type Rig struct {
	*Bus
	Buses *drivers.Buses
	t     *testing.T
}

// Run runs test in virtual time, with chips on the bus.
func Run(t *testing.T, chips Chips, test func(*testing.T, *Rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		rig := &Rig{Bus: &Bus{Chips: chips}, Buses: &drivers.Buses{}, t: t}
		t.Cleanup(rig.Buses.Close)
		i2cbus.BorrowWith(rig.Buses, i2cbus.DefaultPath, rig.Open)
		test(t, rig)
	})
}

// Context has the deadline that the gateway gives a call.
func (r *Rig) Context() context.Context {
	ctx, cancel := context.WithTimeout(r.t.Context(), 10*time.Second)
	r.t.Cleanup(cancel)
	return ctx
}

// Setup is a sensor with these keys on the rig's bus.
func (r *Rig) Setup(table *settingstest.Table, reads ...drivers.Read) drivers.Setup {
	return drivers.Setup{Settings: table, Reads: reads, Buses: r.Buses, Interval: 5 * time.Minute, Timezone: time.UTC}
}

// Configure returns a device whose keys must be accepted.
func (r *Rig) Configure(driver drivers.Driver, keys settingstest.Keys, reads ...drivers.Read) drivers.Polled {
	r.t.Helper()
	table := &settingstest.Table{Keys: keys}
	device := driver.Configure(r.Setup(table, reads...))
	if len(table.Rejected) > 0 {
		r.t.Fatalf("rejected: %q", table.Rejected)
	}
	return device.(drivers.Polled)
}

// Started is Configure followed by Start.
func (r *Rig) Started(driver drivers.Driver, keys settingstest.Keys, reads ...drivers.Read) drivers.Polled {
	r.t.Helper()
	device := r.Configure(driver, keys, reads...)
	r.Start(device)
	return device
}

// Start starts a device, which must succeed.
func (r *Rig) Start(device drivers.Polled) {
	r.t.Helper()
	if err := device.Start(r.Context()); err != nil {
		r.t.Fatalf("Start: %v", err)
	}
}

// Expect reads a device and compares its values with a text like
// "co2=! humidity=37", where "!" is a channel's error. Each of faults must
// be in the text of such an error.
func (r *Rig) Expect(device drivers.Polled, want string, faults ...string) {
	r.t.Helper()
	values, err := device.Read(r.Context())
	var got []string
	var channelErrors error
	for _, value := range values {
		if !slices.ContainsFunc(device.Channels(), func(c drivers.Channel) bool { return c.Name == value.Channel }) {
			r.t.Errorf("Channels does not list %q", value.Channel)
		}
		if value.Err != nil {
			got = append(got, fmt.Sprintf("%s=!", value.Channel))
			channelErrors = errors.Join(channelErrors, value.Err)
		} else {
			got = append(got, fmt.Sprintf("%s=%v", value.Channel, value.Number))
		}
	}
	if err != nil || strings.Join(got, " ") != want {
		r.t.Fatalf("Read = %v, %v; want %s", got, errors.Join(err, channelErrors), want)
	}
	for _, fault := range faults {
		r.ExpectError(channelErrors, fault)
	}
}

// ExpectFailure reads a device, which must fail so that the gateway restarts it.
func (r *Rig) ExpectFailure(device drivers.Polled, want string) {
	r.t.Helper()
	values, err := device.Read(r.Context())
	if values != nil || errors.Is(err, drivers.ErrNotReady) {
		r.t.Fatalf("Read = %v, %v; want a failure", values, err)
	}
	r.ExpectError(err, want)
}

// ExpectError checks that err holds a text.
func (r *Rig) ExpectError(err error, want string) {
	r.t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.t.Fatalf("error = %v, want one with %q", err, want)
	}
}

// ExpectWrites checks that the latest Writes include these, in this order.
func (r *Rig) ExpectWrites(want ...string) {
	r.t.Helper()
	got := r.Writes()
	for _, write := range got {
		if len(want) > 0 && write == want[0] {
			want = want[1:]
		}
	}
	if len(want) > 0 {
		r.t.Fatalf("writes = %q, which lacks %q", got, want)
	}
}

// ExpectRejected checks that a driver finds one fault in keys, whose
// "key: message" starts with want.
func ExpectRejected(t *testing.T, driver drivers.Driver, keys settingstest.Keys, want string) {
	t.Helper()
	table := &settingstest.Table{Keys: keys}
	device := driver.Configure(settingstest.Setup(t, table))
	if len(device.Channels()) == 0 || len(table.Rejected) != 1 || !strings.HasPrefix(table.Rejected[0], want) {
		t.Errorf("%v: rejected %q, want %q", keys, table.Rejected, want)
	}
}

// PlugCycle checks that a device which is absent at first, and is later
// unplugged, delivers want after each Start with a newChip in place.
func PlugCycle(t *testing.T, driver drivers.Driver, address i2cbus.Address, newChip func() Chip, want string) {
	t.Helper()
	Run(t, Chips{}, func(_ *testing.T, rig *Rig) {
		device := rig.Configure(driver, nil)
		for range 2 {
			rig.ExpectError(device.Start(rig.Context()), "no answer from "+address.String())
			rig.Chips[address] = newChip()
			rig.Start(device)
			rig.Expect(device, want)
			delete(rig.Chips, address)
			rig.ExpectFailure(device, "no answer")
		}
	})
}
