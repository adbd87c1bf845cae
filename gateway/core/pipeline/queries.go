package pipeline

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"roomgate/gateway/core/history"
	"roomgate/gateway/core/query"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
)

// openWindows fills a room's windows from its history, so that a restart
// neither raises an alert again nor starts its minutes over.
func (p *Pipeline) openWindows(room *room, state ordering.RoomState) {
	slots := 0
	for _, q := range slices.SortedFunc(slices.Values(room.Queries), func(a, b record.Query) int { return cmp.Compare(a.ID, b.ID) }) {
		room.windows = append(room.windows, query.NewWindow(q, room.Interval))
		hold, _ := p.machine.Hold(ordering.RoomID(room.ID), ordering.Quantity(q.Quantity))
		skipped := min(int(hold/room.Interval), record.MaxWindow) // between two readings, at most
		slots = max(slots, min(q.Slots(room.Interval)+skipped*max(q.Count, 1), record.MaxWindow))
	}
	var rec record.Transaction
	for back := slots - 1; state.Started && back >= 0; back-- {
		slot := state.Last - ordering.Stamp(back)*ordering.Stamp(room.Interval)
		tx, found, ok := recall(p.past, ordering.RoomID(room.ID), max(slot, 0))
		if !ok || tx.Slot != slot {
			continue
		}
		history.Describe(&rec, tx)
		room.feedWindows(&rec, found)
		for _, w := range room.windows {
			if !tx.Late {
				w.Resume(found.Queries)
			}
		}
	}
}

func (r *room) feedWindows(rec *record.Transaction, found history.Findings) {
	for _, w := range r.windows {
		value, ok := rec.Values.Get(w.Quantity)
		age, held := rec.Held.Get(w.Quantity)
		switch {
		case w.Quantity == record.HeadCount && found.Estimate != nil:
			w.Add(rec.Time, float64(found.Estimate.Occupancy.Count))
		case held && !w.Quantity.Stands():
			w.Hold(rec.Time, value, time.Duration(math.Round(age*1000))*time.Millisecond)
		case ok:
			w.Add(rec.Time, value)
		}
	}
}

func (r *room) advanceWindows(slot time.Time, log *slog.Logger) (results record.Queries) {
	for _, w := range r.windows {
		before := w.Alert
		result, ok := w.Advance(slot)
		if !ok {
			continue
		}
		results = append(results, result)
		if result.Alert == before {
			continue
		}
		news := fmt.Sprintf("the %s of %s is %g at %s", w.Function, w.Quantity, result.Value, slot.Format(time.RFC3339))
		switch {
		case !result.Alert:
			log.Info(news+", and so within its limit again", "room", r.ID, "query", w.ID)
		case result.Value > w.Above:
			log.Warn(fmt.Sprintf("%s, above %g", news, w.Above), "room", r.ID, "query", w.ID)
		default:
			log.Warn(fmt.Sprintf("%s, below %g", news, w.Below), "room", r.ID, "query", w.ID)
		}
	}
	return results
}
