package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"roomgate/gateway/input/commission"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/text"
)

func readCommand(g *globals) *cobra.Command {
	o := commission.ReadOptions{Wait: 10 * time.Second}
	cmd := &cobra.Command{
		Use:     "read [SENSOR]",
		Short:   "Show the live values of one sensor, or of all",
		Long:    besideDaemon,
		Example: "sudo roomgate read --trace lab-co2",
		RunE: func(cmd *cobra.Command, operands []string) error {
			o.Sensor = record.ID(strings.Join(operands, ""))
			return runRead(cmd, g, o)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.Trace, "trace", false, "also show the raw bytes")
	flags.BoolVar(&o.Watch, "watch", false, "go on until Ctrl-C")
	cli.Duration(flags, &o.Wait, "wait", "the `duration` to wait for a sensor that is not ready or has not spoken")
	return g.withJSON(cmd)
}

// runRead fails if a sensor does.
func runRead(cmd *cobra.Command, g *globals, o commission.ReadOptions) error {
	if o.Wait <= 0 {
		return cli.Usagef("--wait must be more than 0, such as --wait 1m")
	}
	failures := 0
	err := g.commission().Read(cmd.Context(), o, func(r commission.Readout) error {
		if len(r.Errors) > 0 {
			failures++
		}
		if g.json {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(r)
		}
		return writeReadout(cmd.OutOrStdout(), r)
	})
	switch {
	case o.Watch && errors.Is(err, context.Canceled): // That is how a watch ends.
		return nil
	case err == nil && failures > 0:
		return fmt.Errorf("%s failed", text.Count(failures, "sensor"))
	}
	return err
}

func writeReadout(w io.Writer, r commission.Readout) error {
	var parts []string
	if len(r.Values) > 0 {
		parts = append(parts, quantity.Format(r.Values))
	}
	for _, problem := range r.Errors {
		parts = append(parts, "FAILED: "+problem)
	}
	line := fmt.Sprintf("%s %s (%s): %s", r.Time.Local().Format(time.TimeOnly), r.Sensor, r.Driver, strings.Join(parts, "; "))
	if r.Note != "" {
		line += " (" + r.Note + ")"
	}
	_, err := fmt.Fprintln(w, text.Printable(line))
	for _, transfer := range r.Trace {
		fmt.Fprintf(w, "  %-8s %s\n", transfer.Direction, transfer.Hex)
		if transfer.Text != "" {
			fmt.Fprintf(w, "  %-8s %q\n", "", transfer.Text)
		}
	}
	return err
}
