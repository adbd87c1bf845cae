package cell

import (
	"math"
	"slices"
	"time"
)

// Stamp is a date and a time of day as they were written.
type Stamp struct {
	Date  Date
	Clock time.Duration // since midnight
	// Offset from UTC holds if HasOffset is set.
	Offset time.Duration
	// Zone is an abbreviation such as CET, on a stamp without an offset.
	Zone []byte

	HasDate, HasClock, HasOffset bool
	// Serial marks a spreadsheet's count of days, which any number resembles.
	Serial bool
}

// ParseStamp reads a date, a time of day or both; Unix time in seconds or any
// finer unit; or a spreadsheet's serial date. Zone points into text.
func ParseStamp(text []byte) (s Stamp, ok bool) {
	if s.readISO(text) {
		return s, true
	}
	s = Stamp{}
	c := cursor(text)
	if s.Date, s.HasDate = c.date(); s.HasDate {
		if len(c) == 0 {
			return s, true
		}
		c.skipAll("T ,_-")
		if c.clock(&s, true) {
			return s, true
		}
	}
	if s, ok = countedStamp(text); ok {
		return s, true
	}
	s, c = Stamp{}, text
	return s, c.clock(&s, false)
}

// readISO is the fast way for what begins like "2024-03-13T13:00:00".
func (s *Stamp) readISO(text []byte) bool {
	if len(text) < 19 || text[4] != '-' || text[7] != '-' || text[10] != 'T' && text[10] != ' ' || text[13] != ':' || text[16] != ':' {
		return false
	}
	ok := true
	two := func(at int) int {
		tens, ones := text[at]-'0', text[at+1]-'0'
		ok = ok && tens <= 9 && ones <= 9
		return int(tens)*10 + int(ones)
	}
	s.Date = Date{Parts: [3]int{two(0)*100 + two(2), two(5), two(8)}, Order: YearFirst, Separator: '-'}
	hour, minute, second := two(11), two(14), two(17)
	rest := cursor(text[19:])
	s.Clock = time.Duration(hour*3600+minute*60+second)*time.Second + rest.fraction()
	s.HasDate, s.HasClock, s.HasOffset = true, true, rest.skip('Z')
	return ok && s.Date.Parts[0] >= firstYear && hour < 24 && minute < 60 && second < 60 && (len(rest) == 0 || !s.HasOffset && rest.zone(s))
}

// clock reads a time of day and its zone, to the end of the text. Only after
// a date can it do without a colon.
func (c *cursor) clock(s *Stamp, afterDate bool) bool {
	hour, length := c.digits(2)
	if length == 0 {
		return false
	}
	colon := c.skip(':')
	packed := !colon && !c.skip('.')
	minute, length := c.digits(2)
	if length != 2 || !colon && !afterDate {
		return false
	}
	second, fraction := 0, time.Duration(0)
	if c.skip(':') || !colon && c.skip('.') || packed && len(*c) > 0 && isDigit((*c)[0]) {
		if second, length = c.digits(2); length != 2 {
			return false
		}
		fraction = c.fraction()
	}
	hour, ok := c.halfOfDay(hour)
	s.HasClock = true
	s.Clock = time.Duration(hour*3600+minute*60+second)*time.Second + fraction
	return ok && minute < 60 && second <= 60 && s.Clock <= 24*time.Hour && c.zone(s)
}

// halfOfDay reads AM or PM, if there, and returns the hour out of 24.
func (c *cursor) halfOfDay(hour int) (int, bool) {
	c.skipAll(" ")
	switch {
	case len(*c) < 2:
	case c.skipWord("am") || c.skipWord("a.m."):
		return hour % 12, hour <= 12
	case c.skipWord("pm") || c.skipWord("p.m."):
		return hour%12 + 12, hour > 0 && hour < 24
	default:
		c.skipWord("uhr")
	}
	return hour, true
}

func (c *cursor) zone(s *Stamp) bool {
	if c.skipAll(" "); len(*c) == 0 {
		return true
	}
	name := c.word()
	switch string(name) {
	case "Z", "z", "UTC", "utc", "GMT", "":
	default:
		s.Zone = name
		return len(*c) == 0 && len(name) >= 3 && len(name) <= 5 && !slices.ContainsFunc(name, func(c byte) bool { return c > 'Z' })
	}
	s.HasOffset = true
	if len(*c) == 0 {
		return true
	}
	var ok bool
	s.Offset, ok = c.offset()
	// A name after the offset, as in "+0100 CET" or "+01:00[Europe/Berlin]", adds nothing.
	c.skipAll(" ")
	c.word()
	return ok && (len(*c) == 0 || (*c)[0] == '[' || (*c)[0] == '(')
}

func (c *cursor) offset() (time.Duration, bool) {
	c.skipAll(" ")
	sign := time.Minute
	if c.skip('-') {
		sign = -sign
	} else if !c.skip('+') {
		return 0, false
	}
	hours, length := c.digits(2)
	c.skip(':')
	minutes, minuteLength := c.digits(2)
	return time.Duration(hours*60+minutes) * sign, length > 0 && minuteLength != 1 && hours <= 14 && minutes < 60
}

// ParseOffset reads the "+05:30" or "-5" that text begins with.
func ParseOffset(text string) (time.Duration, bool) {
	c := cursor(text)
	return c.offset()
}

// A bare number is a stamp only from 1990 to 2100, where the units are far
// enough apart to be told by size.
const (
	firstUnix, lastUnix     = 631_152_000, 4_102_444_800
	firstSerial, lastSerial = 32_874, 73_051
	serialOfUnixEpoch       = 25_569
)

func countedStamp(text []byte) (Stamp, bool) {
	c := cursor(text)
	var whole int64
	for len(c) > 0 && isDigit(c[0]) && whole < math.MaxInt64/10 {
		digit, _ := c.digits(1)
		whole = whole*10 + int64(digit)
	}
	fraction := int64(c.fraction())
	if len(c) > 0 {
		return Stamp{}, false
	}
	if firstSerial <= whole && whole < lastSerial {
		// A serial date has too few digits to hit the second exactly.
		clock := time.Duration(fraction * 86400).Round(time.Millisecond)
		s := stampAt(time.Unix((whole-serialOfUnixEpoch)*86400, int64(clock)))
		s.Serial = true
		return s, true
	}
	for perSecond := int64(1); perSecond <= 1e9; perSecond *= 1000 {
		if seconds := whole / perSecond; firstUnix <= seconds && seconds < lastUnix {
			s := stampAt(time.Unix(0, whole*(1e9/perSecond)+fraction/perSecond))
			s.HasOffset = true
			return s, true
		}
	}
	return Stamp{}, false
}

func stampAt(t time.Time) Stamp {
	year, month, day := t.UTC().Date()
	date := Date{Parts: [3]int{year, int(month), day}, Order: YearFirst}
	return Stamp{Date: date, Clock: time.Duration(t.UnixNano()) % (24 * time.Hour), HasDate: true, HasClock: true}
}
