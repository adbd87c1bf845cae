// Package query follows a function over a sliding window of one room's
// transactions. It has no clock or I/O.
package query

import (
	"cmp"
	"math"
	"slices"
	"time"

	"roomgate/gateway/model/record"
)

type point struct {
	// at and until are the first and the last slot that have it, in Unix nanoseconds.
	at, until int64
	// latest is the latest stamp that its reading may have.
	latest int64
	value  float64
}

// Window is a query at work in one room.
type Window struct {
	record.Query
	interval time.Duration
	points   []point
	Alert    bool
	// last is the latest result.
	last float64
}

// NewWindow returns an empty window over slots of this interval.
func NewWindow(q record.Query, interval time.Duration) *Window {
	return &Window{Query: q, interval: interval}
}

// Resume goes on from the results of an earlier run.
func (w *Window) Resume(results record.Queries) {
	w.Alert = false
	for _, r := range results {
		if r.ID == w.ID {
			w.Alert, w.last = r.Alert && w.HasLimit(), r.Value
		}
	}
}

// Hold takes a value of this age that stands in a slot. It stays in the window
// while it does, but counts once.
func (w *Window) Hold(slot time.Time, value float64, age time.Duration) {
	at, stamp := slot.UnixNano(), slot.Add(-age).UnixNano()
	if i := w.index(at) - 1; i >= 0 && w.points[i].value == value && stamp <= w.points[i].latest {
		w.points[i].until = max(w.points[i].until, at)
		return
	}
	w.add(point{at, at, stamp, value})
}

// Add takes a transaction's value, also that of a late or revised one.
func (w *Window) Add(slot time.Time, value float64) {
	at := slot.UnixNano()
	w.add(point{at, at, at + int64(w.interval/2), value})
}

// index returns that of the first point at or after a slot.
func (w *Window) index(at int64) int {
	i, _ := slices.BinarySearchFunc(w.points, at, func(p point, at int64) int { return cmp.Compare(p.at, at) })
	return i
}

func (w *Window) add(p point) {
	i := w.index(p.at)
	if i < len(w.points) && w.points[i].at == p.at {
		w.points[i].value, w.points[i].latest = p.value, p.latest
	} else {
		if i > 0 && w.points[i-1].until >= p.at { // It takes the place of a held value.
			p.until, w.points[i-1].until = w.points[i-1].until, p.at-int64(w.interval)
		}
		w.points = slices.Insert(w.points, i, p)
	}
	w.points = w.points[max(len(w.points)-min(w.Slots(w.interval), record.MaxWindow), 0):]
}

// Advance moves the window's end to a slot, and returns the result there, if
// the window has enough for one. An alert begins only once the window is at
// least as old as it is long, and while the sensor has a value, so "over the
// limit for 15 minutes" takes that long. It ends only when a result says so.
func (w *Window) Advance(slot time.Time) (record.QueryResult, bool) {
	end := slot.UnixNano()
	w.points = slices.DeleteFunc(w.points, func(p point) bool {
		return p.at > end || w.Span > 0 && p.until <= end-int64(w.Span) // Some lie ahead after a step of the clock.
	})
	value, ok := w.compute()
	if !ok {
		return record.QueryResult{ID: w.ID, Value: w.last, Alert: true}, w.Alert
	}
	w.last = value
	full := len(w.points) == w.Count || w.Span > 0 && time.Duration(end-w.points[0].at) >= w.Span-w.interval &&
		len(w.points) >= min(w.Slots(w.interval), 2)
	if w.Alert {
		w.Alert = value > w.Above-w.Hysteresis || value < w.Below+w.Hysteresis
	} else {
		w.Alert = full && w.points[len(w.points)-1].until >= end && (value > w.Above || value < w.Below)
	}
	return record.QueryResult{ID: w.ID, Value: value, Alert: w.Alert}, true
}

func (w *Window) compute() (result float64, ok bool) {
	n := float64(len(w.points))
	if n == 0 {
		return 0, false
	}
	least, most, mean, meanHour := math.Inf(1), math.Inf(-1), 0.0, 0.0
	hour := func(p point) float64 { return time.Duration(p.at - w.points[0].at).Hours() }
	for _, p := range w.points {
		least, most, mean, meanHour = min(least, p.value), max(most, p.value), mean+p.value/n, meanHour+hour(p)/n
	}
	switch w.Function {
	case record.Min:
		return least, true
	case record.Max:
		return most, true
	case record.Mean:
		result = mean
	case record.Slope:
		var together, spread float64
		for _, p := range w.points {
			together += (hour(p) - meanHour) * (p.value - mean)
			spread += (hour(p) - meanHour) * (hour(p) - meanHour)
		}
		result = together / spread
	}
	result = math.Round(result*1e4) / 1e4
	return result, !math.IsNaN(result) && !math.IsInf(result, 0)
}
