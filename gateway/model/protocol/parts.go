package protocol

import (
	"slices"

	"roomgate/gateway/model/record"
)

// occupancyPart is the last topic level of a record's last part.
const occupancyPart record.Quantity = "occupancy"

// Split returns a record as topology BySensor sends it: a part for each value,
// and a last one with all that is not a measured value.
func Split(tx *record.Transaction) []record.Transaction {
	last := *tx
	last.Values, last.Held = nil, nil
	last.Part, last.Parts = len(tx.Values)+1, len(tx.Values)+1
	parts := make([]record.Transaction, 0, last.Parts)
	for i, v := range tx.Values {
		part := last
		part.Part, part.Values = i+1, record.Values{v}
		part.Missing, part.Partial, part.Imputed, part.Occupancy, part.Queries = nil, nil, nil, nil, nil
		if age, held := tx.Held.Get(v.Quantity); held {
			part.Held = record.Values{{Quantity: v.Quantity, Number: age}}
		}
		parts = append(parts, part)
	}
	return append(parts, last)
}

// PartName returns the last level of a part's topic.
func PartName(part *record.Transaction) record.Quantity {
	if len(part.Values) == 0 {
		return occupancyPart
	}
	return part.Values[0].Quantity
}

// Join undoes Split. It takes each part once, in any order, and sorts them.
func Join(parts []record.Transaction) record.Transaction {
	slices.SortFunc(parts, func(a, b record.Transaction) int { return a.Part - b.Part })
	whole := parts[len(parts)-1]
	whole.Part, whole.Parts, whole.Values, whole.Held = 0, 0, nil, nil
	for _, part := range parts {
		whole.Values, whole.Held = append(whole.Values, part.Values...), append(whole.Held, part.Held...)
	}
	whole.Values.Sort()
	whole.Held.Sort()
	return whole
}
