package trend

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/table/cell"
	"roomgate/gateway/platform/text"
)

const (
	// maxShown is how many bad rows of a file, or notes on it, are spelled out.
	maxShown = 10
	// maxListed is how many names a message or a list in the text report has.
	maxListed = 40
)

// Report says how the files were read.
type Report struct {
	Files   []*FileReport `json:"files"`
	BadRows int           `json:"bad_rows"`
}

// FileReport says how one file was read.
type FileReport struct {
	Path       string `json:"path"`
	HeaderLine int    `json:"header_line"`
	// Rows counts the rows of data, the bad ones too.
	Rows     int `json:"rows"`
	Readings int `json:"readings,omitempty"`
	Bookings int `json:"bookings,omitempty"`
	// From and To are the earliest and the latest stamp.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// Timezone is that of the stamps without an offset, if there are any.
	Timezone     string `json:"timezone,omitempty"`
	TimezoneFrom Origin `json:"timezone_from,omitempty"`
	// DateOrder is that of dates like 01/02/2024, if there are any.
	DateOrder cell.Order `json:"date_order,omitempty"`

	Taken   []Taken   `json:"taken"`
	Ignored []Ignored `json:"ignored,omitempty"`
	Renamed []Renamed `json:"renamed,omitempty"`
	Notes   []string  `json:"notes,omitempty"`
	// Skipped is footers, totals, comments and repeated headers.
	Skipped Lines `json:"skipped,omitzero"`
	// Bad is the rows with a cell that could not be read. Their other cells were.
	Bad Lines `json:"bad,omitzero"`
}

// Origin is where a time zone came from.
type Origin string

// The origins.
const (
	FromHeader  Origin = "header"
	FromOptions Origin = "option"
	FromDefault Origin = "default"
)

// Taken is a column, point or entity that was read.
type Taken struct {
	Name string `json:"name"`
	// As is a quantity, or a role such as "time".
	As string `json:"as"`
	// Units are those in the file. UnitAssumed is set if some values had none.
	Units       []drivers.Unit `json:"units,omitempty"`
	UnitAssumed bool           `json:"unit_assumed,omitempty"`
	Readings    int            `json:"readings,omitempty"`
	// Gaps counts empty cells and the likes of "No Data"; Flagged, values marked as faulty.
	Gaps    int `json:"gaps,omitempty"`
	Flagged int `json:"flagged,omitempty"`
}

// Ignored is a column, point or entity that was not read.
type Ignored struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Renamed is a room whose name is no valid id.
type Renamed struct {
	Name string    `json:"name"`
	Room record.ID `json:"room"`
}

// Lines counts lines of a file, and spells out the first few.
type Lines struct {
	Count int    `json:"count"`
	First []Line `json:"first"`
}

// Line is what there is to say about one line.
type Line struct {
	Number int    `json:"line"`
	Text   string `json:"text"`
}

func (l *Lines) add(number int, text func() string) {
	l.Count++
	if len(l.First) < maxShown {
		l.First = append(l.First, Line{number, text()})
	}
}

func (l *Lines) merge(other Lines) {
	l.Count += other.Count
	l.First = append(l.First, other.First[:min(len(other.First), maxShown-len(l.First))]...)
}

func (r *Report) add(file *FileReport) {
	r.Files = append(r.Files, file)
	r.BadRows += file.Bad.Count
}

// names returns all that --map could name.
func (r Report) names() (names []string) {
	for _, file := range r.Files {
		for _, t := range file.Taken {
			names = append(names, t.Name)
		}
		for _, i := range file.Ignored {
			names = append(names, i.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (f *FileReport) note(text string) {
	const more = "there is more to note than is shown"
	switch {
	case len(f.Notes) > 2*maxShown || slices.Contains(f.Notes, text):
	case len(f.Notes) == 2*maxShown:
		f.Notes = append(f.Notes, more)
	default:
		f.Notes = append(f.Notes, text)
	}
}

func (f *FileReport) cover(from, to time.Time) {
	if f.From.IsZero() || from.Before(f.From) {
		f.From = from
	}
	if to.After(f.To) {
		f.To = to
	}
}

// nothingRead is the error for a file without a single reading or booking.
func (f *FileReport) nothingRead(what string) error {
	if f.Bad.Count > 0 {
		first := f.Bad.First[0]
		return fmt.Errorf("%s:%d: %s; %d of %s are bad, and none has a %s", f.Path, first.Number, first.Text, f.Bad.Count, text.Count(f.Rows, "row"), what)
	}
	return fmt.Errorf("%s: has no %s in its %s; export a period that has data", f.Path, what, text.Count(f.Rows, "row"))
}

func truncate(text string) string {
	const longest = 80
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}

// quote makes a file's text safe and short enough for a terminal.
func quote(text string) string { return strconv.Quote(truncate(text)) }

func quoteAll[S ~string](names []S) string {
	var quoted []string
	for _, name := range names[:min(len(names), maxListed)] {
		quoted = append(quoted, quote(string(name)))
	}
	if len(names) > maxListed {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-maxListed))
	}
	return strings.Join(quoted, ", ")
}
