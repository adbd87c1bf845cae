package config

import (
	"math"
	"slices"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/tomlfile"
)

const maxQueries = 32

func (l *loader) readQuery(t *tomlfile.Table) {
	q := record.Query{
		ID: readID(t, "id"), Quantity: record.Quantity(readID(t, "quantity")), Function: record.Function(t.String("function", "")),
		Above: t.Float("above", math.Inf(1)), Below: t.Float("below", math.Inf(-1)),
	}
	l.queries.declare(t, "id", q.ID)
	if !slices.Contains([]record.Function{record.Mean, record.Min, record.Max, record.Slope}, q.Function) {
		t.Reject("function", `is missing or unknown; write "mean", "min", "max" or "slope"`)
	}
	readWindow(t, &q)
	readHysteresis(t, &q)
	for _, id := range l.readQueryRooms(t, q.Quantity) {
		room := l.roomsByID[id]
		room.Queries = append(room.Queries, q)
		switch slots := q.Slots(room.Interval); {
		case slots > record.MaxWindow:
			t.Reject("window", "holds over %d transactions of room %q, which is the limit; shorten it", record.MaxWindow, id)
		case slots < 2 && q.Function == record.Slope:
			t.Reject("window", "holds one transaction of room %q, and a slope takes two; lengthen it", id)
		}
	}
}

func readWindow(t *tomlfile.Table, q *record.Query) {
	const forms = `write a time, as in window = "15m", or a number of transactions, as in window = 12`
	if t.IsInt("window") {
		q.Count = t.IntWithin("window", 2, 1, record.MaxWindow)
		return
	}
	q.Span = t.Duration("window", 0)
	if q.Span == 0 {
		t.Reject("window", "is missing or empty; %s", forms)
		q.Count = 2
	}
}

// readHysteresis defaults to a twentieth of the smaller limit.
func readHysteresis(t *tomlfile.Table, q *record.Query) {
	limited := q.HasLimit()
	if limited {
		q.Hysteresis = min(math.Abs(q.Above), math.Abs(q.Below), q.Above-q.Below) / 20
	}
	q.Hysteresis = t.Float("hysteresis", q.Hysteresis)
	switch {
	case q.Below >= q.Above:
		t.Reject("below", "%g is not under above, %g, so every value would cross; swap the two", q.Below, q.Above)
	case t.Has("hysteresis") && !limited:
		t.Reject("hysteresis", "has no effect without a limit; add above or below")
	case q.Hysteresis < 0 || 2*q.Hysteresis > q.Above-q.Below:
		t.Reject("hysteresis", "must be from 0 to half the way between below and above")
	}
}

// readQueryRooms defaults to every room.
func (l *loader) readQueryRooms(t *tomlfile.Table, q record.Quantity) (rooms []record.ID) {
	has := func(room record.ID) bool {
		_, measured := l.sources[roomQuantity{room, q}]
		return measured || q == record.HeadCount
	}
	if !t.Has("room") {
		for _, id := range l.rooms.inOrder {
			rooms = append(rooms, record.ID(id))
		}
		if !slices.ContainsFunc(rooms, has) && t.Valid("quantity") {
			t.Warn("quantity", "no room has %.70s, so the query gives nothing; check its spelling, or write %q for the head count", q, record.HeadCount)
		}
		return rooms
	}
	rooms = l.readSensorRooms(t)
	for _, room := range rooms {
		if !has(room) && t.Valid("quantity") {
			t.Warn("room", "%q has no %.70s, so the query gives nothing there; add a sensor, or leave the room out", room, q)
		}
	}
	return rooms
}
