package server

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/journal"

	"roomgate/cmd/roomgate-fog/internal/broker"
	"roomgate/cmd/roomgate-fog/internal/collector/feed"
	"roomgate/cmd/roomgate-fog/internal/sink/kafka"
	"roomgate/cmd/roomgate-fog/internal/sink/lines"
	"roomgate/cmd/roomgate-fog/internal/sink/postgres"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/tomlfile"
)

// DefaultPath is where the package installs the configuration.
const DefaultPath = "/etc/roomgate-fog/roomgate-fog.toml"

// Flags override the file. An empty one is not given.
type Flags struct {
	Config, StateDir, Listen, Broker, Prefix, Shard string
	Format                                          Format
}

// Format is how records are printed.
type Format string

const (
	formatJSON Format = "json"
	formatText Format = "text"
)

// Settings is a checked configuration, with every default filled in.
type Settings struct {
	// File is empty if only flags were given.
	File string
	// StateDir is empty only when joining a broker without a file.
	StateDir string
	Prefix   string
	Shard    feed.Shard
	// StaleAfter is zero to go by each room's interval.
	StaleAfter, GapAfter time.Duration
	// Gateways are expected, whether or not they have been heard.
	Gateways []record.ID

	// Brokers are joined with Login. Without any, the Embedded one runs.
	Brokers  []mqtt.Broker
	Login    mqtt.Login
	Embedded broker.Options

	// At least one sink is set.
	Lines    *lines.LinesOptions
	Postgres *postgres.PostgresOptions
	Kafka    *kafka.KafkaOptions

	HTTP     tomlfile.Listener
	Warnings []tomlfile.Problem
}

// Load returns the settings. With mistakes in the file it still returns what it
// could read, so that a command finds the state folder of a running collector.
func Load(flags Flags) (*Settings, error) {
	s := &Settings{File: flags.Config, Prefix: protocol.DefaultPrefix, GapAfter: 5 * time.Minute}
	s.Embedded.Address, _ = broker.ParseListen(defaultListen)
	if flags.Config == "" && flags.StateDir == "" && flags.Broker == "" {
		if _, err := os.Stat(DefaultPath); !errors.Is(err, os.ErrNotExist) {
			s.File = DefaultPath
		}
	}
	var fileErr error
	if s.File != "" {
		sources, err := tomlfile.Read(s.File)
		if err != nil {
			return s, err
		}
		file, err := tomlfile.Parse(schema, sources...)
		if err != nil {
			return s, err
		}
		s.read(file, flags)
		fileErr = file.Finish()
		s.Warnings = file.Warnings()
	}
	s.StateDir = cmp.Or(flags.StateDir, s.StateDir)
	if err := errors.Join(fileErr, s.override(flags)); err != nil {
		return s, err
	}
	s.Embedded.Prefix, s.Embedded.StateDir = s.Prefix, s.StateDir
	s.Login.ClientID = cmp.Or(s.Login.ClientID, s.clientID())
	return s, nil
}

func (s *Settings) override(flags Flags) error {
	problems := []error{s.overrideBroker(flags), s.overrideFormat(flags.Format)}
	if flags.Prefix != "" {
		s.Prefix = flags.Prefix
		if slices.ContainsFunc(strings.Split(s.Prefix, "/"), func(level string) bool { return !record.ID(level).Valid() }) {
			problems = append(problems, fmt.Errorf(`--prefix %q must be letters, digits, "-" and "_", with "/" between levels`, s.Prefix))
		}
	}
	if flags.Shard != "" {
		var err error
		if s.Shard, err = feed.ParseShard(flags.Shard); err != nil {
			problems = append(problems, fmt.Errorf("--shard %w", err))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	switch {
	case s.Shard.Divided() && s.Brokers == nil && (flags.Shard != "" || flags.Listen != ""):
		return errors.New("--shard " + shardNeedsBroker)
	case s.StateDir == "" && s.Shard.Divided():
		return errors.New("--state-dir is missing; a shard keeps the list of its gateways there")
	case s.StateDir == "" && flags.Broker == "":
		return errors.New("--state-dir is missing; name a folder for the collector's state, or a file with --config, or join a broker with --broker")
	}
	return nil
}

const shardNeedsBroker = "divides the gateways of a broker that the collectors share; join one with [join] or --broker"

func (s *Settings) overrideBroker(flags Flags) (err error) {
	switch {
	case flags.Broker != "" && flags.Listen != "":
		return errors.New("--listen runs a broker and --broker joins one; give only one of them")
	case strings.Contains(flags.Broker, "@"):
		return errors.New("--broker cannot take a user or password; set username and password_file under [join] in a file, and name that with --config")
	case flags.Broker != "":
		s.Brokers = make([]mqtt.Broker, 1)
		if s.Brokers[0], err = mqtt.ParseBroker(flags.Broker); err != nil {
			return fmt.Errorf("--broker %w", err)
		}
		if s.Login.TLS != nil && !s.Brokers[0].TLS {
			return errors.New("--broker is not encrypted, but [join] has certificates; write it as tls://")
		}
	case flags.Listen != "":
		s.Brokers = nil
		if s.Embedded.Address, err = broker.ParseListen(flags.Listen); err == nil {
			err = s.Embedded.Check()
		}
		if err != nil {
			return fmt.Errorf("--listen %w", err)
		}
	}
	return nil
}

// overrideFormat also makes stdout the sink where there is no other, or a file
// if stdout is the journal, which drops lines under load.
func (s *Settings) overrideFormat(format Format) error {
	if s.Lines == nil && (format != "" || s.Postgres == nil && s.Kafka == nil) {
		s.Lines = &lines.LinesOptions{}
		if toJournal, _ := journal.StdoutIsJournalStream(); toJournal && format == "" && s.StateDir != "" {
			s.Lines.File = filepath.Join(s.StateDir, "records.jsonl")
		}
	}
	if format == "" {
		return nil
	}
	if s.Lines.Text = format == formatText; !s.Lines.Text && format != formatJSON {
		return fmt.Errorf("--format %q is unknown; use json or text", format)
	}
	return nil
}

// clientID names the session on a joined broker. It is the same at each start,
// so that what was queued meanwhile is found again.
func (s *Settings) clientID() string {
	host, _ := os.Hostname() // An empty name is as stable as any.
	dir := s.StateDir
	if absolute, err := filepath.Abs(dir); dir != "" && err == nil {
		dir = absolute
	}
	sum := sha256.Sum256([]byte(host + "\x00" + dir + "\x00" + s.Prefix))
	return fmt.Sprintf("roomgate-fog-%x", sum[:4])
}
