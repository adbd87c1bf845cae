package trend

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/table"
)

// DefaultRoom is the room of a file that names none.
const DefaultRoom record.ID = "room"

// Options holds what a file does not say itself. The zero value is usable.
type Options struct {
	// Timezone is for stamps without an offset; nil is UTC.
	Timezone *time.Location
	// Room is the room of a file that names none. In a file that names rooms,
	// it selects that one.
	Room      record.ID
	Maps      []Mapping
	DateOrder DateOrder
	Decimal   Decimal
	// Stdin is what the path "-" reads; nil is os.Stdin.
	Stdin io.Reader
}

// Flags registers the flags that fill o. Fields already set are the defaults.
func (o *Options) Flags(fs *flag.FlagSet) {
	fs.Func("timezone", "`zone` of stamps without an offset, such as Europe/Berlin (default UTC)", o.setTimezone)
	fs.Func("room", "`id` of the room in a file that names none; in one that names rooms, the one to read", o.setRoom)
	fs.Func("map", "take a column, point or entity for a quantity, as `QUANTITY=COLUMN[:UNIT]`; may be repeated", o.addMap)
	fs.Func("date-order", "`order` of day, month and year where the dates do not show it: dmy, mdy or ymd", o.setDateOrder)
	fs.Func("decimal", "decimal `mark` where the numbers do not show it: point or comma", o.setDecimal)
}

func (o *Options) setTimezone(name string) error {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return errors.New("unknown time zone; use a name such as Europe/Berlin, America/Chicago or UTC")
	}
	o.Timezone = zone
	return nil
}

func (o *Options) setRoom(name string) error {
	if strings.TrimSpace(name) == "" {
		return errors.New("give the room's name")
	}
	o.Room = roomID(table.Text([]byte(name)))
	return nil
}

func (o *Options) addMap(text string) error {
	m, err := ParseMapping(text)
	if err == nil {
		o.Maps = append(o.Maps, m)
	}
	return err
}

func (o *Options) setDateOrder(text string) error {
	switch order := DateOrder(strings.ToLower(text)); order {
	case DayFirst, MonthFirst, YearFirst:
		o.DateOrder = order
		return nil
	}
	return errors.New("use dmy, mdy or ymd")
}

func (o *Options) setDecimal(text string) error {
	switch mark := Decimal(strings.ToLower(text)); mark {
	case DecimalPoint, DecimalComma:
		o.Decimal = mark
		return nil
	}
	return errors.New("use point or comma")
}

// DateOrder says how to read 01/02/03. Empty leaves it to the file.
type DateOrder string

// The date orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd"
)

// Decimal says how to read 1,234. Empty leaves it to the file.
type Decimal string

// The decimal marks.
const (
	DecimalPoint Decimal = "point"
	DecimalComma Decimal = "comma"
)

// UsageError is an error that a flag would fix; its text names the flag.
// Find it with errors.As and a *UsageError.
type UsageError struct{ Message string }

func (e *UsageError) Error() string { return e.Message }

func usagef(format string, args ...any) error {
	return &UsageError{fmt.Sprintf(format, args...)}
}
