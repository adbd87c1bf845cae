package site

import (
	"cmp"
	"slices"

	"roomgate/gateway/model/record"
)

// Outcome says which record stands.
type Outcome int

// The outcomes.
const (
	Kept Outcome = iota
	Replaced
	Merged
)

// Revise returns what stands once arrived has met held. The highest rev wins.
// In a tie the held one leads, unless only the other's clock was synced, and it
// gains the values that it lacks. Applying a record again changes nothing.
func Revise(held, arrived record.Transaction) (record.Transaction, Outcome) {
	switch {
	case arrived.Rev < held.Rev:
		return held, Kept
	case arrived.Rev > held.Rev:
		return arrived, Replaced
	case held.Clock == record.Unsynced && arrived.Clock != record.Unsynced:
		return fill(arrived, held), Merged
	}
	if merged := fill(held, arrived); len(merged.Values) > len(held.Values) {
		return merged, Merged
	}
	return held, Kept
}

func fill(leader, other record.Transaction) record.Transaction {
	gained := slices.DeleteFunc(slices.Clone(other.Values), func(v record.Value) bool { return has(leader.Values, v.Quantity) })
	ages := slices.DeleteFunc(slices.Clone(other.Held), func(v record.Value) bool { return !has(gained, v.Quantity) })
	leader.Values, leader.Held = sorted(leader.Values, gained), sorted(leader.Held, ages)
	leader.Missing = slices.DeleteFunc(slices.Clone(leader.Missing), func(q record.Quantity) bool { return has(gained, q) })
	leader.Imputed = slices.DeleteFunc(slices.Clone(leader.Imputed), func(v record.Value) bool { return has(gained, v.Quantity) })
	return leader
}

func has(values record.Values, q record.Quantity) bool {
	_, ok := values.Get(q)
	return ok
}

func sorted(a, b record.Values) record.Values {
	both := slices.Concat(a, b)
	slices.SortFunc(both, func(a, b record.Value) int { return cmp.Compare(a.Quantity, b.Quantity) })
	return both
}
