package archive

import (
	"slices"
	"time"

	"roomgate/gateway/internal/pipeline"
	"roomgate/gateway/record"
)

// HeadCounts holds each room's labels, a later one before an earlier.
type HeadCounts map[record.ID][]pipeline.Label

// NewHeadCounts takes labels of which the later holds where two overlap.
func NewHeadCounts(labels []pipeline.Label) HeadCounts {
	counts := HeadCounts{}
	for _, label := range slices.Backward(labels) {
		counts[label.Room] = append(counts[label.Room], label)
	}
	return counts
}

// Apply returns values with the head count of the label that covers the slot,
// if one does. A person's count overrules a counter's.
func (c HeadCounts) Apply(room record.ID, slot time.Time, values record.Values) record.Values {
	for _, label := range c[room] {
		if !slot.Before(label.Start) && slot.Before(label.End) {
			values = slices.DeleteFunc(values, func(v record.Value) bool { return v.Quantity == record.People })
			return append(values, record.Value{Quantity: record.People, Number: float64(label.People)})
		}
	}
	return values
}
