package main

import (
	"context"
	"flag"

	"roomgate/gateway/analysis/replay"
)

func (c *call) offline() replay.Options {
	return replay.Options{Config: c.config, JSON: c.json, Stdout: c.stdout, Stderr: c.stderr}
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
		var o replay.ReplayOptions
		o.Flags(flags)
		flags.StringVar(&o.Model, "model", "", "estimate with this model `file`")
		wholeNumber(flags, &o.Buffer, "buffer", 1, "the `number` of readings held in memory (default 10000)")
		flags.BoolVar(&o.Publish, "publish", false, "also send the records to the configured uplinks, as gateway ID-replay")
		return func(ctx context.Context, files []string) error {
			o.Options, o.Files = c.offline(), files
			return replay.Replay(ctx, o)
		}
	},
}

const labelledDetails = "Head counts come from a people column, from --timetable, or from `roomgate label`.\n" +
	"With --room and no file, the readings are the gateway's own history."

var trainCommand = command{
	name:     "train",
	operands: "[FILE...]",
	summary:  "Train an occupancy model for one room",
	details:  labelledDetails,
	examples: []string{"roomgate train --volume 240m3 --out lab.model trends.csv", "sudo roomgate train --room lab"},
	report:   true,
	flags: func(flags *flag.FlagSet, c *call) action {
		var o replay.TrainOptions
		o.Flags(flags)
		flags.StringVar(&o.Out, "out", "", "write the model to this `file` (default, from history: ROOM.model in the state folder's models/)")
		return func(ctx context.Context, files []string) error {
			o.Options, o.Files = c.offline(), files
			return replay.Train(ctx, o)
		}
	},
}

var evaluateCommand = command{
	name:     "evaluate",
	operands: "[FILE...]",
	summary:  "Score occupancy estimates against head counts",
	details:  "By default it trains on the first 70 % of the days and scores the rest.\n" + labelledDetails,
	examples: []string{"roomgate evaluate --ablate trends.csv", "roomgate evaluate --model lab.model later.csv"},
	report:   true,
	flags: func(flags *flag.FlagSet, c *call) action {
		var o replay.EvaluateOptions
		o.Flags(flags)
		flags.StringVar(&o.Model, "model", "", "score this model `file` instead")
		flags.BoolVar(&o.Untrained, "untrained", false, "score the mass balance instead, which needs --volume and no labels")
		flags.StringVar(&o.From, "from", "", "with --model or --untrained, score from this `time` on; earlier readings are their past")
		wholeNumber(flags, &o.Folds, "folds", 2, "cross-validate over this `number` of shuffled folds, which is optimistic")
		flags.BoolVar(&o.Ablate, "ablate", false, "also score with fewer inputs, and print their correlations")
		return func(ctx context.Context, files []string) error {
			o.Options, o.Files = c.offline(), files
			return replay.Evaluate(ctx, o)
		}
	},
}

var labelCommand = command{
	name:     "label",
	operands: "ROOM PEOPLE",
	summary:  "Tell the gateway how many people are in a room, for training",
	details:  "A later label replaces an earlier one where they overlap. Label empty times too.",
	examples: []string{"sudo roomgate label lab 12 --for 50m", "sudo roomgate label lab 0 --from '2026-03-01 20:00' --for 10h"},
	flags: func(flags *flag.FlagSet, c *call) action {
		var o replay.LabelOptions
		flags.StringVar(&o.For, "for", "", "the `duration` that the count holds (default one interval)")
		flags.StringVar(&o.From, "from", "", "the `time` that it begins (default now)")
		return func(ctx context.Context, operands []string) error {
			o.Options, o.Room, o.People = c.offline(), operands[0], operands[1]
			return replay.Label(ctx, o)
		}
	},
}

var exportCommand = command{
	name:     "export",
	summary:  "Write the gateway's history and labels as CSV",
	details:  "A time is a date, a date and time, a time of today, or a duration ago.",
	examples: []string{"sudo roomgate export --room lab --from 7d > lab.csv"},
	flags: func(flags *flag.FlagSet, c *call) action {
		var o replay.ExportOptions
		flags.StringVar(&o.Room, "room", "", "only the room with this `id`")
		flags.StringVar(&o.From, "from", "", "only from this `time` on")
		flags.StringVar(&o.To, "to", "", "only before this `time`")
		return func(ctx context.Context, _ []string) error {
			o.Options = c.offline()
			return replay.Export(ctx, o)
		}
	},
}
