package replay

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"roomgate/drivers/all"
	"roomgate/gateway/config"
	"roomgate/gateway/core/history"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/clock"
	"roomgate/gateway/platform/logs"
)

// LabelOptions are what Label takes, as a person writes them.
type LabelOptions struct {
	Options
	Room, People string
	// From is now if empty, and For is one slot.
	From, For string
}

// Label tells the gateway how many people are in a room, for training.
func Label(ctx context.Context, o LabelOptions) error {
	cfg, err := config.Load(o.Config, all.Drivers())
	if err != nil {
		return err
	}
	label, err := o.parse(cfg)
	if err != nil {
		return err
	}
	if err := history.AddLabel(ctx, cfg.Gateway.StateDir, label, logs.New(o.Stderr)); err != nil {
		return err
	}
	zone := cfg.Gateway.Timezone
	_, err = fmt.Fprintf(o.Stdout, "%s: a head count of %d from %s until %s\n",
		label.Room, label.People, label.Start.In(zone).Format(time.DateTime), label.End.In(zone).Format(time.DateTime+" MST"))
	return err
}

func (o LabelOptions) parse(cfg *config.Config) (label history.Label, err error) {
	room, err := findRoom(cfg, record.ID(o.Room))
	if err != nil {
		return label, err
	}
	plausible := quantity.Plausible(record.People)
	people, err := strconv.Atoi(o.People)
	if err != nil || !plausible.Contains(float64(people)) {
		return label, cli.Usagef("%q is no head count; give a whole number from 0 to %g", o.People, plausible.Max)
	}
	length, err := clock.ParseDuration(cmp.Or(o.For, room.Interval.String()))
	if err != nil {
		return label, cli.Usagef("--for: %v", err)
	}
	start, err := parseTime("--from", o.From, cfg.Gateway.Timezone)
	if err != nil {
		return label, err
	}
	if start.IsZero() {
		// Like a reading, it begins with the nearest slot.
		nearest := time.Now().Add(room.Interval / 2).UnixNano()
		start = time.Unix(0, nearest-nearest%int64(room.Interval))
	}
	label = history.Label{Room: room.ID, Start: start, End: start.Add(length), People: people}
	switch history := cfg.Gateway.History; {
	case length == 0 || length > history:
		err = cli.Usagef("--for must be more than 0, and at most the gateway's history of %v", history)
	case time.Since(label.End) > history || time.Until(start) > history:
		err = cli.Usagef("--from %s is further off than the gateway's history of %v; use `roomgate train --timetable` with a file", o.From, history)
	}
	return label, err
}
