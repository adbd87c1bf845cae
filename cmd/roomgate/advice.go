package main

import (
	"context"
	"flag"
	"slices"
	"strings"
	"time"

	"roomgate/gateway/analysis/replay"
)

// svgFlag defines --svg, and returns what takes the chart's file from among
// the operands. Without one, the chart goes to standard output.
func svgFlag(flags *flag.FlagSet) func(operands []string) (svg string, files []string) {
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

var tuneCommand = command{
	name:     "tune",
	operands: "[FILE...]",
	summary:  "Show how long it pays to wait for late readings",
	details:  "It replays a file with an arrival column, or else the delays that the gateway has\nseen, at many timeouts. It only advises.",
	examples: []string{"sudo roomgate tune --target 99%", "roomgate tune --interval 500ms --svg curve.svg delays.csv"},
	report:   true,
	flags: func(flags *flag.FlagSet, c *call) action {
		var o replay.TuneOptions
		o.Flags(flags)
		flags.StringVar(&o.Model, "model", "", "also show how often the first estimate of this model `file` is revised")
		flags.StringVar(&o.Target, "target", "", "print the setting that makes this `share` whole, such as 99%")
		svg := svgFlag(flags)
		return func(ctx context.Context, operands []string) error {
			o.Options = c.offline()
			o.SVG, o.Files = svg(operands)
			return replay.Tune(ctx, o)
		}
	},
}

var planCommand = command{
	name:     "plan",
	operands: "[FILE...]",
	summary:  "Predict whether the servers behind a gateway keep up",
	details: "With --rate it models those servers; without, it compares the four topologies of\nthe configuration's rooms. " +
		"Delays, from a file or the gateway, add the wait for a\nroom's last reading.",
	examples: []string{"roomgate plan --rate 259 --service 4.3ms --servers 2", "sudo roomgate plan --service 20ms"},
	report:   true,
	flags: func(flags *flag.FlagSet, c *call) action {
		var o replay.PlanOptions
		o.Flags(flags)
		flags.Float64Var(&o.Rate, "rate", 0, "the `number` of transactions a second")
		flags.DurationVar(&o.Service, "service", 4*time.Millisecond, "the `duration` that a server takes for one message")
		wholeNumber(flags, &o.Servers, "servers", 1, "the `number` of servers (default 1)")
		svg := svgFlag(flags)
		return func(ctx context.Context, operands []string) error {
			o.Options = c.offline()
			o.SVG, o.Files = svg(operands)
			return replay.Plan(ctx, o)
		}
	},
}
