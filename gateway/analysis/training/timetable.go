package training

import (
	"fmt"
	"io"
	"slices"
	"time"

	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/core/history"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/text"
)

func (o Options) readTimetable() ([]trend.Booking, error) {
	if o.Timetable == "" {
		return nil, nil
	}
	bookings, report, err := trend.ReadTimetable(o.Timetable, o.Reader)
	if err != nil {
		return nil, err
	}
	return bookings, report.WriteText(o.Notes)
}

// applyTimetable labels the rows. A timetable lists only when the room is in
// use, so on the days that it spans, the rest of the time counts as empty.
func (d *dataset) applyTimetable(bookings []trend.Booking, notes io.Writer) error {
	// A file that names no room goes with a timetable of only one.
	id := d.room.ID
	if id == trend.DefaultRoom && len(bookings) > 0 && !slices.ContainsFunc(bookings, func(b trend.Booking) bool { return b.Room != bookings[0].Room }) {
		id = bookings[0].Room
	}
	var labels []history.Label
	for _, b := range bookings {
		if b.Room == id {
			labels = append(labels, history.Label{Room: id, Start: b.Start, End: b.End, People: b.People})
		}
	}
	if len(labels) == 0 {
		return cli.Usagef("the timetable has no booking for %s; say which room the readings are of with --room", id)
	}
	last := slices.MaxFunc(labels, func(a, b history.Label) int { return a.End.Compare(b.End) })
	from, until := midnight(labels[0].Start, d.room.Timezone), midnight(last.End.Add(-1), d.room.Timezone).AddDate(0, 0, 1)
	counts := history.NewHeadCounts(labels)
	for i := range d.rows {
		row := &d.rows[i]
		row.Values = counts.Apply(id, row.Time, row.Values)
		if _, counted := row.Values.Get(record.People); !counted && !row.Time.Before(from) && row.Time.Before(until) {
			row.Values = history.WithPeople(row.Values, 0)
		}
	}
	fmt.Fprintf(notes, "From %s to %s, %s counts as empty outside its %s.\n",
		from.Format(time.DateOnly), until.Add(-1).Format(time.DateOnly), id, text.Count(len(labels), "booking"))
	return nil
}

func midnight(t time.Time, zone *time.Location) time.Time {
	year, month, day := t.In(zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, zone)
}
