package history

import (
	"roomgate/gateway/model/record"
	"roomgate/ordering"
)

// Findings are what has been worked out from a transaction.
type Findings struct {
	// Estimate is nil when there is nothing to estimate from.
	Estimate *record.Estimate
	Queries  record.Queries
}

// AddTo puts them into a record.
func (f Findings) AddTo(rec *record.Transaction) {
	rec.Queries = f.Queries
	if f.Estimate != nil {
		rec.Occupancy, rec.Imputed = &f.Estimate.Occupancy, f.Estimate.Imputed
	}
}

// Describe fills in what the transaction itself says, reusing rec's memory.
func Describe(rec *record.Transaction, tx ordering.Transaction) {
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
