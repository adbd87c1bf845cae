package fog

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roomgate/gateway/fog/internal/broker"
	"roomgate/gateway/internal/config"
	"roomgate/gateway/record"
)

// Options are the flags of roomgate-fog.
type Options struct {
	// StateDir holds the embedded broker's queues. With Broker it is optional,
	// and only tells two sessions on one machine apart.
	StateDir string
	// Listen is the embedded broker's address; empty is 127.0.0.1:1883.
	Listen string
	// Broker is the URL of a broker to join in place of the embedded one.
	Broker string
	// Prefix is the part of the topics before the gateway's id.
	Prefix string
	Format Format
}

// Format is how records are printed.
type Format string

// The formats.
const (
	JSON Format = "json"
	Text Format = "text"
)

// Validate returns an error if the options are wrong in themselves.
func (o Options) Validate() error {
	_, err := o.parse()
	return err
}

// addresses holds one of the two.
type addresses struct {
	listen netip.AddrPort
	join   config.Broker
}

func (o Options) parse() (a addresses, err error) {
	invalid := func(level string) bool { return !record.ID(level).Valid() }
	switch {
	case o.Format != JSON && o.Format != Text:
		err = fmt.Errorf("--format %q is unknown; use json or text", o.Format)
	case slices.ContainsFunc(strings.Split(o.Prefix, "/"), invalid):
		err = fmt.Errorf(`--prefix %q must be letters, digits, "-" and "_", with "/" between levels`, o.Prefix)
	case o.Broker != "" && o.Listen != "":
		err = errors.New("--listen runs a broker and --broker joins one; give only one of them")
	case strings.Contains(o.Broker, "@"):
		err = errors.New("--broker cannot take a user or password; let this machine read the topics without a login")
	case o.Broker != "":
		if a.join, err = config.ParseBroker(o.Broker); err != nil {
			err = fmt.Errorf("--broker %w", err)
		}
	case o.StateDir == "":
		err = errors.New("--state-dir is missing; name a folder for the broker's queues, or join a broker with --broker")
	default:
		if a.listen, err = broker.ParseListen(cmp.Or(o.Listen, "127.0.0.1:1883")); err != nil {
			err = fmt.Errorf("--listen %w", err)
		}
	}
	return a, err
}

// clientID names the session on a joined broker. It is the same at each start,
// so that what was queued meanwhile is found again.
func (o Options) clientID() string {
	host, _ := os.Hostname() // An empty name is as stable as any.
	dir := o.StateDir
	if absolute, err := filepath.Abs(dir); dir != "" && err == nil {
		dir = absolute
	}
	sum := sha256.Sum256([]byte(host + "\x00" + dir + "\x00" + o.Prefix))
	return fmt.Sprintf("roomgate-fog-%x", sum[:4])
}
