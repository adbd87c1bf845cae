package offline

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"roomgate/gateway/internal/archive"
	"roomgate/gateway/internal/cli"
	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/logs"
	"roomgate/gateway/internal/pipeline"
	"roomgate/gateway/internal/quantity"
	"roomgate/gateway/internal/trend"
	"roomgate/gateway/record"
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
	cfg, err := cli.LoadConfig(o.Config)
	if err != nil {
		return err
	}
	label, err := o.parse(cfg)
	if err != nil {
		return err
	}
	if err := archive.AddLabel(ctx, cfg.Gateway.StateDir, label, logs.New(o.Stderr)); err != nil {
		return err
	}
	zone := cfg.Gateway.Timezone
	_, err = fmt.Fprintf(o.Stdout, "%s: a head count of %d from %s until %s\n",
		label.Room, label.People, label.Start.In(zone).Format(time.DateTime), label.End.In(zone).Format(time.DateTime+" MST"))
	return err
}

func (o LabelOptions) parse(cfg *config.Config) (label pipeline.Label, err error) {
	room, err := findRoom(cfg, record.ID(o.Room))
	if err != nil {
		return label, err
	}
	plausible := quantity.Plausible(record.People)
	people, err := strconv.Atoi(o.People)
	if err != nil || !plausible.Contains(float64(people)) {
		return label, cli.Usagef("%q is no head count; give a whole number from 0 to %g", o.People, plausible.Max)
	}
	length, err := config.ParseDuration(cmp.Or(o.For, room.Interval.String()))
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
	label = pipeline.Label{Room: room.ID, Start: start, End: start.Add(length), People: people}
	switch history := cfg.Gateway.History; {
	case length == 0 || length > history:
		err = cli.Usagef("--for must be more than 0, and at most the gateway's history of %v", history)
	case time.Since(label.End) > history || time.Until(start) > history:
		err = cli.Usagef("--from %s is further off than the gateway's history of %v; use `roomgate train --timetable` with a file", o.From, history)
	}
	return label, err
}

// ExportOptions are what Export takes, as a person writes them. Each may be empty.
type ExportOptions struct {
	Options
	Room     string
	From, To string
}

// Export writes the gateway's history and labels as a long CSV file.
func Export(ctx context.Context, o ExportOptions) error {
	cfg, err := cli.LoadConfig(o.Config)
	if err != nil {
		return err
	}
	from, fromErr := parseTime("--from", o.From, cfg.Gateway.Timezone)
	to, toErr := parseTime("--to", o.To, cfg.Gateway.Timezone)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	out, rows := trend.NewWriter(o.Stdout), 0
	query := archive.Query{Room: record.ID(o.Room), From: from, Before: to}
	err = archive.Rows(ctx, cfg.Gateway.StateDir, query, logs.New(o.Stderr), func(row archive.Row) (err error) {
		rows++
		for _, v := range row.Values {
			err = cmp.Or(err, out.Write(row.Time, row.Room, v.Quantity, v.Number))
		}
		return err
	})
	if err == nil && rows == 0 && o.Room != "" {
		_, err = findRoom(cfg, query.Room) // A room that is gone may still have history.
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(o.Stderr, "exported", cli.Count(rows, "transaction"))
	return out.Flush()
}

// parseTime reads a flag's date, time, both, or a duration ago. Empty is zero.
func parseTime(flag, text string, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := config.ParseDuration(text); err == nil {
		return time.Now().Add(-ago), nil
	}
	today := time.Now().In(zone).Format(time.DateOnly)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		for _, full := range []string{text, today + " " + text} {
			if t, err := time.ParseInLocation(layout, full, zone); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, cli.Usagef(`%s %q is no time; write 2026-03-02, "2026-03-02 09:15", 09:15 for today, or 7d for a week ago`, flag, text)
}
