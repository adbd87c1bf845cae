package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Options are the flags. One that is not empty overrides the configuration.
type Options struct {
	// Config is the TOML file. If neither it nor StateDir nor Broker is given,
	// the packaged one is read.
	Config   string
	StateDir string
	// Listen is the embedded broker's address, and Broker the URL of one to join.
	Listen, Broker string
	// Prefix comes before the gateway's id.
	Prefix string
	// Shard is this collector's share of the gateways, such as "2/4".
	Shard string
	// Format is how records are printed: "json" or "text".
	Format string
	// Version is that of the program.
	Version string
}

type usageError struct{ error }

// IsUsage reports whether the fault is in the command line or the configuration.
func IsUsage(err error) bool { return errors.As(err, new(usageError)) }

// load returns what it could read even with an error.
func (o Options) load() (*Config, error) {
	s, err := Load(Flags{
		Config: o.Config, StateDir: o.StateDir, Listen: o.Listen, Broker: o.Broker, Prefix: o.Prefix, Shard: o.Shard, Format: o.Format,
	})
	if err != nil {
		return s, usageError{err}
	}
	return s, nil
}

// Check reports on the configuration, and touches no network.
func Check(options Options, out io.Writer) error {
	s, err := options.load()
	if err != nil {
		return err
	}
	var report strings.Builder
	for _, warning := range s.Warnings {
		fmt.Fprintln(&report, "warning:", warning)
	}
	source := fmt.Sprintf("it runs a broker on %s (logins: %d)", s.Embedded.Address, len(s.Embedded.Accounts))
	if s.Brokers != nil {
		source = fmt.Sprintf("it joins %s as shard %s", s.Brokers[0], s.Shard)
	}
	var names []string
	for _, sink := range s.Sinks {
		names = append(names, sink.Name())
	}
	fmt.Fprintf(&report, "%s is sound: %s, and writes to %s.\n", cmp.Or(s.File, "The command line"), source, strings.Join(names, " and "))
	_, err = io.WriteString(out, report.String())
	return err
}
