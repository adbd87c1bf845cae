// Package config reads and checks the gateway's TOML files.
//
// Loading touches no bus and no network. It reports every problem at once,
// each with its file, line, key and fix.
package config

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"path/filepath"
	"slices"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
)

// Config is a checked configuration, with every default filled in.
type Config struct {
	// File is the main file, as it was named.
	File     string
	Gateway  Gateway
	Ordering Ordering
	Ingests  []Ingest
	Uplinks  []Uplink
	Rooms    []Room
	Sensors  []Sensor
	Outputs  []Output
	// Changes have been applied to the sensors and rooms.
	Changes Changes
	Queries []Query
	HTTP    HTTP
	// DefaultRoom is a room that sets nothing itself, not even its id.
	DefaultRoom Room
	// Buses are borrowed by the sensors' devices; none is open yet.
	Buses *drivers.Buses
	// HistoryAt is where history is set, or would be.
	HistoryAt Place
	// Warnings do not stop the gateway.
	Warnings []Problem

	// These let With do without reading the files again.
	sources   []source
	available []drivers.Driver
	// changesErr is why the saved changes are unknown, if they are.
	changesErr error
	// leftOut holds what is wrong with the deployed sensors that do not run.
	leftOut map[record.ID]Problems
}

// Gateway is the [gateway] table.
type Gateway struct {
	ID         record.ID
	StateDir   string
	Timezone   *time.Location
	TrustClock bool
	// History is how long transactions are kept for training and export.
	History time.Duration
	// Quota is the most bytes in the store's file.
	Quota int64
	// AllowCommands are the kinds of command that may change something.
	AllowCommands []protocol.Verb
}

// ModelDir returns the folder that the names of model files are relative to.
func (g Gateway) ModelDir() string { return filepath.Join(g.StateDir, "models") }

// Ordering is the [ordering] table, less what each room holds for itself.
type Ordering struct {
	// Buffer is the number of readings held in memory.
	Buffer      int
	ReviseFor   time.Duration
	SilentAfter int
	MaxAhead    time.Duration
	MaxAge      time.Duration
}

// Login is how the gateway identifies itself to a broker.
type Login struct {
	ClientID string
	Username string
	Password Secret
	// TLS holds ca_file, cert_file and key_file. It is nil without them.
	TLS *tls.Config
}

// Equal reports whether a broker would see no difference.
func (l Login) Equal(other Login) bool {
	a, b := cmp.Or(l.TLS, &tls.Config{}), cmp.Or(other.TLS, &tls.Config{})
	sameChain := func(a, b tls.Certificate) bool { return slices.EqualFunc(a.Certificate, b.Certificate, bytes.Equal) }
	l.TLS, other.TLS = nil, nil
	return l == other && a.RootCAs.Equal(b.RootCAs) && slices.EqualFunc(a.Certificates, b.Certificates, sameChain)
}

// Secret is text that never shows in a log or an error.
type Secret string

// String hides the secret.
func (Secret) String() string { return "(hidden)" }

// GoString hides the secret.
func (s Secret) GoString() string { return s.String() }

// MarshalText hides the secret from JSON and from structured logs.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Broker is where an MQTT broker listens.
type Broker struct {
	TLS bool
	// Address is host:port.
	Address string
}

// String returns the broker's URL.
func (b Broker) String() string {
	if b.TLS {
		return "tls://" + b.Address
	}
	return "tcp://" + b.Address
}

// Ingest is a broker that wireless sensors publish to.
type Ingest struct {
	Name   record.ID
	Broker Broker
	Login  Login
}

// Uplink is a destination for transactions.
type Uplink struct {
	Name record.ID
	// Brokers are tried in this order.
	Brokers []Broker
	Login   Login
	// Prefix comes before every topic, without its final slash:
	// "roomgate/<gateway>" by default.
	Prefix   string
	Topology protocol.Topology
	Encoding protocol.Encoding
	Confirm  protocol.Confirm
	// HomeAssistant is the prefix of its discovery topics, or empty.
	HomeAssistant string
}

// Room is a [[room]] table.
type Room struct {
	ID, Building, Floor record.ID
	Volume              quantity.Volume
	Interval, Timeout   time.Duration
	// Model is the path of the room's model file, or empty.
	Model string
	// ModelAt is where the file was named, for reporting one that does not fit.
	ModelAt Place
	// modelKey is the model key as written, whatever has been installed since.
	modelKey string
}

// Sensor is a [[sensor]] table.
type Sensor struct {
	ID     record.ID
	Rooms  []record.ID
	Driver string
	Device drivers.Device
	// Ingest is set for a device that is drivers.Subscribed.
	Ingest record.ID
	// Warmup is how long a polled or streamed device's values are ignored
	// after it has started.
	Warmup time.Duration
	// FlatAfter is how long a value may stay the same before it counts as
	// stuck; zero is for ever.
	FlatAfter  time.Duration
	Definition Definition
	// Wired is set if the device has borrowed from Config.Buses.
	Wired bool
	// Paused is set by a command.
	Paused bool
	// Reads is never empty.
	Reads []Read
}

// Read turns one channel of a device into one quantity.
type Read struct {
	Quantity record.Quantity
	Channel  drivers.ChannelName
	// The number is multiplied by Scale, then Offset is added, then it is
	// converted from Unit.
	Scale, Offset float64
	// Unit is the configured one, or else the channel's; it may be empty.
	Unit drivers.Unit
	// UnitGiven is set when Unit overrules what the device says.
	UnitGiven bool
	Plausible quantity.Range
	// Hold is how long a value stands; zero for a sensor that is awaited.
	Hold time.Duration
}
