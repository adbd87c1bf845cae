package trend

import (
	"cmp"
	"fmt"
	"strings"

	"roomgate/gateway/analysis/trend/internal/label"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/table/cell"
)

// enoughRows that show the date order or the decimal mark end the search for more.
const enoughRows = 1000

// dateSurvey is what a file's dates say about their order.
type dateSurvey struct {
	// only counts the dates that are real with the day first and not with the
	// month first, and the reverse.
	only     map[cell.Order]int
	examples map[cell.Order]string // the first of each, and under "" of all
	// mayBeYearFirst is set if the last number counts up like a day.
	mayBeYearFirst bool
	previous       cell.Date
}

func (s *sheet) surveyDates() dateSurvey {
	v := dateSurvey{only: map[cell.Order]int{}, examples: map[cell.Order]string{}}
	for row := range s.lookAhead() {
		for _, c := range s.stampColumns {
			if stamp, ok := c.parse(row); ok && stamp.Date.Order == "" {
				order := v.add(stamp.Date)
				if v.examples[order] == "" {
					v.examples[order] = fmt.Sprintf("%s on line %d", c.text(row), row.Line)
				}
			}
		}
		// Two-digit years need a second day, to show which number counts the days.
		if v.only[cell.DayFirst]+v.only[cell.MonthFirst] >= enoughRows && len(v.previous.Parts[2]) == 4 {
			break
		}
	}
	return v
}

// add returns the only order that the date can have, or "".
func (v *dateSurvey) add(d cell.Date) (only cell.Order) {
	now, before := d.Parts, v.previous.Parts
	if len(now[2]) == 2 && now[2] <= "31" && now[0] == before[0] && now[1] == before[1] && now[2] != before[2] {
		v.mayBeYearFirst = true
	}
	v.previous = d
	_, dayFirst := d.Midnight(cell.DayFirst)
	_, monthFirst := d.Midnight(cell.MonthFirst)
	switch {
	case dayFirst && !monthFirst:
		only = cell.DayFirst
	case monthFirst && !dayFirst:
		only = cell.MonthFirst
	}
	v.only[only]++
	return only
}

// shown returns the order that the dates prove. A few typing errors do not
// outweigh the rest; they will be bad rows.
func (v *dateSurvey) shown() cell.Order {
	switch day, month := v.only[cell.DayFirst], v.only[cell.MonthFirst]; {
	case v.mayBeYearFirst:
	case day > 2*month:
		return cell.DayFirst
	case month > 2*day:
		return cell.MonthFirst
	}
	return ""
}

// findDateOrder settles how the file's 01/02/2024 is read.
func (s *sheet) findDateOrder() (cell.Order, error) {
	v := s.surveyDates()
	given, shown := s.options.DateOrder, v.shown()
	stated := label.DateOrderIn(strings.Join(s.texts, " "))
	order, reason := shown, "as "+v.examples[shown]+" shows"
	switch mixed := v.only[cell.DayFirst] > 0 && v.only[cell.MonthFirst] > 0; {
	case given != "" && given != cell.YearFirst && shown != "" && shown != given && 20*v.only[shown] > v.only[""]:
		return "", cli.Usagef("--date-order %s does not fit %s; use --date-order %s, or leave the flag out", given, v.examples[shown], shown)
	case given != "":
		order, reason = given, "as --date-order says"
	case stated == cell.YearFirst || stated != "" && shown == "":
		order, reason = stated, "as the header says"
	case shown != "":
	case v.mayBeYearFirst:
		return "", cli.Usagef("cannot tell year, month and day apart in %s; add --date-order ymd, dmy or mdy", cmp.Or(v.examples[""], v.examples[cell.DayFirst]))
	case mixed:
		return "", cli.Usagef("has the day first in %s but the month first in %s; export it again, or choose with --date-order dmy or mdy",
			v.examples[cell.DayFirst], v.examples[cell.MonthFirst])
	case v.previous.Dotted:
		order, reason = cell.DayFirst, "as is the custom with dots"
	default:
		return "", cli.Usagef("cannot tell day from month in %s; add --date-order dmy (day first) or --date-order mdy (month first)", v.examples[""])
	}
	s.report.note("dates are %s, %s", order, reason)
	return order, nil
}
