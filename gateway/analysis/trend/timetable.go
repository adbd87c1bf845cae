package trend

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"roomgate/gateway/analysis/trend/internal/label"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/table"
)

// MaxBookings is the most rows that are taken from a timetable.
const MaxBookings = 1_000_000

// Booking says how many people are in a room from Start until End, both in UTC.
type Booking struct {
	Start, End time.Time
	Room       record.ID
	People     int
}

// timetable reads one file of bookings.
type timetable struct {
	*sheet
	start, end *stampColumn
	people     int
	bookings   []Booking
}

// ReadTimetable reads a file of start, end, room and people, and returns its
// bookings sorted by start. They may overlap. Of the mappings it uses only
// those whose quantity begins with "timetable_".
func ReadTimetable(path string, o Options) ([]Booking, Report, error) {
	c := newCollector()
	t, err := readTimetable(path, o, c)
	if err != nil {
		return nil, Report{}, fmt.Errorf("%s: %w", displayName(path), err)
	}
	if len(t.bookings) == 0 {
		return nil, c.Report, t.report.nothingRead("booking")
	}
	slices.SortFunc(t.bookings, func(a, b Booking) int {
		return cmp.Or(a.Start.Compare(b.Start), a.End.Compare(b.End), cmp.Compare(a.Room, b.Room), a.People-b.People)
	})
	return t.bookings, c.Report, nil
}

func readTimetable(path string, o Options, into *collector) (*timetable, error) {
	s, err := openSheet(path, o, into, label.Start, label.End, label.Date)
	if err != nil {
		return nil, err
	}
	defer s.file.Close()
	t := &timetable{sheet: s}
	if err := t.findColumns(); err != nil {
		return nil, err
	}
	if err := t.readRows(t.readRow); err != nil {
		return nil, err
	}
	t.report.bookings = len(t.bookings)
	return t, into.checkRoomExists(o.Room)
}

func (t *timetable) findColumns() (err error) {
	found := map[label.Role][]int{}
	for _, role := range []label.Role{label.Start, label.End, label.People, label.Date, label.Room} {
		found[role], err = t.candidates(role)
		if err != nil {
			return err
		}
		if len(found[role]) == 0 && role != label.Date && role != label.Room {
			return cli.Usagef("has no column %q among %s; a timetable has start,end,room,people, and --map %s%s=COLUMN names another",
				role, quoteAll(t.texts), timetablePrefix, role)
		}
	}
	t.start, err = t.findStamps(label.Start, found[label.Start], first(found[label.Date]))
	if err != nil {
		return err
	}
	t.end, err = t.findStamps(label.End, found[label.End], t.start.date)
	if err != nil {
		return err
	}
	t.room, t.people = t.take(first(found[label.Room]), label.Room), t.take(found[label.People][0], label.People)
	t.numberColumns = []int{t.people}
	t.ignoreColumns(func(column) bool { return true }, "not part of a booking")
	return nil
}

func (t *timetable) candidates(role label.Role) ([]int, error) {
	for _, m := range t.options.Maps {
		if string(m.Quantity) == timetablePrefix+string(role) {
			index, err := t.mappedColumn(m)
			if err == nil && index == noColumn {
				err = unusedMapping(m, t.texts)
			}
			return []int{index}, err
		}
	}
	counts := t.columnsWhere(func(c column) bool { return role == label.People && label.Of(c.name).Quantity == record.People })
	return append(t.named(role), counts...), nil
}

// findStamps joins a column of times of day with its own column of dates, or
// else with the given one.
func (t *timetable) findStamps(role label.Role, columns []int, date int) (*stampColumn, error) {
	clock := first(filter(columns, t.hasOnlyClocks))
	if clock == noColumn {
		return t.addStampColumn(first(append(filter(columns, t.hasFullStamps), columns...)), noColumn, role)
	}
	date = first(append(filter(columns, t.hasDates), date))
	if date == noColumn {
		return nil, cli.Usagef("has times of day but no dates; add a date column, or name it with --map %sdate=COLUMN", timetablePrefix)
	}
	return t.addStampColumn(date, clock, role)
}

func (t *timetable) readRow(row table.Row) error {
	start, end, err := t.period(row)
	if err := cmp.Or(err, t.checkName(row, t.room)); err != nil {
		return err
	}
	room, err := t.includeRoom(row.Cell(t.room))
	if room == "" {
		return err
	}
	n, holds := readNumber(row.Cell(t.people))
	people, err := t.valueOf(n, row, t.people, isHeadCount)
	switch {
	case err != nil:
		return err
	case holds != numberCell || !isHeadCount(people):
		return badf("%s is not a number of people", quote(row.Cell(t.people)))
	case len(t.bookings) == MaxBookings:
		return fmt.Errorf("has more than the limit of %d bookings; export a shorter period, or read one room with --room", MaxBookings)
	}
	t.bookings = append(t.bookings, Booking{start, end, room, int(people)})
	t.report.cover(start.UnixNano())
	t.report.cover(end.UnixNano())
	return nil
}

func isHeadCount(number float64) bool {
	return number == math.Trunc(number) && quantity.Plausible(record.People).Contains(number)
}

func (t *timetable) period(row table.Row) (start, end time.Time, err error) {
	from, err := t.instants(t.start, row)
	if err != nil {
		return start, end, err
	}
	until, err := t.instants(t.end, row)
	if err != nil {
		return start, end, err
	}
	if from.earlier != from.later || until.earlier != until.later {
		t.report.note("line %d has a time in the hour that repeats as the clocks go back; it is taken as summer time", row.Line)
	}
	start, end = utc(from.earlier), utc(until.earlier)
	if stamp, _ := t.end.parse(row); t.end.date == t.start.date && stamp.Clock == 0 {
		end = end.In(t.end.zone.location).AddDate(0, 0, 1).UTC() // "22:00 to 00:00"
	}
	if !end.After(start) {
		err = badf("ends at %s, which is not after its start, %s", t.end.text(row), t.start.text(row))
	}
	return start, end, err
}
