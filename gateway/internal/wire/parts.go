package wire

import (
	"container/list"
	"slices"
	"strings"

	"roomgate/gateway/record"
)

// OccupancyPart is the last topic level of a record's last part.
const OccupancyPart record.Quantity = "occupancy"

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
		part.Missing, part.Imputed, part.Occupancy, part.Queries = nil, nil, nil, nil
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
		return OccupancyPart
	}
	return part.Values[0].Quantity
}

// Joiner puts parts together again, in any order and despite repeats. It is
// not safe for concurrent use.
type Joiner struct {
	limit, held int
	waiting     map[identity]*list.Element
	byAge       list.List // of []record.Transaction
	// Abandoned counts the incomplete records that made room for others.
	Abandoned uint64
}

type identity struct {
	gateway record.ID
	epoch   record.Epoch
	seq     uint64
	parts   int
}

func identify(part *record.Transaction) identity {
	return identity{part.Gateway, part.Epoch, part.Seq, part.Parts}
}

// NewJoiner returns a joiner that holds up to limit parts, and beyond that
// abandons the record that has waited longest.
func NewJoiner(limit int) *Joiner {
	return &Joiner{limit: limit, waiting: map[identity]*list.Element{}}
}

// Add takes what a Decoder returned, and returns the whole record once all
// its parts are in. A whole record comes straight back.
func (j *Joiner) Add(part record.Transaction) (whole record.Transaction, complete bool) {
	if part.Parts == 0 {
		return part, true
	}
	id := identify(&part)
	if j.waiting[id] == nil {
		j.waiting[id] = j.byAge.PushBack([]record.Transaction(nil))
	}
	entry := j.waiting[id]
	parts := entry.Value.([]record.Transaction)
	if slices.ContainsFunc(parts, func(p record.Transaction) bool { return p.Part == part.Part }) {
		return record.Transaction{}, false
	}
	entry.Value = append(parts, part)
	j.held++
	if len(parts)+1 == part.Parts {
		return join(j.remove(entry)), true
	}
	if j.held > j.limit {
		j.remove(j.byAge.Front())
		j.Abandoned++
	}
	return record.Transaction{}, false
}

func (j *Joiner) remove(entry *list.Element) []record.Transaction {
	parts := j.byAge.Remove(entry).([]record.Transaction)
	delete(j.waiting, identify(&parts[0]))
	j.held -= len(parts)
	return parts
}

func join(parts []record.Transaction) record.Transaction {
	slices.SortFunc(parts, func(a, b record.Transaction) int { return a.Part - b.Part })
	whole := parts[len(parts)-1]
	whole.Part, whole.Parts, whole.Values, whole.Held = 0, 0, nil, nil
	for _, part := range parts {
		whole.Values, whole.Held = append(whole.Values, part.Values...), append(whole.Held, part.Held...)
	}
	sortValues(whole.Values)
	sortValues(whole.Held)
	return whole
}

func sortValues(values record.Values) {
	slices.SortFunc(values, func(a, b record.Value) int { return strings.Compare(string(a.Quantity), string(b.Quantity)) })
}
