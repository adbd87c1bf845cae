package history

import (
	"time"

	"roomgate/gateway/core/internal/codec"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

// Append writes a transaction as the store holds it, with what was worked out from it.
func Append(b []byte, tx ordering.Transaction, f Findings) []byte {
	b = codec.AppendFlags(b, tx.Late, tx.AfterGap, f.Estimate != nil, tx.ByStamps)
	b = codec.AppendInt(codec.AppendInt(codec.AppendInt(b, tx.Rev), tx.Passed), tx.Wait)
	b = codec.AppendInt(codec.AppendValues(b, tx.Values, tx.Slot), len(f.Queries))
	for _, q := range f.Queries {
		b = codec.AppendFlags(codec.AppendFloat(codec.AppendText(b, q.ID), q.Value), q.Alert)
	}
	if f.Estimate == nil {
		return b
	}
	o := f.Estimate.Occupancy
	b = codec.AppendText(codec.AppendFloat(codec.AppendInt(b, o.Count), o.Confidence), o.Model)
	b = codec.AppendInt(b, len(f.Estimate.Imputed))
	for _, v := range f.Estimate.Imputed {
		b = codec.AppendFloat(codec.AppendQuantity(b, v.Quantity), v.Number)
	}
	return b
}

func readHead(d *codec.Decoder, past store.Past) (tx ordering.Transaction, estimated bool) {
	tx = ordering.Transaction{Room: ordering.RoomID(past.Room), Slot: ordering.Stamp(past.Slot)}
	d.Flags(&tx.Late, &tx.AfterGap, &estimated, &tx.ByStamps)
	tx.Rev, tx.Passed, tx.Wait = int(d.Int()), time.Duration(d.Int()), time.Duration(d.Int())
	return tx, estimated
}

// DecodeHead leaves out the values.
func DecodeHead(past store.Past) (ordering.Transaction, bool) {
	d := codec.Decoder{Rest: past.Transaction}
	tx, _ := readHead(&d, past)
	return tx, !d.Bad
}

// Decode undoes Append, unless the entry is damaged.
func Decode(past store.Past) (_ ordering.Transaction, f Findings, ok bool) {
	d := codec.Decoder{Rest: past.Transaction}
	tx, estimated := readHead(&d, past)
	tx.Values = d.Values(tx.Slot)
	for range d.Count() {
		q := record.QueryResult{ID: record.ID(d.Text()), Value: d.Float()}
		d.Flags(&q.Alert)
		f.Queries = append(f.Queries, q)
	}
	if estimated {
		f.Estimate = &record.Estimate{Occupancy: record.NewOccupancy(int(d.Int()), d.Float(), record.Model(d.Text()))}
		for range d.Count() {
			f.Estimate.Imputed = append(f.Estimate.Imputed, record.Value{Quantity: d.Quantity(), Number: d.Float()})
		}
	}
	return tx, f, !d.Bad
}

func appendLabel(b []byte, label Label) []byte {
	b = codec.AppendInt(codec.AppendInt(b, ordering.StampOf(label.Start)), ordering.StampOf(label.End))
	return codec.AppendInt(codec.AppendText(b, label.Room), label.People)
}

// DecodeLabel reads a stored label.
func DecodeLabel(data []byte) (Label, bool) {
	d := codec.Decoder{Rest: data}
	label := Label{
		Start: ordering.Stamp(d.Int()).Time(), End: ordering.Stamp(d.Int()).Time(),
		Room: record.ID(d.Text()), People: int(d.Int()),
	}
	return label, !d.Bad
}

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
