// Package training trains and scores occupancy models on a room's recorded
// readings, and keeps and exports the head counts that they learn from.
//
// A model is for one room. The same data and seed give the same file.
package training

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"roomgate/gateway/analysis/replay"
	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/config"
	"roomgate/gateway/core/history"
	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/core/occupancy/score"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/logs"
)

// Options is one room's readings and head counts, and how to learn from them.
// Without files, both come from the gateway's history of Reader.Room.
type Options struct {
	replay.Source
	// Timetable, if set, is the path of a file of head counts.
	Timetable string
	// Inputs, if set, are the only quantities to use.
	Inputs []record.Quantity
	Seed   uint64
}

// dataset is a room's final transactions, in order.
type dataset struct {
	room record.Room
	rows []occupancy.Row
}

func (o Options) load(ctx context.Context) (*dataset, error) {
	bookings, err := o.readTimetable()
	if err != nil {
		return nil, err
	}
	d := new(dataset)
	if len(o.Files) == 0 {
		err = d.readHistory(ctx, o.Source)
	} else {
		err = d.readFiles(ctx, o.Source)
	}
	if err == nil && o.Timetable != "" {
		err = d.applyTimetable(bookings, o.Notes)
	}
	if err == nil && !slices.ContainsFunc(d.rows, func(row occupancy.Row) bool { _, counted := row.Values.Get(record.People); return counted }) {
		err = fmt.Errorf("there is no head count for %s; name its column with --map people=COLUMN, give a --timetable, or use `roomgate label`", d.room.ID)
	}
	if err == nil && o.Inputs != nil {
		err = d.keepOnly(o.Inputs)
	}
	return d, err
}

// keepOnly is for an export that has more points than the gateway has sensors.
func (d *dataset) keepOnly(inputs []record.Quantity) error {
	for _, q := range inputs {
		if q == record.People || !slices.Contains(d.room.Quantities, q) {
			return cli.Usagef("--inputs: %q is no input of %s, which has: %s", q, d.room.ID, score.List(d.room.Quantities))
		}
	}
	d.room.Quantities = inputs
	for i, row := range d.rows {
		d.rows[i].Values = slices.DeleteFunc(row.Values, func(v record.Value) bool {
			return v.Quantity != record.People && !slices.Contains(inputs, v.Quantity)
		})
	}
	return nil
}

func (d *dataset) readFiles(ctx context.Context, s replay.Source) error {
	r, err := s.ReadFiles()
	if err != nil {
		return err
	}
	if rooms := r.Setup.Rooms; len(rooms) > 1 {
		return cli.Usagef("the files hold %d rooms, and a model is for one; choose it with --room, such as --room %s", len(rooms), rooms[0].ID)
	}
	d.room = r.Setup.Rooms[0]
	r.Setup.Models, r.Setup.Rooms[0].Queries = nil, nil
	if s.Reader.Timezone == nil && slices.ContainsFunc(r.Report.Files, func(f *trend.FileReport) bool { return !f.AssumesUTC() }) {
		fmt.Fprintln(s.Notes, "note: the time of day is taken in UTC; if the gateway's timezone is another, give that with --timezone")
	}
	final := map[time.Time]record.Values{}
	r.Setup.OnRecord = func(rec *record.Transaction) {
		final[rec.Time] = withoutRepeats(slices.Clone(rec.Values), rec.Repeated)
	}
	last, err := r.Run(ctx)
	if err != nil {
		return err
	}
	r.WarnOfRefused(last)
	for _, slot := range slices.SortedFunc(maps.Keys(final), time.Time.Compare) {
		d.rows = append(d.rows, occupancy.Row{Time: slot, Values: final[slot]})
	}
	return nil
}

func (d *dataset) readHistory(ctx context.Context, s replay.Source) error {
	if _, err := findRoom(s.Config, s.Reader.Room); err != nil {
		return err
	}
	if s.Interval != 0 || s.Timeout != nil {
		return cli.Usagef("the history is already joined, so --interval and --timeout have no effect; leave them out, or use a file from `roomgate export`")
	}
	d.room = s.Room(s.Reader.Room)
	err := history.Rows(ctx, s.Config.Gateway.StateDir, history.Query{Room: d.room.ID}, logs.New(s.Notes), func(row history.Row) error {
		d.rows = append(d.rows, occupancy.Row{Time: row.Time, Values: withoutRepeats(row.Values, row.Repeated)})
		return nil
	})
	if err == nil && len(d.rows) == 0 {
		return fmt.Errorf("the gateway has no history of %s yet; `roomgate status` shows whether its sensors work", d.room.ID)
	}
	return err
}

// withoutRepeats leaves the values that a live estimator gets, and the head count.
func withoutRepeats(values record.Values, repeated []record.Quantity) record.Values {
	return slices.DeleteFunc(values, func(v record.Value) bool { return v.Quantity != record.People && slices.Contains(repeated, v.Quantity) })
}

func findRoom(cfg *config.Config, id record.ID) (record.Room, error) {
	var known []string
	for _, room := range cfg.Rooms {
		if room.ID == id {
			return room, nil
		}
		known = append(known, string(room.ID))
	}
	return record.Room{}, cli.Usagef("the configuration has no room %q; it has: %.500s", id, cmp.Or(strings.Join(known, ", "), "none"))
}
