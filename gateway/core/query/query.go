// Package query follows a function over a sliding window of one room's
// transactions. It has no clock or I/O.
package query

import (
	"math"
	"slices"
	"time"

	"roomgate/gateway/model/record"
)

// MaxPoints is the most transactions in a window.
const MaxPoints = 10_000

// Occupancy stands for the estimated head count in place of a quantity.
const Occupancy record.Quantity = "occupancy"

// Function makes one number of a window.
type Function string

// The functions. Slope is the least-squares change per hour.
const (
	Mean  Function = "mean"
	Min   Function = "min"
	Max   Function = "max"
	Slope Function = "slope"
)

// Query is what to compute.
type Query struct {
	ID       record.ID
	Quantity record.Quantity
	Function Function
	// The window is Count transactions that have the quantity, or else those
	// of the last Span.
	Count int
	Span  time.Duration
	// Above and Below are infinite where there is no limit.
	Above, Below float64
	Hysteresis   float64
}

// HasLimit reports whether the query can raise an alert.
func (q Query) HasLimit() bool { return !math.IsInf(q.Above, 0) || !math.IsInf(q.Below, 0) }

// Slots returns how many slots the window covers if none lacks a value.
func (q Query) Slots(interval time.Duration) int {
	if q.Count > 0 {
		return q.Count
	}
	return int(min((q.Span+interval-1)/interval, MaxPoints+1))
}

type point struct {
	at    int64 // Unix nanoseconds
	value float64
}

// Window is a query at work in one room.
type Window struct {
	Query
	interval time.Duration
	points   []point
	// Alert may be set to go on from an earlier run.
	Alert bool
}

// NewWindow returns an empty window over slots of this interval.
func NewWindow(q Query, interval time.Duration) *Window { return &Window{Query: q, interval: interval} }

// Add takes a transaction's value, also that of a late or revised one.
func (w *Window) Add(slot time.Time, value float64) {
	p := point{slot.UnixNano(), value}
	i := len(w.points)
	for i > 0 && w.points[i-1].at >= p.at {
		i--
	}
	if i < len(w.points) && w.points[i].at == p.at {
		w.points[i] = p
	} else {
		w.points = slices.Insert(w.points, i, p)
	}
	w.points = w.points[max(len(w.points)-min(w.Slots(w.interval), MaxPoints), 0):]
}

// Advance moves the window's end to a slot, and returns the result there, if
// the window has enough for one. An alert begins only once the window is at
// least as old as it is long, and on a fresh value, so "over the limit for 15
// minutes" takes that long.
func (w *Window) Advance(slot time.Time) (record.QueryResult, bool) {
	end := slot.UnixNano()
	w.points = slices.DeleteFunc(w.points, func(p point) bool {
		return p.at > end || w.Span > 0 && p.at <= end-int64(w.Span) // Some lie ahead after a step of the clock.
	})
	value, ok := w.compute()
	if !ok {
		w.Alert = false
		return record.QueryResult{}, false
	}
	full := len(w.points) == w.Count || w.Span > 0 && time.Duration(end-w.points[0].at) >= w.Span-w.interval
	if w.Alert {
		w.Alert = value > w.Above-w.Hysteresis || value < w.Below+w.Hysteresis
	} else {
		w.Alert = full && w.points[len(w.points)-1].at == end && (value > w.Above || value < w.Below)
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
	case Min:
		return least, true
	case Max:
		return most, true
	case Mean:
		result = mean
	case Slope:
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
