package record

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"
)

// MaxWindow is the most transactions in a window.
const MaxWindow = 10_000

// HeadCount stands for the estimated head count in place of a quantity.
const HeadCount Quantity = "occupancy"

// Function makes one number of a window.
type Function string

// The functions. Slope is the least-squares change per hour.
const (
	Mean  Function = "mean"
	Min   Function = "min"
	Max   Function = "max"
	Slope Function = "slope"
)

// Query is a function over a sliding window of a room's transactions.
type Query struct {
	ID       ID
	Quantity Quantity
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
	return int(min((q.Span+interval-1)/interval, MaxWindow+1))
}

// QueryResult is what a query over a room's latest transactions gives.
type QueryResult struct {
	ID    ID      `json:"-"`
	Value float64 `json:"value"`
	// Alert is set from when the value crosses the query's limit until it is
	// back by the hysteresis.
	Alert bool `json:"alert,omitempty"`
}

// Queries is a JSON object from a query's id to its result.
type Queries []QueryResult

// MarshalJSON writes the results as one object.
func (qs Queries) MarshalJSON() ([]byte, error) { return qs.appendJSON(nil), nil }

// UnmarshalJSON reads an object of results, and sorts it by id.
func (qs *Queries) UnmarshalJSON(data []byte) error {
	var results map[ID]QueryResult
	err := json.Unmarshal(data, &results)
	*qs = nil
	for _, id := range slices.Sorted(maps.Keys(results)) {
		*qs = append(*qs, QueryResult{id, results[id].Value, results[id].Alert})
	}
	return err
}

func (qs Queries) appendJSON(b []byte) []byte {
	b = append(b, '{')
	for i, q := range qs {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendNumber(append(appendString(b, q.ID), `:{"value":`...), q.Value)
		if q.Alert {
			b = append(b, `,"alert":true`...)
		}
		b = append(b, '}')
	}
	return append(b, '}')
}
