package modbus

import (
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/modbuswire"
	"roomgate/drivers/internal/serialbus"
)

const (
	// Forty devices that fail at once still have their turns within one read's deadline.
	rtuReplyTimeout = 500 * time.Millisecond
	tcpReplyTimeout = time.Second
	// maxWait keeps one device from holding a shared line for long.
	maxWait = 5 * time.Second
)

func configure(setup drivers.Setup) drivers.Device {
	settings := setup.Settings
	d := &device{client: newClient(setup)}
	if len(setup.Reads) == 0 {
		settings.Reject("read", `is missing, and a Modbus device does not say what it measures; add a line such as read.co2 = { from = "input:0", type = "uint16" }`)
	}
	var fields []field
	for _, read := range setup.Reads {
		if channel := (drivers.Channel{Name: read.From}); !slices.Contains(d.channels, channel) {
			d.channels = append(d.channels, channel)
		}
		switch f, ok := readField(read); {
		case !ok || slices.Contains(fields, f):
		case slices.ContainsFunc(fields, func(other field) bool { return other.channel == f.channel }):
			read.Settings.Reject("from", "%q is also read with another type or order; make the two alike, or correct the address", f.channel)
		default:
			fields = append(fields, f)
		}
	}
	d.blocks = plan(fields,
		within(settings, settings.Int, "max_gap", 0, 0, modbuswire.MaxRegisters),
		within(settings, settings.Int, "max_registers", modbuswire.MaxRegisters, 1, modbuswire.MaxRegisters))
	return d
}

func newClient(setup drivers.Setup) (client modbuswire.Client) {
	if setup.Settings.Has("host") {
		client = tcpClient(setup)
	} else {
		client = rtuClient(setup)
	}
	client.FindsPauses = true
	client.Timeout = within(setup.Settings, setup.Settings.Duration, "reply_timeout", client.Timeout, 10*time.Millisecond, maxWait)
	client.Pause = within(setup.Settings, setup.Settings.Duration, "pause", 0, 0, maxWait)
	return client
}

func rtuClient(setup drivers.Setup) modbuswire.Client {
	settings := setup.Settings
	if !settings.Has("address") {
		// A default would quietly give this room another room's device.
		settings.Reject("address", "is missing; give the device's Modbus address, from 1 to 247, which `roomgate scan` can find")
	}
	client := modbuswire.Client{
		Unit:    modbuswire.Unit(within(settings, settings.Int, "address", 1, int(modbuswire.FirstUnit), int(modbuswire.LastUnit))),
		Timeout: rtuReplyTimeout,
	}
	if !settings.Has("port") {
		settings.Reject("port", `is missing; give port = "/dev/serial/by-id/..." for Modbus RTU, or host = "NAME:502" for Modbus TCP`)
		serialbus.ReadMode(settings) // so that these keys are not called unknown
		return client
	}
	client.Line = modbuswire.RTU(serialbus.Claim(setup, serialbus.Requirements{Driver: name}))
	return client
}

func tcpClient(setup drivers.Setup) modbuswire.Client {
	settings := setup.Settings
	serialbus.ReadMode(settings) // so that these keys are not also called unknown
	settings.String("port", "")
	for _, key := range []string{"port", "baud", "parity", "stop_bits"} {
		if settings.Has(key) {
			settings.Reject(key, `is for a serial line, but this sensor has a host; remove one of the two (a TCP port goes in the host, as in "vav-3:502")`)
		}
	}
	host, ok := withDefaultPort(settings.String("host", "localhost"))
	if !ok {
		settings.Reject("host", `must be a name or an IP address, with a port unless that is 502, as in "vav-3" or "192.168.1.30:5020"`)
	}
	return modbuswire.Client{
		Line:    modbuswire.TCP(setup.Buses, host),
		Unit:    modbuswire.Unit(within(settings, settings.Int, "address", 1, 0, 255)),
		Timeout: tcpReplyTimeout,
	}
}

// withDefaultPort spells a host in one way, so that its sensors share a connection.
func withDefaultPort(text string) (string, bool) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.Trim(text, "[]"), "502"
	}
	number, err := strconv.ParseUint(port, 10, 16)
	ok := err == nil && number != 0 && host != "" && !strings.ContainsAny(host, "/@ ")
	return net.JoinHostPort(strings.ToLower(host), port), ok
}

// within reads a key with get, one of the settings' getters, and checks its range.
func within[N int | time.Duration](settings drivers.Settings, get func(string, N) N, key string, fallback, least, most N) N {
	value := get(key, fallback)
	if value < least || value > most {
		settings.Reject(key, "%v is out of range; use %v to %v", value, least, most)
		return fallback
	}
	return value
}
