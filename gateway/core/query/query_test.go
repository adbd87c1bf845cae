package query

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/model/record"
)

const interval = 5 * time.Minute

var none = math.Inf(1)

func slot(n int) time.Time { return time.Unix(0, 0).Add(time.Duration(n+1000) * interval) }

// follow gives a value a slot, "-" for none and "=" for a held one, and returns the results, "!" for an alert.
func follow(q record.Query, values string) string {
	w := NewWindow(q, interval)
	var results []string
	var last float64
	var lastAt time.Time
	for i, word := range strings.Fields(values) {
		if value, err := strconv.ParseFloat(word, 64); err == nil {
			w.Add(slot(i), value)
			last, lastAt = value, slot(i)
		} else if word == "=" {
			w.Hold(slot(i), last, slot(i).Sub(lastAt))
		}
		switch r, ok := w.Advance(slot(i)); {
		case !ok:
			results = append(results, "-")
		case r.Alert:
			results = append(results, fmt.Sprint(r.Value, "!"))
		default:
			results = append(results, fmt.Sprint(r.Value))
		}
	}
	return strings.Join(results, " ")
}

func TestWindows(t *testing.T) {
	const quarter = 15 * time.Minute
	for _, tc := range []struct {
		query        record.Query
		values, want string
	}{
		{record.Query{Function: record.Mean, Count: 2, Above: none, Below: -none}, "1 2 - - - 6", "1 1.5 1.5 1.5 1.5 4"},
		{record.Query{Function: record.Max, Span: quarter, Above: none, Below: -none}, "9 2 - - - 6", "9 9 9 2 - 6"},
		{record.Query{Function: record.Slope, Span: quarter, Above: none, Below: -none}, "400 410 - 430 430", "- 120 120 120 0"},
		{
			record.Query{Function: record.Min, Span: quarter, Above: 1200, Below: -none, Hysteresis: 50},
			"1300 1300 1300 1160 1300 1150 1300 1300 1300", "1300 1300 1300! 1160! 1160! 1150 1150 1150 1300!",
		},
		{record.Query{Function: record.Min, Span: quarter, Above: 1200, Below: -none}, "400 - - 1300 1300 1300", "400 400 400 1300 1300 1300!"},
		{record.Query{Function: record.Min, Span: quarter, Above: 1200, Below: -none}, "1300 - - -", "1300 1300 1300 -"},
		{record.Query{Function: record.Min, Span: quarter, Above: 1200, Below: -none}, "1300 1300 1300 - - - - 900", "1300 1300 1300! 1300! 1300! 1300! 1300! 900"},
		{record.Query{Function: record.Min, Span: quarter, Above: 1200, Below: -none}, "2600 = = = = -", "2600 2600 2600 2600 2600 2600"},
		{record.Query{Function: record.Min, Span: quarter, Above: 1200, Below: -none}, "400 = = = 2600 = = =", "400 400 400 400 400 400 2600 2600"},
		{
			record.Query{Function: record.Min, Span: quarter, Above: 1200, Below: -none},
			"1300 = = = 1400 = = = 900", "1300 1300 1300 1300 1300! 1300! 1400! 1400! 900",
		},
		{record.Query{Function: record.Min, Span: quarter, Above: 1200, Below: -none}, "400 1300 1400 = =", "400 400 400 1300! 1400!"},
		{record.Query{Function: record.Mean, Count: 2, Above: none, Below: -none}, "1 = = 4 =", "1 1 1 2.5 2.5"},
		{record.Query{Function: record.Max, Count: 1, Above: none, Below: 18, Hysteresis: 1}, "18 17 18.5 19", "18 17! 18.5! 19"},
		{record.Query{Function: record.Mean, Count: 2, Above: none, Below: -none}, "1e308 1e308", "- -"},
	} {
		if got := follow(tc.query, tc.values); got != tc.want {
			t.Errorf("%+v of %s: %s, want %s", tc.query, tc.values, got, tc.want)
		}
	}
}

func TestLateValueCountsFromThenOn(t *testing.T) {
	w := NewWindow(record.Query{Function: record.Mean, Count: 3, Above: none, Below: -none}, interval)
	for _, add := range [][2]int{{1, 10}, {3, 30}, {2, 99}, {2, 20}, {0, 1000}} {
		w.Add(slot(add[0]), float64(add[1]))
	}
	if r, _ := w.Advance(slot(3)); r.Value != 20 {
		t.Errorf("the mean is %v, want 20", r.Value)
	}
}
