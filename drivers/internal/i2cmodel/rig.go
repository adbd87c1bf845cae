package i2cmodel

import (
	"testing"
	"testing/synctest"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
	"roomgate/drivers/internal/i2cbus"
)

// Rig is a model of /dev/i2c-1 for drivers to borrow.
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

// Configure returns a device whose keys must be accepted.
func (r *Rig) Configure(driver drivers.Driver, keys drivertest.Keys, reads ...drivers.Read) drivers.Polled {
	r.t.Helper()
	table := &drivertest.Table{Keys: keys}
	device := driver.Configure(drivers.Setup{Settings: table, Reads: reads, Buses: r.Buses})
	drivertest.WantRejected(r.t, table.Rejected, "")
	return device.(drivers.Polled)
}

// Started is Configure followed by Start.
func (r *Rig) Started(driver drivers.Driver, keys drivertest.Keys, reads ...drivers.Read) drivers.Polled {
	r.t.Helper()
	device := r.Configure(driver, keys, reads...)
	drivertest.Start(r.t, device)
	return device
}

// WantWrites checks that the latest Writes include these, in this order.
func (r *Rig) WantWrites(want ...string) {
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

// PlugCycle checks that a device which is absent at first, and is later
// unplugged, delivers want after each Start with a newChip in place.
func PlugCycle(t *testing.T, driver drivers.Driver, address i2cbus.Address, newChip func() Chip, want string) {
	t.Helper()
	Run(t, Chips{}, func(t *testing.T, rig *Rig) {
		device := rig.Configure(driver, nil)
		for range 2 {
			drivertest.WantError(t, device.Start(drivertest.Context(t)), "no answer from "+address.String())
			rig.Chips[address] = newChip()
			drivertest.Start(t, device)
			drivertest.WantValues(t, device, want)
			delete(rig.Chips, address)
			drivertest.WantFailure(t, device, "no answer")
		}
	})
}
