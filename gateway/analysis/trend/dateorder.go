package trend

import (
	"cmp"
	"fmt"
	"strings"

	"roomgate/gateway/analysis/trend/internal/label"
	"roomgate/gateway/platform/table/cell"
)

// dates is a file's date order, and the date that was read last.
type dates struct {
	order    cell.Order // Open until it is needed
	last     cell.Date
	midnight int64
	exists   bool
}

var orders = map[DateOrder]cell.Order{DayFirst: cell.DayFirst, MonthFirst: cell.MonthFirst, YearFirst: cell.YearFirst}

// enoughRows that show the date order or the decimal mark end the search for more.
const enoughRows = 1000

// dateSurvey is what a file's dates say about their order.
type dateSurvey struct {
	// only counts the dates that are real with the day first and not with the
	// month first, and the reverse.
	only     map[DateOrder]int
	examples map[DateOrder]string // the first of each, and under "" of all
	dotted   bool
	// mayBeYearFirst is set if the last number counts up like a day.
	mayBeYearFirst bool
	previous       cell.Date
}

func (s *sheet) surveyDates() dateSurvey {
	v := dateSurvey{only: map[DateOrder]int{}, examples: map[DateOrder]string{}}
	for row := range s.lookAhead() {
		for _, c := range s.stampColumns {
			if stamp, ok := c.parse(row); ok && stamp.Date.Order == cell.Open {
				if order := v.add(stamp.Date); v.examples[order] == "" {
					v.examples[order] = fmt.Sprintf("%s on line %d", c.text(row), row.Line)
				}
			}
		}
		// Two-digit years need a second day, to show which number counts the days.
		if v.only[DayFirst]+v.only[MonthFirst] >= enoughRows && v.previous.Parts[2] > 99 {
			break
		}
	}
	return v
}

// add returns the only order that the date can have, or "".
func (v *dateSurvey) add(d cell.Date) (only DateOrder) {
	now, before := d.Parts, v.previous.Parts
	if now[2] <= 31 && now[0] == before[0] && now[1] == before[1] && now[2] != before[2] {
		v.mayBeYearFirst = true
	}
	v.previous, v.dotted = d, d.Separator == '.'
	_, dayFirst := d.Midnight(cell.DayFirst)
	_, monthFirst := d.Midnight(cell.MonthFirst)
	switch {
	case dayFirst && !monthFirst:
		only = DayFirst
	case monthFirst && !dayFirst:
		only = MonthFirst
	}
	v.only[only]++
	return only
}

// shown returns the order that the dates prove. A few typing errors do not
// outweigh the rest; they will be bad rows.
func (v *dateSurvey) shown() DateOrder {
	switch day, month := v.only[DayFirst], v.only[MonthFirst]; {
	case v.mayBeYearFirst:
	case day > 2*month:
		return DayFirst
	case month > 2*day:
		return MonthFirst
	}
	return ""
}

// findDateOrder settles how the file's 01/02/2024 is read.
func (s *sheet) findDateOrder() (cell.Order, error) {
	v := s.surveyDates()
	given, shown := s.options.DateOrder, v.shown()
	stated := DateOrder(label.DateOrderIn(strings.Join(s.texts, " ")))
	order, reason := shown, "as "+v.examples[shown]+" shows"
	switch mixed := v.only[DayFirst] > 0 && v.only[MonthFirst] > 0; {
	case given != "" && given != YearFirst && shown != "" && shown != given && 20*v.only[shown] > v.only[""]:
		return cell.Open, usagef("--date-order %s does not fit %s; use --date-order %s, or leave the flag out", given, v.examples[shown], shown)
	case given != "":
		order, reason = given, "as --date-order says"
	case stated == YearFirst || stated != "" && shown == "":
		order, reason = stated, "as the header says"
	case shown != "":
	case v.mayBeYearFirst:
		return cell.Open, usagef("cannot tell year, month and day apart in %s; add --date-order ymd, dmy or mdy", cmp.Or(v.examples[""], v.examples[DayFirst]))
	case mixed:
		return cell.Open, usagef("has the day first in %s but the month first in %s; export it again, or choose with --date-order dmy or mdy",
			v.examples[DayFirst], v.examples[MonthFirst])
	case v.dotted:
		order, reason = DayFirst, "as is the custom with dots"
	default:
		return cell.Open, usagef("cannot tell day from month in %s; add --date-order dmy (day first) or --date-order mdy (month first)", v.examples[""])
	}
	if orders[order] == cell.Open {
		return cell.Open, usagef("--date-order %s is unknown; use dmy, mdy or ymd", order)
	}
	s.report.DateOrder = order
	s.report.note(fmt.Sprintf("dates are %s, %s", order, reason))
	return orders[order], nil
}
