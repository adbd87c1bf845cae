package history

import (
	"slices"
	"time"

	"roomgate/gateway/model/record"
)

// HeadCounts holds each room's labels, a later one before an earlier.
type HeadCounts map[record.ID][]Label

// NewHeadCounts takes labels of which the later holds where two overlap.
func NewHeadCounts(labels []Label) HeadCounts {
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
			return WithPeople(values, label.People)
		}
	}
	return values
}

// WithPeople sets the head count among values that are sorted by quantity.
func WithPeople(values record.Values, people int) record.Values {
	values = slices.DeleteFunc(values, func(v record.Value) bool { return v.Quantity == record.People })
	values = append(values, record.Value{Quantity: record.People, Number: float64(people)})
	values.Sort()
	return values
}
