package main

import (
	"errors"
	"flag"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"roomgate/gateway/analysis/replay"
	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/platform/cli"
)

func (g *globals) offline(cmd *cobra.Command) replay.Options {
	return replay.Options{Config: g.config, JSON: g.json, Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr()}
}

func replayCommand(g *globals) *cobra.Command {
	var o replay.ReplayOptions
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Run CSV files through the pipeline, and print a record a line",
		Long: "A file is long (time,room,quantity,value, and optionally unit and arrival) or wide\n" +
			"(time, then a column for each quantity). With --config, rooms take their settings\nfrom there. " +
			"A summary goes to standard error.",
		Example: "roomgate replay --interval 5m --volume 240m3 trends.csv",
		RunE: func(cmd *cobra.Command, files []string) error {
			o.Options, o.Files = g.offline(cmd), files
			return asUsage(replay.Replay(cmd.Context(), o))
		},
	}
	flags := cmd.Flags()
	addGoFlags(flags, o.Flags)
	flags.StringVar(&o.Model, "model", "", "estimate with this model `file`")
	wholeNumber(flags, &o.Buffer, "buffer", 1, "the `number` of readings held in memory (default 10000)")
	flags.BoolVar(&o.Publish, "publish", false, "also send the records to the configured uplinks, as gateway ID-replay")
	return g.withJSON(cmd)
}

const labelledDetails = "Head counts come from a people column, from --timetable, or from `roomgate label`.\n" +
	"With --room and no file, the readings are the gateway's own history."

func trainCommand(g *globals) *cobra.Command {
	var o replay.TrainOptions
	cmd := &cobra.Command{
		Use:     "train [FILE...]",
		Short:   "Train an occupancy model for one room",
		Long:    labelledDetails,
		Example: "roomgate train --volume 240m3 --out lab.model trends.csv\nsudo roomgate train --room lab",
		RunE: func(cmd *cobra.Command, files []string) error {
			o.Options, o.Files = g.offline(cmd), files
			return asUsage(replay.Train(cmd.Context(), o))
		},
	}
	flags := cmd.Flags()
	addGoFlags(flags, o.Flags)
	flags.StringVar(&o.Out, "out", "", "write the model to this `file` (default, from history: ROOM.model in the state folder's models/)")
	return g.withJSON(cmd)
}

func evaluateCommand(g *globals) *cobra.Command {
	var o replay.EvaluateOptions
	cmd := &cobra.Command{
		Use:     "evaluate [FILE...]",
		Short:   "Score occupancy estimates against head counts",
		Long:    "By default it trains on the first 70 % of the days and scores the rest.\n" + labelledDetails,
		Example: "roomgate evaluate --ablate trends.csv\nroomgate evaluate --model lab.model later.csv",
		RunE: func(cmd *cobra.Command, files []string) error {
			o.Options, o.Files = g.offline(cmd), files
			return asUsage(replay.Evaluate(cmd.Context(), o))
		},
	}
	flags := cmd.Flags()
	addGoFlags(flags, o.Flags)
	flags.StringVar(&o.Model, "model", "", "score this model `file` instead")
	flags.BoolVar(&o.Untrained, "untrained", false, "score the mass balance instead, which needs --volume and no labels")
	flags.StringVar(&o.From, "from", "", "with --model or --untrained, score from this `time` on; earlier readings are their past")
	wholeNumber(flags, &o.Folds, "folds", 2, "cross-validate over this `number` of shuffled folds, which is optimistic")
	flags.BoolVar(&o.Ablate, "ablate", false, "also score with fewer inputs, and print their correlations")
	return g.withJSON(cmd)
}

func labelCommand(g *globals) *cobra.Command {
	var o replay.LabelOptions
	cmd := &cobra.Command{
		Use:     "label ROOM PEOPLE",
		Short:   "Tell the gateway how many people are in a room, for training",
		Long:    "A later label replaces an earlier one where they overlap. Label empty times too.",
		Example: "sudo roomgate label lab 12 --for 50m\nsudo roomgate label lab 0 --from '2026-03-01 20:00' --for 10h",
		RunE: func(cmd *cobra.Command, operands []string) error {
			o.Options, o.Room, o.People = g.offline(cmd), operands[0], operands[1]
			return asUsage(replay.Label(cmd.Context(), o))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.For, "for", "", "the `duration` that the count holds (default one interval)")
	flags.StringVar(&o.From, "from", "", "the `time` that it begins (default now)")
	return cmd
}

func exportCommand(g *globals) *cobra.Command {
	var o replay.ExportOptions
	cmd := &cobra.Command{
		Use:     "export",
		Short:   "Write the gateway's history and labels as CSV",
		Long:    "A time is a date, a date and time, a time of today, or a duration ago.",
		Example: "sudo roomgate export --room lab --from 7d > lab.csv",
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.Options = g.offline(cmd)
			return asUsage(replay.Export(cmd.Context(), o))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Room, "room", "", "only the room with this `id`")
	flags.StringVar(&o.From, "from", "", "only from this `time` on")
	flags.StringVar(&o.To, "to", "", "only before this `time`")
	return cmd
}

// addGoFlags adds flags that are defined with the standard library.
func addGoFlags(flags *pflag.FlagSet, define func(*flag.FlagSet)) {
	standard := new(flag.FlagSet)
	define(standard)
	flags.AddGoFlagSet(standard)
}

// asUsage gives exit status 2 to an error in a file that a flag would fix.
func asUsage(err error) error {
	if errors.As(err, new(*trend.UsageError)) {
		return cli.Usagef("%w", err)
	}
	return err
}
