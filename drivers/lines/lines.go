// Package lines reads a microcontroller that prints key=value, CSV or JSON lines.
//
// The first line after the port opens gives no value, since its start may be
// missing. Lines without a wanted value are taken for boot messages, and are
// reported only if they go on. One that speaks of a start shows that the board has
// restarted, so that its first values are no readings. Nothing is ever sent to the
// board. Lines have no checksum, so a digit that changes on the wire goes unnoticed.
package lines

import (
	"context"
	"fmt"
	"slices"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/serialbus"
	"roomgate/drivers/internal/warmup"
	"roomgate/drivers/scan"
)

// Driver is `driver = "lines"`.
var Driver = drivers.Driver{Name: name, Configure: configure, Probe: scan.SerialProbe{Listen: identify}}

const (
	name = "lines"
	// bootTime is how long a board may print lines without values before that is reported.
	bootTime = 5 * time.Second
	// mostListed is how many columns a message names.
	mostListed = 16
)

type device struct {
	port     *serialbus.Port
	wanted   []string
	columns  []string
	restarts restarts
}

func configure(setup drivers.Setup) drivers.Device {
	settings := setup.Settings
	d := &device{
		port:     serialbus.Claim(setup, serialbus.Requirements{Driver: name, Exclusive: true}),
		columns:  settings.Strings("columns", nil),
		restarts: newRestarts(setup),
	}
	var named []string
	isNamed := map[string]bool{}
	for _, column := range d.columns {
		if isNamed[column] {
			settings.Reject("columns", `has %q twice; name each column once, and write "" for one to skip`, column)
		} else if column != "" {
			named, isNamed[column] = append(named, column), true
		}
	}
	if len(setup.Reads) == 0 {
		d.wanted = named
	}
	if len(setup.Reads) == 0 && named == nil {
		settings.Reject("read", `is missing; name what the board prints, as in read.co2 = { from = "CO2" }, or for CSV, columns = ["co2", "temperature"]`)
	}
	for _, read := range setup.Reads {
		from := string(read.From)
		if len(d.columns) > 0 && !isNamed[from] {
			read.Settings.Reject("from", "%q is not among the columns %q; add it there, or name one of them", from, named[:min(len(named), mostListed)])
		}
		if !slices.Contains(d.wanted, from) {
			d.wanted = append(d.wanted, from)
		}
	}
	return d
}

func (d *device) Channels() []drivers.Channel {
	channels := make([]drivers.Channel, len(d.wanted))
	for i, name := range d.wanted {
		channels[i].Name = drivers.ChannelName(name)
	}
	return channels
}

func (d *device) Stream(ctx context.Context, _ drivers.Clock, emit func(drivers.Sample, error)) error {
	turn, err := d.port.Take(ctx, serialbus.InOrder)
	if err != nil {
		return err
	}
	defer turn.Release()
	turn.Discard(ctx) // It would be stamped with the time of now.

	var input splitter
	decoder := decoder{wanted: d.wanted, columns: d.columns}
	var noValuesSince time.Time // tells boot messages from a board that never prints what is wanted
	for {
		data, err := turn.Receive(ctx, time.Time{})
		if err != nil {
			return fmt.Errorf("reading lines: %w", err)
		}
		for _, line := range input.Split(data) {
			values, err := decoder.decode(line)
			if len(values) == 0 && d.restarts.note(line.Text) {
				emit(drivers.Sample{}, warmup.ErrRestarted)
			}
			switch {
			case line.Err != nil:
				emit(drivers.Sample{}, line.Err)
			case len(values) > 0:
				noValuesSince = time.Time{}
				if values = d.restarts.measured(values); len(values) > 0 {
					emit(drivers.Sample{Values: values}, nil)
				}
			case err == nil:
			case noValuesSince.IsZero():
				noValuesSince = time.Now()
			case time.Since(noValuesSince) > bootTime:
				emit(drivers.Sample{}, err)
			}
		}
	}
}
