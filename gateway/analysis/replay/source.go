// Package replay holds the commands that work on recorded readings, from
// files or from a gateway's history. Files go through the daemon's own
// pipeline, in virtual time.
package replay

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"strings"
	"time"

	"roomgate/drivers/all"
	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/config"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/clock"
)

// Options are what every command of this package takes.
type Options struct {
	// Config is the configuration's path. Where a command needs one, empty is
	// the default; files are read without.
	Config string
	// JSON asks for a report for programs.
	JSON bool
	// Results go to Stdout, and notes and progress to Stderr.
	Stdout, Stderr io.Writer
}

// sourceOptions is files, and how to read and join them.
type sourceOptions struct {
	Files []string

	reader   trend.Options
	interval time.Duration
	timeout  *time.Duration
	volume   record.Volume
}

// Flags registers the flags that say how to read and join.
func (s *sourceOptions) Flags(flags *flag.FlagSet) {
	s.reader.Flags(flags)
	flags.Func("interval", "the `duration` of a slot (default 5m)", func(text string) (err error) {
		s.interval, err = clock.ParseDuration(text)
		return cmp.Or(err, config.CheckInterval(s.interval))
	})
	flags.Func("timeout", "the longest `duration` that a reading waits (default one interval)", func(text string) error {
		timeout, err := clock.ParseDuration(text)
		s.timeout = &timeout
		return err
	})
	flags.Func("volume", fmt.Sprintf("each room's `volume`, such as 240m3 or 8500ft3 (default %gm3)", record.DefaultVolume), func(text string) (err error) {
		s.volume, err = quantity.ParseVolume(text)
		return err
	})
}

// settings returns the configuration that was named or is needed, or else the
// defaults, in the zone that the flags give.
func (s *sourceOptions) settings(o Options, needed bool) (cfg *config.Config, err error) {
	if o.Config != "" || needed {
		cfg, err = config.Load(o.Config, all.Drivers())
	} else {
		cfg, err = config.Parse("defaults", []byte("gateway.timezone = 'UTC'"), nil)
	}
	if err != nil {
		return nil, err
	}
	if s.reader.Timezone != nil {
		cfg.Gateway.Timezone = s.reader.Timezone
	} else if o.Config != "" || needed {
		s.reader.Timezone = cfg.Gateway.Timezone
	}
	return cfg, nil
}

// room returns the configuration's room or a default one, as the flags change it.
func (s *sourceOptions) room(cfg *config.Config, id record.ID) record.Room {
	room, ok := cfg.Room(id)
	if !ok {
		room = cfg.DefaultRoom
	}
	room.ID, room.Timezone = id, cfg.Gateway.Timezone
	if s.interval != 0 && room.Timeout == room.Interval {
		room.Timeout = s.interval
	}
	if s.timeout != nil {
		room.Timeout = *s.timeout
	}
	room.Interval, room.Volume = cmp.Or(s.interval, room.Interval), cmp.Or(s.volume, room.Volume)
	return room
}

func findRoom(cfg *config.Config, id record.ID) (record.Room, error) {
	var known []string
	for _, room := range cfg.Rooms {
		if room.ID == id {
			return room, nil
		}
		known = append(known, string(room.ID))
	}
	return record.Room{}, cli.Usagef("the configuration has no room %q; it has: %.500s", id, cmp.Or(strings.Join(known, ", "), "none"))
}

// parseTime reads a flag's date, time, both, or a duration ago. Empty is zero.
func parseTime(flag, text string, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := clock.ParseTime(text, time.Now().In(zone))
	if err != nil {
		return t, cli.Usagef("%s %v", flag, err)
	}
	return t, nil
}
