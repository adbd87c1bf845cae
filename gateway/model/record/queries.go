package record

import (
	"encoding/json"
	"maps"
	"slices"
)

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
