package main

import (
	"context"
	"flag"

	"roomgate/gateway/offline"
)

func (c *call) offline() offline.Options {
	return offline.Options{Config: c.config, JSON: c.json, Stdout: c.stdout, Stderr: c.stderr}
}

var replayCommand = command{
	name:     "replay",
	operands: "FILE...",
	summary:  "Run CSV files through the pipeline, and print a record a line",
	details: "A file is long (time,room,quantity,value, and optionally unit and arrival) or wide\n" +
		"(time, then a column for each quantity). With --config, rooms take their settings\nfrom there. " +
		"A summary goes to standard error.",
	examples: []string{"roomgate replay --interval 5m --volume 240m3 trends.csv"},
	report:   true,
	flags: func(flags *flag.FlagSet, c *call) action {
		var o offline.ReplayOptions
		o.Flags(flags)
		flags.StringVar(&o.Model, "model", "", "estimate with this model `file`")
		wholeNumber(flags, &o.Buffer, "buffer", 1, "the `number` of readings held in memory (default 10000)")
		flags.BoolVar(&o.Publish, "publish", false, "also send the records to the configured uplinks, as gateway ID-replay")
		return func(ctx context.Context, files []string) error {
			o.Options, o.Files = c.offline(), files
			return offline.Replay(ctx, o)
		}
	},
}
