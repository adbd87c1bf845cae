package trend

import (
	"cmp"
	"fmt"
	"slices"

	"roomgate/gateway/platform/table"
)

// When clocks go back, an hour of local stamps comes twice. Only the order of
// the rows tells the two passes apart: the second begins where the stamps
// step back.

// maxRepeatedRows bounds the memory for sorting that out.
const maxRepeatedRows = 1_000_000

// pass is which of the two a row belongs to.
type pass int8

const (
	passUnknown pass = iota // the rows are in no order
	passFirst
	passSecond
	passOnly // the hour is there once; taken as the first
)

// repeatedRow is a row whose stamp lies in a repeated hour.
type repeatedRow struct {
	line int
	// place counts the rows that have a stamp.
	place  int
	at     int64
	series groupKey
}

// resolve returns the one instant that a row's stamp means.
func (r *reader) resolve(c *stampColumn, row table.Row) (int64, error) {
	at, err := r.instants(c, row)
	if err == nil && at.earlier != at.later && c.passes == nil {
		c.passes, err = r.findPasses(c)
	}
	if err != nil || at.earlier == at.later {
		return at.earlier, err
	}
	switch c.passes[row.Line] {
	case passFirst:
		r.report.note("an hour comes twice as the clocks go back; the order of the rows tells which is which")
	case passSecond:
		return at.later, nil
	case passOnly:
		r.report.note("the hour that repeats as the clocks go back is there only once; it is taken as summer time")
	case passUnknown:
		return 0, badf("%s comes twice in %s, and the rows are in no order that tells which is meant", c.text(row), c.zone.location)
	}
	return at.earlier, nil
}

// findPasses returns the pass of each line in a repeated hour.
func (r *reader) findPasses(c *stampColumn) (map[int]pass, error) {
	byNight := map[int64][]repeatedRow{}
	var previous int64
	var place, count, rising int
	for row := range r.lookAhead() {
		at, err := r.instants(c, row)
		if err != nil && !isBad(err) {
			return nil, err
		}
		if !at.isLocal {
			continue
		}
		if place > 0 {
			rising += cmp.Compare(at.wall, previous)
		}
		place, previous = place+1, at.wall
		if at.earlier != at.later {
			count++
			if count > maxRepeatedRows {
				return nil, fmt.Errorf("has more than the limit of %d rows in an hour that repeats; export it in UTC", maxRepeatedRows)
			}
			byNight[at.wall/day] = append(byNight[at.wall/day], repeatedRow{row.Line, place, at.wall, r.groupOf(row).clone()})
		}
	}
	passes := map[int]pass{}
	for _, rows := range byNight {
		if rising < 0 { // newest first
			slices.Reverse(rows)
		}
		assignNight(rows, passes)
	}
	return passes, nil
}

// assignNight goes by all rows together where they are sorted by time, which
// also places a sensor with only one row. Otherwise it goes by each series.
func assignNight(rows []repeatedRow, passes map[int]pass) {
	span := rows[len(rows)-1].place - rows[0].place
	if adjacent := max(span, -span) == len(rows)-1; adjacent && len(stepsBack(rows)) == 1 {
		assignPasses(rows, passes)
		return
	}
	bySeries := map[groupKey][]repeatedRow{}
	for _, row := range rows {
		bySeries[row.series] = append(bySeries[row.series], row)
	}
	for _, rows := range bySeries {
		assignPasses(rows, passes)
	}
}

func assignPasses(rows []repeatedRow, passes map[int]pass) {
	steps := stepsBack(rows)
	for i, row := range rows {
		switch {
		case len(steps) > 1:
			passes[row.line] = passUnknown
		case len(steps) == 1 && i < steps[0]:
			passes[row.line] = passFirst
		case len(steps) == 1:
			passes[row.line] = passSecond
		// Hourly rows, or rows sorted by their local stamps, come in pairs.
		case i > 0 && rows[i-1].at == row.at:
			passes[row.line] = passSecond
		case i+1 < len(rows) && rows[i+1].at == row.at:
			passes[row.line] = passFirst
		default:
			passes[row.line] = passOnly
		}
	}
}

func stepsBack(rows []repeatedRow) (steps []int) {
	for i := 1; i < len(rows); i++ {
		if rows[i].at < rows[i-1].at {
			steps = append(steps, i)
		}
	}
	return steps
}
