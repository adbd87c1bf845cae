package main

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"roomgate/gateway/analysis/replay"
)

// svgFlag defines --svg, and returns what takes the chart's file from among
// the operands. Without one, the chart goes to standard output.
func svgFlag(flags *pflag.FlagSet) func(operands []string) (svg string, files []string) {
	wanted := flags.Bool("svg", false, "draw the chart: into the .svg file among the arguments, or else to standard output")
	return func(operands []string) (string, []string) {
		switch i := slices.IndexFunc(operands, func(name string) bool { return strings.HasSuffix(name, ".svg") }); {
		case !*wanted:
			return "", operands
		case i < 0:
			return "-", operands
		default:
			return operands[i], slices.Concat(operands[:i], operands[i+1:])
		}
	}
}

func tuneCommand(g *globals) *cobra.Command {
	var o replay.TuneOptions
	var svg func([]string) (string, []string)
	cmd := &cobra.Command{
		Use:     "tune [FILE...]",
		Short:   "Show how long it pays to wait for late readings",
		Long:    "It replays a file with an arrival column, or else the delays that the gateway has\nseen, at many timeouts. It only advises.",
		Example: "sudo roomgate tune --target 99%\nroomgate tune --interval 500ms --svg curve.svg delays.csv",
		RunE: func(cmd *cobra.Command, operands []string) error {
			o.Options = g.offline(cmd)
			o.SVG, o.Files = svg(operands)
			return asUsage(replay.Tune(cmd.Context(), o))
		},
	}
	flags := cmd.Flags()
	addGoFlags(flags, o.Flags)
	flags.StringVar(&o.Model, "model", "", "also show how often the first estimate of this model `file` is revised")
	flags.StringVar(&o.Target, "target", "", "print the setting that makes this `share` whole, such as 99%")
	svg = svgFlag(flags)
	return g.withJSON(cmd)
}

func planCommand(g *globals) *cobra.Command {
	var o replay.PlanOptions
	var svg func([]string) (string, []string)
	cmd := &cobra.Command{
		Use:   "plan [FILE...]",
		Short: "Predict whether the servers behind a gateway keep up",
		Long: "With --rate it models those servers; without, it compares the four topologies of\nthe configuration's rooms. " +
			"Delays, from a file or the gateway, add the wait for a\nroom's last reading.",
		Example: "roomgate plan --rate 259 --service 4.3ms --servers 2\nsudo roomgate plan --service 20ms",
		RunE: func(cmd *cobra.Command, operands []string) error {
			o.Options = g.offline(cmd)
			o.SVG, o.Files = svg(operands)
			return asUsage(replay.Plan(cmd.Context(), o))
		},
	}
	flags := cmd.Flags()
	addGoFlags(flags, o.Flags)
	flags.Float64Var(&o.Rate, "rate", 0, "the `number` of transactions a second")
	flags.DurationVar(&o.Service, "service", 4*time.Millisecond, "the `duration` that a server takes for one message")
	wholeNumber(flags, &o.Servers, "servers", 1, "the `number` of servers (default 1)")
	svg = svgFlag(flags)
	return g.withJSON(cmd)
}
