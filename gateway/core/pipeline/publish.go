package pipeline

import (
	"slices"

	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

// publish gives a transaction its estimate and its number, and puts it into
// the outbox and the history.
func (p *Pipeline) publish(tx ordering.Transaction) {
	room := p.rooms[tx.Room]
	rec := &p.record
	describe(rec, tx)
	found := p.examine(room, tx, rec.Values)
	p.complete(rec, room, found)

	rec.Seq = p.outbox.nextSeq()
	if !p.config.NoOutbox {
		p.scratch = appendQueued(p.scratch[:0], rec)
		p.writer.Enqueue(store.Seq(rec.Seq), p.scratch)
	}
	p.scratch = appendPast(p.scratch[:0], tx, found)
	p.past.Remember(store.Past{Room: store.Room(tx.Room), Slot: store.Slot(tx.Slot), Transaction: p.scratch}, tx.AfterGap)
	p.timings.released(rec, tx.Wait, p.virtual)
	if p.config.OnJoin != nil {
		p.config.OnJoin(tx)
	}
	if p.config.OnRecord != nil {
		p.config.OnRecord(rec)
	}
}

// findings are what has been worked out from a transaction.
type findings struct {
	// estimate is nil when there is nothing to estimate from.
	estimate *occupancy.Estimate
	queries  record.Queries
}

func (f findings) addTo(rec *record.Transaction) {
	if rec.Queries = f.queries; f.estimate != nil {
		rec.Occupancy, rec.Imputed = &f.estimate.Occupancy, f.estimate.Imputed
	}
}

func (p *Pipeline) examine(room *Room, tx ordering.Transaction, values record.Values) (f findings) {
	if room.estimator == nil {
		return f
	}
	inOrder, estimator := tx.Rev == 0 && !tx.Late || tx.Redone, room.estimator.Revise
	if inOrder {
		estimator = room.estimator.Next
	} else if tx.Rev > 0 {
		// What was found at first holds, unless the estimator still knows the slot.
		if _, f, _ = recall(p.past, tx.Room, tx.Slot); f.estimate != nil {
			f.estimate.Imputed = slices.DeleteFunc(f.estimate.Imputed, func(v record.Value) bool {
				_, measured := values.Get(v.Quantity)
				return measured
			})
		}
	}
	if estimate, ok := estimator(tx.Slot.Time(), values); ok {
		f.estimate = &estimate
	}
	if room.feedWindows(tx.Slot.Time(), values, f); inOrder {
		f.queries = room.advanceWindows(tx.Slot.Time(), p.config.Log)
	}
	return f
}

// describe fills in what the transaction itself says, reusing rec's memory.
func describe(rec *record.Transaction, tx ordering.Transaction) {
	*rec = record.Transaction{
		Version: record.Version, Time: tx.Slot.Time(), Room: record.ID(tx.Room),
		Rev: tx.Rev, Late: tx.Late, WaitMS: tx.Wait.Milliseconds(),
		Values: rec.Values[:0], Held: rec.Held[:0], Missing: rec.Missing[:0],
	}
	for _, v := range tx.Values {
		q := record.Quantity(v.Quantity)
		rec.Values = append(rec.Values, record.Value{Quantity: q, Number: v.Number})
		if v.Held {
			age := rec.Time.Sub(v.Stamp.Time())
			rec.Held = append(rec.Held, record.Value{Quantity: q, Number: float64(age.Milliseconds()) / 1000})
		}
		if v.Unsynced {
			rec.Clock = record.Unsynced
		}
	}
}

// complete fills in what the gateway, the room and the findings add.
func (p *Pipeline) complete(rec *record.Transaction, room *Room, found findings) {
	rec.Gateway, rec.Epoch, rec.Building, rec.Floor = p.config.Gateway, p.config.Epoch, room.Building, room.Floor
	for _, s := range room.Sensors {
		if _, ok := rec.Values.Get(record.Quantity(s.Quantity)); !ok {
			rec.Missing = append(rec.Missing, record.Quantity(s.Quantity))
		}
	}
	slices.Sort(rec.Missing)
	found.addTo(rec)
}
