package pipeline

import (
	"context"
	"slices"
	"time"

	"roomgate/gateway/core/internal/tally"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
)

const (
	// stateHold is how long a state or a counter stands after its sensor was last
	// heard. Those on a battery send a sign of life at least daily.
	stateHold = 25 * time.Hour
	// occupiedHold is that of motion or presence that is on.
	occupiedHold = 3 * time.Hour
	// briefOutage is the longest wait after which a pulse without a stamp still
	// counts, or two intervals if that is longer.
	briefOutage = 10 * time.Minute
)

// source is a sensor's quantity at work in a room.
type source struct {
	record.Source
	name  ordering.Quantity
	total tally.Total
	// arrived is the latest stamp that arrival has given it.
	arrived ordering.Stamp
}

var aggregates = map[record.Aggregate]ordering.Aggregate{
	record.MeanOfAll: ordering.Mean, record.MinOfAll: ordering.Min, record.MaxOfAll: ordering.Max, record.SumOfAll: ordering.Sum,
}

// sensorFor fills in what the configuration leaves to the quantity, or to experience.
func sensorFor(s record.Source) ordering.Sensor {
	sensor := ordering.Sensor{Quantity: ordering.Quantity(s.Name()), Aggregate: aggregates[s.Aggregate], Polled: s.Polled}
	switch {
	case s.IsTotal():
		sensor.Aggregate = ordering.Latest
	case s.Quantity.IsState() && s.Aggregate == "":
		sensor.Aggregate = ordering.State
	}
	switch {
	case s.Hold != nil:
		sensor.Hold = *s.Hold
	case s.Quantity == record.Motion, s.Quantity == record.Presence:
		sensor.Hold, sensor.HoldOn = stateHold, occupiedHold
	case s.Quantity.Stands():
		sensor.Hold = stateHold
	default:
		sensor.Learns = !s.Polled
	}
	return sensor
}

// source returns the one that an event is of, or nil. Without a sensor, that is
// the quantity's first.
func (r *room) source(q record.Quantity, sensor record.ID) *source {
	for i := 0; r != nil && i < len(r.sources); i++ {
		if s := &r.sources[i]; s.Quantity == q && (sensor == "" || s.Sensor == sensor) {
			return s
		}
	}
	return nil
}

// misleads reports whether a value is not what the estimator would take it for: a
// sum that lacks a part, or a counter that is no total.
func (r *room) misleads(q record.Quantity, partial []record.Quantity) bool {
	return quantity.IsAdditive(q) && slices.Contains(partial, q) ||
		q.IsCounter() && slices.ContainsFunc(r.sources, func(s source) bool { return s.Quantity == q && s.total.KeepsFalling() })
}

// Holds returns how long a sensor's values stand, for those of which that is known.
// A battery's level comes only with other news.
func (l *Live) Holds(sensor record.ID, rooms []record.ID) (holds []time.Duration) {
	_ = l.call(context.Background(), func() error { // A pipeline that has stopped knows none.
		for _, id := range rooms {
			room := l.pipeline.rooms[ordering.RoomID(id)]
			for i := 0; room != nil && i < len(room.sources); i++ {
				s := &room.sources[i]
				if hold, known := l.pipeline.machine.Hold(ordering.RoomID(id), s.name); known && s.Sensor == sensor && s.Quantity != record.Battery {
					holds = append(holds, hold)
				}
			}
		}
		return nil
	})
	return holds
}
