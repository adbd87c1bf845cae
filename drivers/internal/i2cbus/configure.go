package i2cbus

import (
	"fmt"
	"strings"

	"roomgate/drivers"
)

// claim is a configured sensor's hold on a location.
type claim struct {
	at     Location
	driver string
	// shared admits further sensors of the same driver.
	shared bool
}

// Configure reads the keys bus, address, mux and mux_channel, and claims that
// location for a driver whose chip can have the given addresses, the default
// first. It reports bad keys and conflicts to the settings and touches no bus.
func Configure(setup drivers.Setup, driver string, addresses ...Address) Device {
	device, _ := configure(setup, claim{driver: driver}, addresses)
	return device
}

// Share is Configure for a chip that several sensors of one driver may use.
// Unless placed, a key was rejected and the location means nothing.
func Share(setup drivers.Setup, driver string, addresses ...Address) (device Device, placed bool) {
	return configure(setup, claim{driver: driver, shared: true}, addresses)
}

func configure(setup drivers.Setup, c claim, addresses []Address) (device Device, placed bool) {
	settings := setup.Settings
	path, err := ParsePath(settings.String("bus", DefaultPath.String()))
	if err != nil {
		settings.Reject("bus", "%v", err)
	}
	address, addressOK := readAddress(settings, c.driver, addresses)
	at, muxOK := readMux(settings)
	at.Address = address
	c.at = at

	bus := Borrow(setup.Buses, path)
	if err == nil && addressOK && muxOK {
		key, problem := bus.claim(c)
		placed = problem == ""
		if !placed {
			settings.Reject(key, "on %s, %s", path, problem)
		}
	}
	return bus.Device(at), placed
}

func readAddress(settings drivers.Settings, driver string, addresses []Address) (Address, bool) {
	number := settings.Int("address", int(addresses[0]))
	var names []string
	for _, address := range addresses {
		if int(address) == number {
			return address, true
		}
		names = append(names, address.String())
	}
	settings.Reject("address", "%d (%#x) is not an address of the %s; use %s, with the 0x",
		number, number, driver, strings.Join(names, " or "))
	return 0, false
}

func readMux(settings drivers.Settings) (at Location, ok bool) {
	mux, channel := settings.Int("mux", int(FirstMux)), settings.Int("mux_channel", 0)
	if !settings.Has("mux") && !settings.Has("mux_channel") {
		return Location{}, true
	}
	muxOK := settings.Has("mux") && int(FirstMux) <= mux && mux <= int(LastMux)
	if !muxOK {
		settings.Reject("mux", "give the TCA9548A's address, %s to %s, along with mux_channel", FirstMux, LastMux)
	}
	channelOK := settings.Has("mux_channel") && 0 <= channel && channel < MuxChannels
	if !channelOK {
		settings.Reject("mux_channel", "give the TCA9548A's channel, 0 to %d, along with mux", MuxChannels-1)
	}
	return Location{Mux: Address(mux), Channel: channel}, muxOK && channelOK
}

// claim records c, or returns the key at fault and why.
func (b *Bus) claim(c claim) (key, problem string) {
	if c.at.Address == c.at.Mux {
		return "address", atMuxAddress(c)
	}
	for _, other := range b.claims {
		switch {
		case c == other && c.shared:
			return "", ""
		case c.at == other.at:
			return "address", fmt.Sprintf("another sensor (%s) already has %s; "+
				"give one of them another address, bus or multiplexer channel", other.driver, c.at)
		case c.at.Address == other.at.Mux:
			return "address", atMuxAddress(c)
		case c.at.Mux == other.at.Address:
			return "mux", atMuxAddress(other)
		case c.at.Address == other.at.Address && (c.at.Mux == NoMux || other.at.Mux == NoMux):
			return "address", fmt.Sprintf("%s collides with the %s at %s, since a chip on the bus itself "+
				"answers on every channel; put both behind the multiplexer", c.at, other.driver, other.at)
		}
	}
	b.claims, b.muxes = append(b.claims, c), withMux(b.muxes, c.at.Mux)
	return "", ""
}

func atMuxAddress(c claim) string {
	return fmt.Sprintf("the %s at %s has the address of a multiplexer, which answers on every channel; "+
		"change the address pins of one of them", c.driver, c.at)
}

// Claimant names the driver of the sensor that is configured at a location,
// if there is one.
func (b *Bus) Claimant(at Location) string {
	for _, c := range b.claims {
		if c.at == at {
			return c.driver
		}
	}
	return ""
}

// Muxes lists the multiplexers that configured sensors are behind.
func (b *Bus) Muxes() []Address { return b.muxes }
