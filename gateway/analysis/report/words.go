package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// unknown stands in a table for a figure that cannot be known.
const unknown = "-"

// percent keeps 0 % and 100 % for none and all.
func percent(share *float64) string {
	switch {
	case share == nil:
		return unknown
	case *share > 0 && *share < 0.005:
		return "<1%"
	case *share >= 0.995 && *share < 1:
		return "99%"
	}
	return fmt.Sprintf("%.0f%%", math.Round(*share*100))
}

// number has a decimal below 10, and groups of thousands.
func number[N int | float64](n *N) string {
	if n == nil {
		return unknown
	}
	value := float64(*n)
	if value > 0 && value < 0.05 {
		return "<0.1"
	} else if value < 10 {
		return strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64)
	}
	digits := strconv.FormatFloat(math.Round(value), 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// amount is a number with the noun that goes with it as it is shown.
func amount[N int | float64](n N, one, several string) string {
	if number(&n) == "1" {
		return "1 " + one
	}
	return number(&n) + " " + several
}

func hoursText(n float64) string  { return amount(n, "hour", "hours") }
func peopleText(n float64) string { return amount(n, "person", "people") }
func roomsText(n int) string      { return amount(n, "room", "rooms") }

func dateText(date, layout string) string {
	t, _ := time.Parse(time.DateOnly, date)
	return t.Format(layout)
}

// list names up to three things, or fewer if their names are long, and may count the rest.
func list[T any](all []T, countRest bool, name func(T) string) string {
	const mostBytes = 110
	var names []string
	for _, one := range first(3, all) {
		if len(names) > 0 && len(strings.Join(names, "")+name(one)) > mostBytes {
			break
		}
		names = append(names, name(one))
	}
	if rest := len(all) - len(names); rest > 0 && countRest {
		names = append(names, number(&rest)+" more")
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// plural picks the form that goes with n.
func plural(n int, one, several string) string {
	if n == 1 {
		return one
	}
	return several
}
