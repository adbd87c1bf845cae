package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"roomgate/drivers/all"
	"roomgate/gateway/analysis/replay"
	"roomgate/gateway/config"
	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/clock"
)

// source is the readings that a command works on, and the flags that go with them.
type source struct {
	replay.Source
	// Of --model and --from, where the command has them, openSource makes model and from.
	modelFlag, fromFlag string
	model               *occupancy.Model
	from                time.Time
}

// sourceFlags gives a command the flags that say how to read and join files.
func sourceFlags(cmd *cobra.Command) *source {
	s, flags := new(source), cmd.Flags()
	fileFlags(flags, &s.Reader)
	flags.Func("interval", "the `duration` of a slot (default 5m)", func(text string) (err error) {
		s.Interval, err = clock.ParseDuration(text)
		return cmp.Or(err, config.CheckInterval(s.Interval))
	})
	optionalDuration(flags, &s.Timeout, "timeout", "the longest `duration` that a reading waits (default one interval)")
	flags.Func("volume", fmt.Sprintf("each room's `volume`, such as 240m3 or 8500ft3 (default %gm3)", record.DefaultVolume), func(text string) (err error) {
		s.Volume, err = quantity.ParseVolume(text)
		return err
	})
	return s
}

// openSource completes a source with its files, and with the configuration that
// was named or is needed, or else the defaults. --timezone overrules either's zone.
func (g *globals) openSource(cmd *cobra.Command, s *source, files []string, needsConfig bool) (err error) {
	s.Files, s.Notes = files, cmd.ErrOrStderr()
	configured := g.config != "" || needsConfig
	if configured {
		s.Config, err = config.Load(g.config, all.Drivers())
	} else {
		s.Config, err = config.Parse("defaults", []byte("gateway.timezone = 'UTC'"), nil)
	}
	switch {
	case err != nil:
		return err
	case s.Reader.Timezone != nil:
		s.Config.Gateway.Timezone = s.Reader.Timezone
	case configured:
		s.Reader.Timezone = s.Config.Gateway.Timezone
	}
	s.from, err = parseTime("--from", s.fromFlag, s.Config)
	if err != nil || s.modelFlag == "" {
		return err
	}
	s.model, err = occupancy.Load(s.modelFlag)
	if err == nil && len(files) > 0 {
		s.Interval = cmp.Or(s.Interval, s.model.Info().Interval) // Files are joined as the model's were.
	}
	return err
}
