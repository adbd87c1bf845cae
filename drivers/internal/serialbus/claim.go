// Package serialbus lends serial ports to drivers.
//
// A driver claims its port while it is configured, which finds conflicts
// between sensors without opening anything. The port is opened on first use,
// locked against other programs, and opened again after it was unplugged. Its
// users take turns. Every call returns when its context ends, so a hung port stalls
// only its own users. A program that opened the port earlier and took no lock
// cannot be detected.
package serialbus

import (
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"roomgate/drivers"
)

// Requirements are what a driver asks of its port.
type Requirements struct {
	// Driver is the driver's name, for messages.
	Driver string
	// Exclusive is for a protocol without addresses, which cannot share a line.
	Exclusive bool
	// FixedMode is for a device that speaks only [DefaultMode].
	FixedMode bool
}

// Opener opens a port. Closing the result must end a Read that is under way.
type Opener func(name string, mode Mode) (io.ReadWriteCloser, error)

// registry holds all serial ports of one drivers.Buses.
type registry struct {
	mu     sync.Mutex // also guards changes to every Port
	open   Opener
	ports  []*Port
	closed bool
	// claimed holds the sensors' ports by the device that each name led to then.
	claimed map[string]*Port
}

func registryOf(buses *drivers.Buses) *registry {
	return drivers.Borrow(buses, "serial", func() *registry { return &registry{open: openDevice, claimed: map[string]*Port{}} })
}

// UseOpener makes buses open its ports with open, in place of the system's. Call it before their use.
func UseOpener(buses *drivers.Buses, open Opener) { registryOf(buses).open = open }

// Claim reads the keys port, baud, parity and stop_bits, and rejects those
// that are bad or at odds with an earlier sensor's. It returns a port even then.
func Claim(setup drivers.Setup, requires Requirements) *Port {
	settings := setup.Settings
	r := registryOf(setup.Buses)
	name := settings.String("port", "")
	mode := ReadMode(settings)
	if requires.FixedMode {
		mode.differences(DefaultMode, func(key, mine, fixed string) {
			settings.Reject(key, "is %s, but %s sensors work only with %s; remove the key", mine, requires.Driver, fixed)
		})
		mode = DefaultMode
	}
	ok := mode.Check(settings.Reject)
	if !filepath.IsAbs(name) {
		settings.Reject("port", `needs the full path of a serial port, such as "/dev/serial0" or one under /dev/serial/by-id`)
		ok = false
	}
	if !ok {
		return &Port{Buses: setup.Buses, registry: r, name: name, mode: DefaultMode}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	device := resolve(name)
	port := r.claimed[device]
	if port == nil {
		port = &Port{Buses: setup.Buses, registry: r, name: name, mode: mode, driver: requires.Driver, exclusive: requires.Exclusive}
		r.ports, r.claimed[device] = append(r.ports, port), port
		port.holder = "another " + requires.Driver + " sensor"
		if id := settings.String("id", ""); id != "" {
			port.holder = fmt.Sprintf("%s sensor %.70q", requires.Driver, id)
		}
		return port
	}
	port.rejectConflicts(settings, requires, name, mode)
	if port.name == device {
		port.name = name // If this is a symlink, it follows an adapter that is renumbered.
	}
	return port
}

// ReadMode reads the keys baud, parity and stop_bits, and does not check them.
func ReadMode(settings drivers.Settings) Mode {
	return Mode{
		Baud:     settings.Int("baud", DefaultMode.Baud),
		Parity:   ParseParity(settings.String("parity", string(DefaultMode.Parity))),
		StopBits: settings.Int("stop_bits", DefaultMode.StopBits),
	}
}

func (p *Port) rejectConflicts(settings drivers.Settings, requires Requirements, name string, mode Mode) {
	if name != p.name {
		name = fmt.Sprintf("%s (the same port as %s)", name, p.name)
	}
	if p.exclusive || requires.Exclusive {
		settings.Reject("port", "%s is in use by %s, and only modbus sensors can share a port; give each a port of its own", name, p.holder)
		return
	}
	mode.differences(p.mode, func(key, mine, theirs string) {
		settings.Reject(key, "is %s here, but %s has %s = %s on %s; set all devices on one port alike", mine, p.holder, key, theirs, name)
	})
}

// Reserve holds a port for a scan until [Port.EndScan]. If sensors share it,
// sharedWith is their driver. It fails only if the port's holder needs it alone.
func Reserve(buses *drivers.Buses, name string) (port *Port, sharedWith string, err error) {
	r := registryOf(buses)
	r.mu.Lock()
	defer r.mu.Unlock()
	port = r.find(buses, name)
	switch {
	case port.holder == "":
		port.name, port.exclusive, port.holder = name, true, scanHolder
	case port.exclusive:
		return nil, "", fmt.Errorf("%s is in use by %s, which needs it alone", name, port.holder)
	}
	return port, port.driver, nil
}

// Reset closes a port that a scan has to itself. It is next opened in this mode.
func (p *Port) Reset(mode Mode) {
	p.registry.mu.Lock()
	defer p.registry.mu.Unlock()
	p.mode = mode
	p.disconnect()
}

const scanHolder = "a scan"

// EndScan undoes Reserve, and closes the port unless sensors use it.
func (p *Port) EndScan() {
	p.registry.mu.Lock()
	defer p.registry.mu.Unlock()
	if p.holder == scanHolder {
		p.holder = ""
		p.disconnect()
	}
}

// find returns the port that name leads to, which may be a new one.
func (r *registry) find(buses *drivers.Buses, name string) *Port {
	device := resolve(name)
	var free *Port
	for _, port := range r.ports {
		if resolve(port.name) != device {
			continue
		}
		if port.holder != "" {
			return port
		}
		free = port
	}
	if free == nil {
		free = &Port{Buses: buses, registry: r, name: name}
		r.ports = append(r.ports, free)
	}
	return free
}

// Close closes every port in the background.
func (r *registry) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	for _, port := range r.ports {
		port.disconnect()
	}
	return nil
}

// resolve follows symlinks, as far as the port is there to do so.
func resolve(name string) string {
	if device, err := filepath.EvalSymlinks(name); err == nil {
		return device
	}
	return filepath.Clean(name)
}
