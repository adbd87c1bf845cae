package pipeline

import (
	"slices"

	"roomgate/gateway/internal/occupancy"
	"roomgate/gateway/record"
	"roomgate/ordering"
	"roomgate/store"
)

// publish gives a transaction its estimate and its number, and puts it into
// the outbox and the history.
func (p *Pipeline) publish(tx ordering.Transaction) {
	room := p.rooms[tx.Room]
	rec := &p.record
	describe(rec, tx)
	estimate := p.estimate(room, tx, rec.Values)
	p.complete(rec, room, estimate)

	rec.Seq = p.outbox.nextSeq()
	if !p.config.NoOutbox {
		p.scratch = appendQueued(p.scratch[:0], rec)
		p.writer.Enqueue(store.Seq(rec.Seq), p.scratch)
	}
	p.scratch = appendPast(p.scratch[:0], tx, estimate)
	p.writer.Remember(store.Past{Room: store.Room(tx.Room), Slot: store.Slot(tx.Slot), Transaction: p.scratch}, tx.AfterGap)
	if p.config.OnJoin != nil {
		p.config.OnJoin(tx)
	}
	if p.config.OnRecord != nil {
		p.config.OnRecord(rec)
	}
}

// estimate returns nil when there is nothing to estimate from.
func (p *Pipeline) estimate(room *Room, tx ordering.Transaction, values record.Values) *occupancy.Estimate {
	if room.estimator == nil {
		return nil
	}
	estimator := room.estimator.Next
	if tx.Rev > 0 || tx.Late {
		estimator = room.estimator.Revise
	}
	if estimate, ok := estimator(tx.Slot.Time(), values); ok {
		return &estimate
	}
	if tx.Rev > 0 {
		// The estimator has forgotten the slot, but its first word still holds.
		if _, earlier, ok := recall(p.writer, tx.Room, tx.Slot); ok && earlier != nil {
			earlier.Imputed = slices.DeleteFunc(earlier.Imputed, func(v record.Value) bool {
				_, measured := values.Get(v.Quantity)
				return measured
			})
			return earlier
		}
	}
	return nil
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

// complete fills in what the gateway, the room and the estimate add.
func (p *Pipeline) complete(rec *record.Transaction, room *Room, estimate *occupancy.Estimate) {
	rec.Gateway, rec.Epoch, rec.Building, rec.Floor = p.config.Gateway, p.config.Epoch, room.Building, room.Floor
	for _, s := range room.Sensors {
		if _, ok := rec.Values.Get(record.Quantity(s.Quantity)); !ok {
			rec.Missing = append(rec.Missing, record.Quantity(s.Quantity))
		}
	}
	slices.Sort(rec.Missing)
	if estimate != nil {
		rec.Occupancy, rec.Imputed = &estimate.Occupancy, estimate.Imputed
	}
}
