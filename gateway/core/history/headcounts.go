package history

import (
	"slices"
	"time"

	"roomgate/gateway/model/record"
)

// withHeadCount returns values with the count of the last of a room's labels that
// covers the slot, if one does. A person's count overrules a counter's.
func withHeadCount(labels []Label, slot time.Time, values record.Values) record.Values {
	for _, label := range slices.Backward(labels) {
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
