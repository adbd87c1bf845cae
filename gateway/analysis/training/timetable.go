package training

import (
	"fmt"
	"io"
	"slices"
	"time"

	"roomgate/gateway/analysis/training/bookings"
	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/text"
)

// timetable holds each room's bookings, by their start.
type timetable map[record.ID][]trend.Booking

func (o Options) readTimetable() (timetable, error) {
	if o.Timetable == "" {
		if _, shifted := o.Shifts[Timetable]; shifted {
			return nil, cli.Usagef("--shift timetable goes with --timetable; other head counts are moved with --shift people")
		}
		return nil, nil
	}
	all, report, err := trend.ReadTimetable(o.Timetable, o.Reader)
	if err != nil {
		return nil, err
	}
	t := timetable{}
	for _, b := range all {
		t[b.Room] = append(t[b.Room], b)
	}
	return t, report.WriteText(o.Notes)
}

// of returns a room's bookings. A file that names no room goes with a timetable of only one.
func (t timetable) of(id record.ID) []trend.Booking {
	if id == trend.DefaultRoom && len(t) == 1 {
		for _, only := range t {
			return only
		}
	}
	return t[id]
}

// applyTimetable labels the rows that have no head count. A timetable lists only
// when the room is in use, so on the days that it spans, the rest counts as empty.
func (d *dataset) applyTimetable(booked []trend.Booking, later time.Duration, notes io.Writer) error {
	booked = slices.Clone(booked)
	for i, b := range booked {
		booked[i].Start, booked[i].End = b.Start.Add(later), b.End.Add(later)
	}
	last := slices.MaxFunc(booked, func(a, b trend.Booking) int { return a.End.Compare(b.End) })
	from, until := midnight(booked[0].Start, d.room.Timezone), midnight(last.End.Add(-1), d.room.Timezone).AddDate(0, 0, 1)
	days := fmt.Sprintf("%s to %s", from.Format(time.DateOnly), until.Add(-1).Format(time.DateOnly))
	plan := bookings.Lay(d.rows, booked, from, until)
	d.rows = plan.Written()
	if !slices.ContainsFunc(d.rows, isCounted) {
		return fmt.Errorf("%s has no readings from %s, which its bookings span; give readings and a timetable of the same days", d.room.ID, days)
	}
	fmt.Fprintf(notes, "From %s, %s counts as empty outside its %s.\n", days, booked[0].Room, text.Count(len(booked), "booking"))
	d.taught, d.timetable = d.rows, &bookings.Summary{Bookings: len(booked)}
	// The sensors would contradict all of a timetable that is only out of step.
	inStep := d.checkStep(plan.Alone(), Timetable)
	if inStep {
		d.taught, *d.timetable = plan.Check(d.room)
	}
	return nil
}

func midnight(t time.Time, zone *time.Location) time.Time {
	year, month, day := t.In(zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, zone)
}
