package drivers

import (
	"slices"
	"time"
)

// Find returns the driver of this name.
func Find(available []Driver, name string) (Driver, bool) {
	if i := slices.IndexFunc(available, func(d Driver) bool { return d.Name == name }); i >= 0 {
		return available[i], true
	}
	return Driver{}, false
}

// DryRun has drivers check their keys, and keeps no device. It also finds two
// devices that claim one address. The zero value is ready.
type DryRun struct{ buses Buses }

// Traits are what a sensor's keys make of its device.
type Traits struct {
	Channels           []Channel
	Polled, Subscribed bool
	Warmup             time.Duration
}

// Sensor checks a [[sensor]] table.
func (r *DryRun) Sensor(driver Driver, setup Setup) Traits {
	setup.Buses = &r.buses
	device := driver.Configure(setup)
	traits := Traits{Channels: device.Channels()}
	_, traits.Polled = device.(Polled)
	_, traits.Subscribed = device.(Subscribed)
	if warming, ok := device.(WarmsUp); ok {
		traits.Warmup = warming.Warmup()
	}
	return traits
}

// Output checks an [[output]] table, and whether the device can hold its bounds.
func (r *DryRun) Output(driver Driver, settings Settings, least, most float64) (leastErr, mostErr error) {
	output := driver.ConfigureOutput(Setup{Settings: settings, Buses: &r.buses})
	return output.Check(least), output.Check(most)
}
