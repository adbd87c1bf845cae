package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"roomgate/drivers/all"
	"roomgate/gateway/analysis/replay"
	"roomgate/gateway/config"
	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/clock"
)

// sourceFlags gives a command the flags that say how to read and join files.
func sourceFlags(cmd *cobra.Command, s *replay.Source) {
	flags := cmd.Flags()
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
}

// openSource completes a source with its files, and with the configuration that
// was named or is needed, or else the defaults. --timezone overrules either's zone.
func (g *globals) openSource(cmd *cobra.Command, s *replay.Source, files []string, needsConfig bool) (err error) {
	s.Files, s.Notes = files, cmd.ErrOrStderr()
	configured := g.config != "" || needsConfig
	if configured {
		s.Config, err = config.Load(g.config, all.Drivers())
	} else {
		s.Config, err = config.Parse("defaults", []byte("gateway.timezone = 'UTC'"), nil)
	}
	switch {
	case err != nil:
	case s.Reader.Timezone != nil:
		s.Config.Gateway.Timezone = s.Reader.Timezone
	case configured:
		s.Reader.Timezone = s.Config.Gateway.Timezone
	}
	return err
}

// loadModel also has files joined at the model's interval, unless a flag has set one.
func loadModel(path string, s *replay.Source) (*occupancy.Model, error) {
	if path == "" {
		return nil, nil
	}
	model, err := occupancy.Load(path)
	if err == nil && len(s.Files) > 0 {
		s.Interval = cmp.Or(s.Interval, model.Info().Interval)
	}
	return model, err
}
