package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"roomgate/gateway/analysis/planning"
	"roomgate/gateway/analysis/planning/chart"
	"roomgate/gateway/platform/cli"
)

const maxServers = 100_000

// planningOptions are what tune and plan share.
type planningOptions struct {
	*source
	svg bool
	// svgPath is empty for standard output.
	svgPath string
}

func planningFlags(cmd *cobra.Command) *planningOptions {
	o := &planningOptions{source: sourceFlags(cmd)}
	cmd.Flags().StringVar(&o.fromFlag, "from", "7d", "without a file, take the gateway's delays from this `time` on")
	cmd.Flags().BoolVar(&o.svg, "svg", false, "draw the chart: into the .svg file among the arguments, or else to standard output")
	return o
}

// takeSVGPath returns the other operands.
func (o *planningOptions) takeSVGPath(operands []string) (files []string) {
	i := slices.IndexFunc(operands, func(name string) bool { return strings.HasSuffix(name, ".svg") })
	if !o.svg || i < 0 {
		return operands
	}
	o.svgPath = operands[i]
	return slices.Delete(operands, i, i+1)
}

// present writes a report as text or JSON, and its chart where --svg asks for it.
func present[Report any](w io.Writer, o *planningOptions, json bool, report Report, c chart.Chart, writeText func(io.Writer, Report)) error {
	switch {
	case o.svgPath != "":
		if err := os.WriteFile(o.svgPath, []byte(c.SVG()), 0o644); err != nil {
			return fmt.Errorf("write the chart: %w", err)
		}
	case o.svg && json:
		return cli.Usagef("--json and --svg both want standard output; name a file for the chart, as in --svg chart.svg")
	case o.svg:
		_, err := io.WriteString(w, c.SVG())
		return err
	}
	return cli.WriteReport(w, json, report, writeText)
}

func tuneCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "tune [FILE...]",
		Short:   "Show how long it pays to wait for late readings",
		Long:    "It replays a file with an arrival column, or else the delays that the gateway has\nseen, at many timeouts. It only advises.",
		Example: "sudo roomgate tune --target 99%\nroomgate tune --interval 500ms --svg curve.svg delays.csv",
	}
	var target float64
	o := planningFlags(cmd)
	cmd.Flags().StringVar(&o.modelFlag, "model", "", "also show how often the first estimate of this model `file` is revised")
	cmd.Flags().Func("target", "print the setting that makes this `share` whole, such as 99%", func(text string) (err error) {
		target, err = parseShare(text)
		return err
	})
	cmd.RunE = func(cmd *cobra.Command, operands []string) error {
		files := o.takeSVGPath(operands)
		if err := g.openSource(cmd, o.source, files, len(files) == 0); err != nil {
			return err
		}
		r, err := planning.ReadDelays(cmd.Context(), o.Source, o.from)
		if err != nil {
			return err
		}
		r.UseModel(o.model)
		t, err := planning.Tune(cmd.Context(), r, planning.TuneOptions{
			Target: target, Timeout: o.Timeout, Estimates: o.model != nil, Progress: cli.Progress(o.Notes, "Replaying"),
		})
		if err != nil {
			return err
		}
		for _, room := range o.Config.Rooms {
			if t.Target != nil && room.Timeout != o.Config.DefaultRoom.Timeout && room.Timeout != room.Interval {
				fmt.Fprintf(o.Notes, "note: room %s has a timeout of its own, which overrules that of [ordering]\n", room.ID)
			}
		}
		if err := present(cmd.OutOrStdout(), o, g.json, t, tuningChart(t), writeTuning); err != nil || target == 0 || t.Target != nil {
			return err
		}
		return fmt.Errorf("no timeout makes %s whole, as some readings never come; the most is %s", formatPercent(target), formatPercent(t.Curve[len(t.Curve)-1].Complete))
	}
	return g.withJSON(cmd)
}

// parseShare reads 99%, 99 or 0.99.
func parseShare(text string) (float64, error) {
	digits, percent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if percent || share > 1 {
		share /= 100
	}
	if err != nil || !(0 < share && share <= 1) {
		return 0, errors.New("it is no share of the transactions; write it as 99%")
	}
	return share, nil
}

func planCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [FILE...]",
		Short: "Predict whether the servers behind a gateway keep up",
		Long: "With --rate it models those servers; without, it compares the four topologies of\nthe configuration's rooms. " +
			"Delays, from a file or the gateway, add the wait for a\nroom's last reading.",
		Example: "roomgate plan --rate 259 --service 4.3ms --servers 2\nsudo roomgate plan --service 20ms",
	}
	var servers int
	o := planningFlags(cmd)
	rate := cmd.Flags().Float64("rate", 0, "the `number` of transactions a second")
	service := new(4 * time.Millisecond)
	cli.Duration(cmd.Flags(), service, "service", "the `duration` that a server takes for one message")
	wholeNumber(cmd.Flags(), &servers, "servers", 1, "the `number` of servers (default 1)")
	cmd.RunE = func(cmd *cobra.Command, operands []string) error {
		fromRooms := *rate == 0 || g.config != "" && servers == 0
		switch {
		case !(0 <= *rate && *rate <= 1e9) || *service <= 0:
			return cli.Usagef("--rate and --service must be more than 0, as in --rate 200 --service 4ms")
		case servers > maxServers || fromRooms && servers > 0:
			return cli.Usagef("--servers goes with --rate, and can be %d at most", maxServers)
		}
		if err := g.openSource(cmd, o.source, o.takeSVGPath(operands), fromRooms); err != nil {
			return err
		}
		var p *planning.Plan
		var err error
		if fromRooms {
			p, err = planning.ForRooms(o.Config, *rate, *service)
		} else {
			p = planning.ForServers(*rate, max(servers, 1), *service)
		}
		if err == nil && (fromRooms || len(o.Files) > 0) {
			err = o.addJoinWait(cmd.Context(), p)
		}
		if err != nil {
			return err
		}
		return present(cmd.OutOrStdout(), o, g.json, p, planChart(p), writePlan)
	}
	return g.withJSON(cmd)
}

// addJoinWait goes on without the delays of a gateway that has none to give.
func (o *planningOptions) addJoinWait(ctx context.Context, p *planning.Plan) error {
	r, err := planning.ReadDelays(ctx, o.Source, o.from)
	switch {
	case err == nil:
		return p.AddJoinWait(ctx, r)
	case len(o.Files) > 0 || cli.IsUsage(err) || ctx.Err() != nil:
		return err
	}
	fmt.Fprintf(o.Notes, "note: this leaves out the wait for a room's last reading, which takes delays from a file or the gateway: %v\n", err)
	return nil
}
