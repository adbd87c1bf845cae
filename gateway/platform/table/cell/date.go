package cell

import (
	"strings"
	"time"
)

// Order is the order of a date's three numbers.
type Order int

// The orders. Open means that the date does not show its own.
const (
	Open Order = iota
	DayFirst
	MonthFirst
	YearFirst
)

// The years that a stamp may have.
const (
	firstYear = 1970
	lastYear  = 2199
)

// Date is three numbers as they were written.
type Date struct {
	Parts [3]int
	Order Order
	// Separator stands between the numbers of a date whose order is Open.
	Separator byte
}

// Midnight returns the Unix time in seconds at which the date begins in UTC.
// The order counts only where the date's own is Open.
func (d Date) Midnight(order Order) (seconds int64, ok bool) {
	if d.Order != Open {
		order = d.Order
	}
	year, month, day := d.Parts[0], d.Parts[1], d.Parts[2]
	switch order {
	case DayFirst:
		year, day = day, year
	case MonthFirst:
		year, month, day = day, year, month
	}
	if year < 70 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	_, gotMonth, gotDay := t.Date()
	return t.Unix(), firstYear <= year && year <= lastYear && int(gotMonth) == month && gotDay == day
}

func (c *cursor) date() (Date, bool) {
	if word := c.word(); len(word) > 0 {
		if month := Month(string(word)); month > 0 {
			return c.afterMonth(month)
		}
		if !isWeekday(string(word)) {
			return Date{}, false
		}
		c.skipAll("., ")
		if month := Month(string(c.word())); month > 0 {
			return c.afterMonth(month)
		}
	}
	first, length := c.digits(8)
	if length == 8 {
		return Date{Parts: [3]int{first / 10000, first / 100 % 100, first % 100}, Order: YearFirst}, isPackedDate(first)
	}
	if length == 0 || length == 3 || length > 4 || len(*c) == 0 {
		return Date{}, false
	}
	return c.afterNumber(first, length == 4)
}

// isPackedDate tells 20240313 from the start of a Unix time.
func isPackedDate(digits int) bool {
	year, month := digits/10000, digits/100%100
	return 1990 <= year && year < 2100 && 1 <= month && month <= 12
}

// afterMonth reads the rest of "Mar 13, 2024".
func (c *cursor) afterMonth(month int) (Date, bool) {
	c.skipAll("-/. ")
	day, _ := c.digits(2)
	c.skipAll("-/, ")
	year, length := c.digits(4)
	return Date{Parts: [3]int{month, day, year}, Order: MonthFirst}, length == 2 || year >= firstYear
}

// afterNumber reads the rest of 2024-03-13, 13.03.24 or 13-Mar-24.
func (c *cursor) afterNumber(first int, isYear bool) (Date, bool) {
	d := Date{Separator: (*c)[0]}
	c.skipAll("-/. ")
	second, length := c.digits(2)
	if length == 0 {
		second, d.Order = Month(string(c.word())), DayFirst
	} else if d.Separator == ' ' || !c.skip(d.Separator) {
		return d, false
	}
	c.skipAll("-/., ")
	third, length := c.digits(4)
	d.Parts = [3]int{first, second, third}
	if isYear {
		d.Order = YearFirst
		return d, first >= firstYear && second > 0 && (length == 1 || length == 2)
	}
	return d, second > 0 && (length == 2 || third >= firstYear)
}

var months = func() map[string]int {
	byName := map[string]int{}
	for i, names := range []string{
		"jan january januar", "feb february februar", "mar march mär märz mrz", "apr april", "may mai", "jun june juni",
		"jul july juli", "aug august", "sep sept september", "oct october okt oktober", "nov november", "dec december dez dezember",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = i + 1
		}
	}
	return byName
}()

// Month returns the number of a month's English or German name, or 0.
func Month(name string) int { return months[strings.ToLower(name)] }

func isWeekday(name string) bool {
	const days = " monday tuesday wednesday thursday friday saturday sunday" +
		" montag dienstag mittwoch donnerstag freitag samstag sonntag"
	return len(name) >= 2 && strings.Contains(days, " "+strings.ToLower(name))
}
