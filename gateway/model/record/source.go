package record

import (
	"strings"
	"time"
)

// Source is one quantity of one sensor in one room.
type Source struct {
	Quantity Quantity
	// Sensor is empty for a column of a file.
	Sensor ID
	// Further is set if the room has the quantity from an earlier source too.
	Further bool
	// Aggregate is empty for the one that suits the quantity.
	Aggregate Aggregate
	// Hold, if set, is how long a value stands.
	Hold *time.Duration
	// Polled is set if the gateway asks for its values.
	Polled bool
}

// Aggregate is how a sensor's readings make a slot's value.
type Aggregate string

// The aggregates. All but Nearest take the readings since the slot before.
const (
	Nearest   Aggregate = "nearest"
	MeanOfAll Aggregate = "mean"
	MinOfAll  Aggregate = "min"
	MaxOfAll  Aggregate = "max"
	SumOfAll  Aggregate = "sum"
)

// SourceName tells a room's sources apart in the store: the quantity, and for a
// further source "@" and the sensor. So a second sensor leaves the first its past.
type SourceName string

// Name returns the source's.
func (s Source) Name() SourceName {
	if s.Further {
		return SourceName(string(s.Quantity) + "@" + string(s.Sensor))
	}
	return SourceName(s.Quantity)
}

// Quantity returns what the source measures.
func (n SourceName) Quantity() Quantity {
	q, _, _ := strings.Cut(string(n), "@")
	return Quantity(q)
}

// IsTotal reports whether its readings are a counter's running total.
func (s Source) IsTotal() bool { return s.Quantity.IsCounter() && s.Aggregate == "" }
