package pipeline

import (
	"slices"

	"roomgate/gateway/core/history"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

// publish gives a transaction its estimate and its number, and puts it into
// the outbox and the history.
func (p *Pipeline) publish(tx ordering.Transaction) {
	room := p.rooms[tx.Room]
	rec := &p.record
	history.Describe(rec, tx)
	found := p.examine(room, tx, rec.Values)
	p.complete(rec, room.Room, found)

	p.outbox.Number(rec)
	if !p.config.NoOutbox {
		p.outbox.Enqueue(rec)
	}
	p.scratch = history.Append(p.scratch[:0], tx, found)
	p.past.Remember(store.Past{Room: store.Room(tx.Room), Slot: store.Slot(tx.Slot), Transaction: p.scratch}, tx.AfterGap)
	p.timings.released(rec, tx.Wait, p.virtual)
	if p.config.OnJoin != nil {
		p.config.OnJoin(tx)
	}
	if p.config.OnRecord != nil {
		p.config.OnRecord(rec)
	}
}

func (p *Pipeline) examine(room *room, tx ordering.Transaction, values record.Values) (f history.Findings) {
	if room.estimator == nil {
		return f
	}
	inOrder, estimator := tx.Rev == 0 && !tx.Late || tx.Redone, room.estimator.Revise
	if inOrder {
		estimator = room.estimator.Next
	} else if tx.Rev > 0 {
		// What was found at first holds, unless the estimator still knows the slot.
		_, f, _ = recall(p.past, tx.Room, tx.Slot)
		if f.Estimate != nil {
			f.Estimate.Imputed = slices.DeleteFunc(f.Estimate.Imputed, func(v record.Value) bool {
				_, measured := values.Get(v.Quantity)
				return measured
			})
		}
	}
	if estimate, ok := estimator(tx.Slot.Time(), values); ok {
		f.Estimate = &estimate
	}
	room.feedWindows(tx.Slot.Time(), values, f)
	if inOrder {
		f.Queries = room.advanceWindows(tx.Slot.Time(), p.config.Log)
	}
	return f
}

// complete fills in what the gateway, the room and the findings add.
func (p *Pipeline) complete(rec *record.Transaction, room record.Room, found history.Findings) {
	rec.Gateway, rec.Epoch, rec.Building, rec.Floor = p.config.Gateway, p.config.Epoch, room.Building, room.Floor
	for _, q := range room.Quantities {
		if _, ok := rec.Values.Get(q); !ok {
			rec.Missing = append(rec.Missing, q)
		}
	}
	slices.Sort(rec.Missing)
	found.AddTo(rec)
}
