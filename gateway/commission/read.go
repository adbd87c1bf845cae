package commission

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"roomgate/gateway/config"
	probe "roomgate/gateway/input/commission"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/text"
)

// ReadOptions are what Read takes.
type ReadOptions struct {
	Options
	// Sensor is an id; empty is every sensor.
	Sensor string
	// Trace shows the bytes on the bus.
	Trace bool
	// Watch goes on until the context ends.
	Watch bool
	// Wait is how long to wait for a sensor that is not ready or has not spoken.
	Wait time.Duration
}

// Read shows live values. It fails if a sensor does.
func Read(ctx context.Context, o ReadOptions) error {
	if o.Wait <= 0 {
		return cli.Usagef("--wait must be more than 0, such as --wait 1m")
	}
	stateDir, err := config.StateDir(o.Config)
	if err != nil {
		return err
	}
	failures := 0
	request := probe.ReadRequest{Sensor: record.ID(o.Sensor), Trace: o.Trace, Watch: o.Watch, Wait: o.Wait}
	err = probe.Read.Do(ctx, stateDir, o.load, request, func(r probe.Readout) error {
		if len(r.Errors) > 0 {
			failures++
		}
		// The daemon's JSON sorts them, and the output must not depend on whether it runs.
		slices.SortFunc(r.Values, func(a, b record.Value) int { return cmp.Compare(a.Quantity, b.Quantity) })
		if o.JSON {
			return json.NewEncoder(o.Stdout).Encode(r)
		}
		return writeReadout(o.Stdout, r)
	})
	switch {
	case o.Watch && errors.Is(err, context.Canceled): // That is how a watch ends.
		return nil
	case err == nil && failures > 0:
		return fmt.Errorf("%s failed", text.Count(failures, "sensor"))
	}
	return err
}

func writeReadout(w io.Writer, r probe.Readout) error {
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
