package main

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/platform/table/cell"
	"roomgate/gateway/platform/text"
)

// fileFlags defines the flags for what a file of readings does not say itself.
func fileFlags(flags *pflag.FlagSet, o *trend.Options) {
	flags.Func("timezone", "`zone` of stamps without an offset, such as Europe/Berlin (default UTC)", func(name string) (err error) {
		o.Timezone, err = time.LoadLocation(name)
		if err != nil || name == "" {
			return errors.New("unknown time zone; use a name such as Europe/Berlin, America/Chicago or UTC")
		}
		return nil
	})
	flags.Func("room", "`id` of the room in a file that names none; in one that names rooms, the one to read", func(name string) error {
		if strings.TrimSpace(name) == "" {
			return errors.New("give the room's name")
		}
		o.Room = trend.RoomID(name)
		return nil
	})
	flags.Func("map", "take a column, point or entity for a quantity, as `QUANTITY=COLUMN[:UNIT]`; may be repeated", func(value string) error {
		m, err := trend.ParseMapping(value)
		o.Maps = append(o.Maps, m)
		return err
	})
	flags.Func("date-order", "`order` of day, month and year where the dates do not show it: dmy, mdy or ymd", func(order string) error {
		o.DateOrder = cell.Order(strings.ToLower(order))
		if o.DateOrder != cell.DayFirst && o.DateOrder != cell.MonthFirst && o.DateOrder != cell.YearFirst {
			return errors.New("use dmy, mdy or ymd")
		}
		return nil
	})
	flags.Func("decimal", "decimal `mark` where the numbers do not show it: point or comma", func(name string) error {
		o.Decimal = map[string]cell.Mark{"point": cell.Point, "comma": cell.Comma}[strings.ToLower(name)]
		if o.Decimal == 0 {
			return errors.New("use point or comma")
		}
		return nil
	})
	flags.Func("encoding", "`name` of the files' encoding, if not UTF-8, Windows-1252 or UTF-16 with a byte-order mark", func(name string) (err error) {
		o.Encoding, err = text.ParseEncoding(name)
		return err
	})
}
