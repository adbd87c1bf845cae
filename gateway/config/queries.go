package config

import (
	"math"
	"slices"

	"roomgate/gateway/core/query"
	"roomgate/gateway/model/record"
)

const maxQueries = 32

// Query is a [[query]] table.
type Query struct {
	query.Query
	// Rooms are those that it applies to.
	Rooms []record.ID
}

func (l *loader) readQuery(t *table) {
	q := Query{Query: query.Query{
		ID: t.id("id", ""), Quantity: record.Quantity(t.id("quantity", "")), Function: query.Function(t.String("function", "")),
		Above: t.Float("above", math.Inf(1)), Below: t.Float("below", math.Inf(-1)),
	}}
	l.queries.declare(t, "id", q.ID)
	if !slices.Contains([]query.Function{query.Mean, query.Min, query.Max, query.Slope}, q.Function) {
		t.Reject("function", `is missing or unknown; write "mean", "min", "max" or "slope"`)
	}
	readWindow(t, &q.Query)
	readHysteresis(t, &q.Query)
	q.Rooms = l.readQueryRooms(t, q.Quantity)
	for _, id := range q.Rooms {
		switch slots := q.Slots(l.roomsByID[string(id)].Interval); {
		case slots > query.MaxPoints:
			t.Reject("window", "holds over %d transactions of room %q, which is the limit; shorten it", query.MaxPoints, id)
		case slots < 2 && q.Function == query.Slope:
			t.Reject("window", "holds one transaction of room %q, and a slope takes two; lengthen it", id)
		}
	}
	t.finish()
	l.config.Queries = append(l.config.Queries, q)
}

func readWindow(t *table, q *query.Query) {
	const forms = `write a time, as in window = "15m", or a number of transactions, as in window = 12`
	if n := t.get("window"); n != nil && n.kind == integerKind {
		q.Count = t.intWithin("window", 2, 1, query.MaxPoints)
	} else if q.Span = t.Duration("window", 0); q.Span == 0 {
		t.Reject("window", "is missing or empty; %s", forms)
		q.Count = 2
	}
}

// readHysteresis defaults to a twentieth of the smaller limit.
func readHysteresis(t *table, q *query.Query) {
	limited := q.HasLimit()
	if limited {
		q.Hysteresis = min(math.Abs(q.Above), math.Abs(q.Below), q.Above-q.Below) / 20
	}
	switch q.Hysteresis = t.Float("hysteresis", q.Hysteresis); {
	case q.Below >= q.Above:
		t.Reject("below", "%g is not under above, %g, so every value would cross; swap the two", q.Below, q.Above)
	case t.Has("hysteresis") && !limited:
		t.Reject("hysteresis", "has no effect without a limit; add above or below")
	case q.Hysteresis < 0 || 2*q.Hysteresis > q.Above-q.Below:
		t.Reject("hysteresis", "must be from 0 to half the way between below and above")
	}
}

// readQueryRooms defaults to every room.
func (l *loader) readQueryRooms(t *table, q record.Quantity) (rooms []record.ID) {
	has := func(room record.ID) bool {
		_, measured := l.sources[roomQuantity{room, q}]
		return measured || q == query.Occupancy
	}
	if !t.Has("room") {
		for _, room := range l.config.Rooms {
			rooms = append(rooms, room.ID)
		}
		if !slices.ContainsFunc(rooms, has) && t.sound("quantity") {
			l.warn(t.placeOf("quantity"), "no room has %.70s, so the query gives nothing; check its spelling, or write %q for the head count", q, query.Occupancy)
		}
		return rooms
	}
	rooms = l.readSensorRooms(t)
	for _, room := range rooms {
		if !has(room) && t.sound("quantity") {
			l.warn(t.placeOf("room"), "%q has no %.70s, so the query gives nothing there; add a sensor, or leave the room out", room, q)
		}
	}
	return rooms
}
