package cell

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Order is the order of a date's three numbers. It is empty for a date that
// does not show its own.
type Order string

// The orders.
const (
	DayFirst   Order = "dmy"
	MonthFirst Order = "mdy"
	YearFirst  Order = "ymd"
)

// Date is three numbers as they were written.
type Date struct {
	Parts [3]string
	Order Order
	// Dotted is set for a date like 01.02.2024.
	Dotted bool

	// These are when it begins in each order, or zero where it does not exist.
	dayFirst, monthFirst, yearFirst time.Time
}

// Midnight returns when the date begins in UTC, if it exists and lies from
// 1970 to 2199. The order counts only where the date has none of its own.
func (d Date) Midnight(order Order) (time.Time, bool) {
	t := d.yearFirst
	switch cmp.Or(d.Order, order) {
	case DayFirst:
		t = d.dayFirst
	case MonthFirst:
		t = d.monthFirst
	}
	return t, 1970 <= t.Year() && t.Year() <= 2199
}

// parse returns the date by the first layout that fits.
func (d Date) parse(layouts ...string) time.Time {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, strings.Join(d.Parts[:], " ")); err == nil && t.Year() == 1969 {
			return t.AddDate(100, 0, 0) // "69" is 2069.
		} else if err == nil {
			return t
		}
	}
	return time.Time{}
}

// dateForms are the ways to write a date. Each has its three parts as groups.
// They compile on first use, as the daemon seldom reads a file.
var dateForms = sync.OnceValue(func() (forms []dateForm) {
	const year4, year, number, name = `(19[7-9]\d|[2-9]\d{3})`, `(19[7-9]\d|[2-9]\d{3}|\d\d)`, `(\d\d?)`, `(\pL+)`
	add := func(order Order, pattern string) {
		forms = append(forms, dateForm{order, regexp.MustCompile("^" + pattern)})
	}
	for _, mark := range []string{`-[-/., ]*`, `/[-/., ]*`, `\.[-/., ]*`} {
		add(YearFirst, year4+mark+number+mark+number)
		add("", number+mark+number+mark+year)
	}
	add(YearFirst, `(199\d|20\d\d)(0[1-9]|1[0-2])(\d\d)`)
	add(YearFirst, year4+`[-/. ]*`+name+`[-/., ]*`+number)
	add(DayFirst, number+`[-/. ]*`+name+`[-/., ]*`+year)
	add(MonthFirst, name+`[-/. ]*`+number+`[-/, ]*`+year)
	return forms
})

type dateForm struct {
	order   Order
	pattern *regexp.Regexp
}

// cutDate returns the date that text begins with, and what follows it.
func cutDate(text string) (d Date, rest string, ok bool) {
	text = trimWeekday(text)
	for _, form := range dateForms() {
		match := form.pattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		d = Date{Parts: [3]string(match[1:]), Order: form.order, Dotted: strings.HasPrefix(text, match[1]+".")}
		for i, part := range d.Parts {
			if month := Month(part); month > 0 {
				d.Parts[i] = strconv.Itoa(month)
			} else if !isDigit(part[0]) {
				return Date{}, "", false
			}
		}
		d.dayFirst, d.monthFirst, d.yearFirst = d.parse("2 1 2006", "2 1 06"), d.parse("1 2 2006", "1 2 06"), d.parse("2006 1 2", "06 1 2")
		return d, text[len(match[0]):], true
	}
	return Date{}, "", false
}

var months = [][]string{
	{"jan", "january", "januar"}, {"feb", "february", "februar"}, {"mar", "march", "mär", "märz", "mrz"}, {"apr", "april"},
	{"may", "mai"}, {"jun", "june", "juni"}, {"jul", "july", "juli"}, {"aug", "august"}, {"sep", "sept", "september"},
	{"oct", "october", "okt", "oktober"}, {"nov", "november"}, {"dec", "december", "dez", "dezember"},
}

// Month returns the number of a month's English or German name, or 0.
func Month(name string) int {
	return 1 + slices.IndexFunc(months, func(names []string) bool { return slices.Contains(names, strings.ToLower(name)) })
}

// trimWeekday drops a weekday's English or German name, or two or more letters of it.
func trimWeekday(text string) string {
	const days = " monday tuesday wednesday thursday friday saturday sunday" +
		" montag dienstag mittwoch donnerstag freitag samstag sonntag"
	end := strings.IndexAny(text, "., 0123456789")
	if end < 2 || !strings.Contains(days, " "+strings.ToLower(text[:end])) {
		return text
	}
	return strings.TrimLeft(text[end:], "., ")
}
