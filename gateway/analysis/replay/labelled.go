package replay

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/config"
	"roomgate/gateway/core/history"
	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/core/occupancy/score"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/logs"
)

// labelledOptions is one room's readings and head counts. Without files, they come
// from the gateway's history.
type labelledOptions struct {
	sourceOptions

	timetable string
	seed      uint64
	inputs    []record.Quantity
}

// Flags registers those of the source, and those for labels and training.
func (l *labelledOptions) Flags(flags *flag.FlagSet) {
	l.sourceOptions.Flags(flags)
	flags.StringVar(&l.timetable, "timetable", "", "take head counts from this CSV `file` of start,end,room,people")
	flags.Func("inputs", "train on only this `list` of quantities, such as co2,temperature", func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			l.inputs = append(l.inputs, record.Quantity(strings.TrimSpace(name)))
		}
		return nil
	})
	flags.Uint64Var(&l.seed, "seed", 0, "the `number` that the forest's random choices follow")
}

// dataset is a room's final transactions, in order.
type dataset struct {
	id   record.ID
	room record.Room
	rows []occupancy.Row
	// config is that of the gateway, or the defaults.
	config *config.Config
}

func (l *labelledOptions) load(ctx context.Context, o Options) (*dataset, error) {
	if len(l.Files) == 0 && l.reader.Room == "" {
		return nil, cli.Usagef("name a CSV file, or a room of this gateway with --room")
	}
	cfg, err := l.settings(o, len(l.Files) == 0)
	if err != nil {
		return nil, err
	}
	bookings, err := l.readTimetable(o)
	if err != nil {
		return nil, err
	}
	d := &dataset{config: cfg}
	if len(l.Files) == 0 {
		err = l.fromHistory(ctx, o, d)
	} else {
		err = l.fromFiles(ctx, o, d)
	}
	if err == nil && l.timetable != "" {
		err = d.applyTimetable(o, bookings)
	}
	if err == nil && !slices.ContainsFunc(d.rows, func(row occupancy.Row) bool { _, counted := row.Values.Get(record.People); return counted }) {
		err = fmt.Errorf("there is no head count for %s; name its column with --map people=COLUMN, give a --timetable, or use `roomgate label`", d.id)
	}
	if err == nil && l.inputs != nil {
		err = d.keepOnly(l.inputs)
	}
	return d, err
}

// keepOnly is for an export that has more points than the gateway has sensors.
func (d *dataset) keepOnly(inputs []record.Quantity) error {
	for _, q := range inputs {
		if q == record.People || !slices.Contains(d.room.Quantities, q) {
			return cli.Usagef("--inputs: %q is no input of %s, which has: %s", q, d.id, score.List(d.room.Quantities))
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

func (l *labelledOptions) fromFiles(ctx context.Context, o Options, d *dataset) error {
	r, err := l.read(o, d.config)
	if err != nil {
		return err
	}
	if rooms := r.setup.Rooms; len(rooms) > 1 {
		return cli.Usagef("the files hold %d rooms, and a model is for one; choose it with --room, such as --room %s", len(rooms), rooms[0].ID)
	}
	d.id, d.room = r.setup.Rooms[0].ID, r.setup.Rooms[0]
	r.setup.Models, r.setup.Rooms[0].Queries = nil, nil
	if l.reader.Timezone == nil && slices.ContainsFunc(r.report.Files, func(f *trend.FileReport) bool { return f.TimezoneFrom != trend.FromDefault }) {
		fmt.Fprintln(o.Stderr, "note: the time of day is taken in UTC; if the gateway's timezone is another, give that with --timezone")
	}
	final := map[time.Time]record.Values{}
	r.setup.OnRecord = func(rec *record.Transaction) { final[rec.Time] = slices.Clone(rec.Values) }
	return r.withPipeline(func(p *pipeline.Pipeline) error {
		if err := r.play(ctx, p); err != nil {
			return err
		}
		r.warnOfRefused(o, p.Snapshot())
		for _, slot := range slices.SortedFunc(maps.Keys(final), time.Time.Compare) {
			d.rows = append(d.rows, occupancy.Row{Time: slot, Values: final[slot]})
		}
		return nil
	})
}

func (l *labelledOptions) fromHistory(ctx context.Context, o Options, d *dataset) error {
	if _, err := findRoom(d.config, l.reader.Room); err != nil {
		return err
	}
	if l.interval != 0 || l.timeout != nil {
		return cli.Usagef("the history is already joined, so --interval and --timeout have no effect; leave them out, or use a file from `roomgate export`")
	}
	d.id = l.reader.Room
	d.room = l.room(d.config, d.id)
	err := history.Rows(ctx, d.config.Gateway.StateDir, history.Query{Room: d.id}, logs.New(o.Stderr), func(row history.Row) error {
		d.rows = append(d.rows, occupancy.Row{Time: row.Time, Values: row.Values})
		return nil
	})
	if err == nil && len(d.rows) == 0 {
		return fmt.Errorf("the gateway has no history of %s yet; `roomgate status` shows whether its sensors work", d.id)
	}
	return err
}

func (l *labelledOptions) training(o Options, d *dataset) occupancy.Training {
	return occupancy.Training{Room: d.room, Seed: l.seed, Progress: cli.Progress(o.Stderr, "Training")}
}

// interruptible returns when ctx ends, even though work goes on.
func interruptible[T any](ctx context.Context, work func() (T, error)) (result T, err error) {
	type outcome struct {
		result T
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		result, err := work()
		done <- outcome{result, err}
	}()
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return result, ctx.Err()
	}
}
