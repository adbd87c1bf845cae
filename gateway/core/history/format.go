package history

import (
	"math"
	"time"

	"roomgate/gateway/core/internal/codec"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

// Append writes a transaction as the store holds it, with what was worked out from it.
func Append(b []byte, tx ordering.Transaction, f Findings) []byte {
	has := partsOf(f)
	if f.Imported {
		tx.Rev = importedRev
	}
	b = codec.AppendFlags(b, tx.Late, tx.AfterGap, has.estimate, tx.ByStamps, has.bounds, has.airChanges, has.seconds, has.nanoseconds)
	b = codec.AppendInt(codec.AppendInt(codec.AppendInt(b, tx.Rev), tx.Passed), tx.Wait)
	if has.seconds {
		b = codec.AppendInt(b, f.Interval/time.Second)
	} else if has.nanoseconds {
		b = codec.AppendInt(b, f.Interval)
	}
	b = codec.AppendInt(codec.AppendValues(b, tx.Values, tx.Slot), len(f.Queries))
	for _, q := range f.Queries {
		b = codec.AppendFlags(codec.AppendFloat(codec.AppendText(b, q.ID), q.Value), q.Alert)
	}
	if f.Estimate == nil {
		return b
	}
	o := f.Estimate.Occupancy
	b = codec.AppendInt(b, o.Count)
	if has.bounds { // The shorter confidence makes up for their bytes.
		b = appendHundredths(codec.AppendInt(codec.AppendInt(b, o.Count-*o.Low), *o.High-o.Count), o.Confidence)
	} else {
		b = codec.AppendFloat(b, o.Confidence)
	}
	b = codec.AppendInt(codec.AppendText(b, o.Model), len(f.Estimate.Imputed))
	for _, v := range f.Estimate.Imputed {
		b = codec.AppendFloat(codec.AppendQuantity(b, v.Quantity), v.Number)
	}
	if has.airChanges {
		b = appendHundredths(b, o.AirChanges)
	}
	return b
}

// parts says which of its optional parts an entry has.
type parts struct {
	estimate, bounds, airChanges bool
	// One of these is the unit of its interval.
	seconds, nanoseconds bool
	imported             bool
}

func partsOf(f Findings) parts {
	has := parts{seconds: f.Interval > 0 && f.Interval%time.Second == 0, nanoseconds: f.Interval%time.Second != 0}
	if f.Estimate != nil {
		o := &f.Estimate.Occupancy
		has.estimate, has.bounds, has.airChanges = true, o.Low != nil && o.High != nil, o.AirChanges != 0
	}
	return has
}

// appendHundredths takes two bytes for a usual number of two decimals. Any other
// follows a zero in full, since a record that is sent again must not differ.
func appendHundredths(b []byte, number float64) []byte {
	if n := int64(math.Round(number * 100)); n != 0 && float64(n)/100 == number {
		return codec.AppendInt(b, n)
	}
	return codec.AppendFloat(codec.AppendInt(b, 0), number)
}

func readHundredths(d *codec.Decoder) float64 {
	if n := d.Int(); n != 0 {
		return float64(n) / 100
	}
	return d.Float()
}

func readHead(d *codec.Decoder, past store.Past) (tx ordering.Transaction, has parts) {
	tx = ordering.Transaction{Room: ordering.RoomID(past.Room), Slot: ordering.Stamp(past.Slot)}
	d.Flags(&tx.Late, &tx.AfterGap, &has.estimate, &tx.ByStamps, &has.bounds, &has.airChanges, &has.seconds, &has.nanoseconds)
	tx.Rev, tx.Passed, tx.Wait = int(d.Int()), time.Duration(d.Int()), time.Duration(d.Int())
	tx.Rev, has.imported = max(tx.Rev, 0), tx.Rev == importedRev
	return tx, has
}

// DecodeHead leaves out the values.
func DecodeHead(past store.Past) (ordering.Transaction, bool) {
	d := codec.Decoder{Rest: past.Transaction}
	tx, _ := readHead(&d, past)
	return tx, !d.Bad
}

// IsImported reports whether an entry is from a file.
func IsImported(past store.Past) bool {
	_, has := readHead(&codec.Decoder{Rest: past.Transaction}, past)
	return has.imported
}

// Decode undoes Append, unless the entry is damaged.
func Decode(past store.Past) (_ ordering.Transaction, f Findings, ok bool) {
	d := codec.Decoder{Rest: past.Transaction}
	tx, has := readHead(&d, past)
	if has.seconds {
		f.Interval = d.Duration(time.Second)
	} else if has.nanoseconds {
		f.Interval = time.Duration(d.Int())
	}
	tx.Values, f.Imported = d.Values(tx.Slot), has.imported
	for range d.Count() {
		q := record.QueryResult{ID: record.ID(d.Text()), Value: d.Float()}
		d.Flags(&q.Alert)
		f.Queries = append(f.Queries, q)
	}
	if has.estimate {
		f.Estimate = readEstimate(&d, has)
	}
	return tx, f, !d.Bad
}

func readEstimate(d *codec.Decoder, has parts) *record.Estimate {
	o := record.NewOccupancy(int(d.Int()), 0, "")
	if has.bounds {
		o = o.Between(o.Count-int(d.Int()), o.Count+int(d.Int()))
		o.Confidence = readHundredths(d)
	} else {
		o.Confidence = d.Float()
	}
	o.Model = record.Model(d.Text())
	var imputed record.Values
	for range d.Count() {
		imputed = append(imputed, record.Value{Quantity: d.Quantity(), Number: d.Float()})
	}
	if has.airChanges {
		o.AirChanges = readHundredths(d)
	}
	return &record.Estimate{Occupancy: o, Imputed: imputed}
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
	// Interval is the room's when the slot first went out, or zero if that is not known.
	Interval time.Duration
	// Imported is set for a slot from a file. It has never gone out, and its summary is stored by itself.
	Imported bool
}

// AddTo puts them into a record.
func (f Findings) AddTo(rec *record.Transaction) {
	rec.Queries = f.Queries
	if f.Estimate != nil {
		rec.Occupancy, rec.Imputed = &f.Estimate.Occupancy, f.Estimate.Imputed
	}
}
