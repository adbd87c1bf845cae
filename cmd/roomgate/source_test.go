package main

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/platform/table/cell"
	"roomgate/gateway/platform/text"
)

func parseFileFlags(args ...string) (o trend.Options, err error) {
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	fileFlags(flags, &o)
	err = flags.Parse(args)
	return o, err
}

func TestFileFlags(t *testing.T) {
	got, err := parseFileFlags("--timezone=UTC", "--room=Room 2", "--map=co2=a", "--map=temperature=b:F", "--date-order=MDY", "--decimal=Comma", "--encoding=cp850")
	cp850, _ := text.ParseEncoding("cp850")
	want := trend.Options{
		Timezone: time.UTC, Room: "Room-2", DateOrder: cell.MonthFirst, Decimal: cell.Comma, Encoding: cp850,
		Maps: []trend.Mapping{{Quantity: "co2", Column: "a"}, {Quantity: "temperature", Column: "b", Unit: "°F"}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}

func TestBadFileFlags(t *testing.T) {
	for arg, says := range map[string]string{
		"--timezone=Mars/Olympus": "Europe/Berlin", "--date-order=us": "dmy, mdy or ymd", "--decimal=.": "point or comma",
		"--map=co2": "QUANTITY=COLUMN", "--map=a b=c": "QUANTITY=COLUMN", "--map=co2=x:F": "not a unit of co2", "--room=": "name",
		"--encoding=ansi": "unknown encoding; use utf-8",
	} {
		if _, err := parseFileFlags(arg); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", arg, err, says)
		}
	}
}
