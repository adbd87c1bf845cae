package main

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/config"
	"roomgate/gateway/model/record"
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

func TestFlagsForTheSizeOfARoom(t *testing.T) {
	cfg, err := config.Parse("a.toml", []byte("room = [{id = 'lab', volume = 150, max_air_flow = 400}, {id = 'hall', capacity = 100}]"), nil)
	if err != nil {
		t.Fatal(err)
	}
	// Volume, capacity and air flow of lab, hall and a room that is not configured.
	for args, want := range map[string]string{
		"":                          "150 0 400, 700 100 0, 150 0 0",
		"--capacity=10":             "150 10 400, 70 10 0, 70 10 0",
		"--capacity=10 --volume=90": "90 10 400, 90 10 0, 90 10 0",
		"--max-air-flow=250L/s":     "150 0 900, 700 100 900, 150 0 900",
		"--capacity=0":              "from 1 to 10000",
		"--capacity=2.5":            "whole number",
		"--max-air-flow=90%":        `"900 m3/h"`,
	} {
		cmd := new(cobra.Command)
		s := sourceFlags(cmd)
		s.Config = cfg
		var rooms []string
		err := cmd.Flags().Parse(strings.Fields(args))
		for _, id := range []record.ID{"lab", "hall", "other"} {
			r := s.Room(id)
			rooms = append(rooms, fmt.Sprint(r.Volume, r.Capacity, r.MaxAirFlow))
		}
		if got := strings.Join(rooms, ", "); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", args, got, err, want)
		}
	}
}
