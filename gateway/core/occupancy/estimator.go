// Package occupancy estimates how many people are in a room from its
// transactions.
//
// An estimate rests on the room's past alone, and is the same in the daemon,
// in a replay and in an evaluation. It is an estimate: CO2 follows people late,
// and a few people in a large, well-aired room leave no trace in it.
package occupancy

import (
	"time"

	"roomgate/gateway/model/record"
)

// Estimator follows one room. It keeps none of the values that it is passed,
// and never looks at the head count among them.
type Estimator interface {
	// Next takes the room's transactions in order. It reports false when there
	// is nothing to estimate from.
	Next(slot time.Time, values record.Values) (record.Estimate, bool)
	// Revise estimates a slot that has gone by, and changes no state. It also
	// reports false when the slot is too long ago to improve on its first estimate.
	Revise(slot time.Time, values record.Values) (record.Estimate, bool)
	// AppendState appends what Next has learned, for the store.
	AppendState(b []byte) []byte
	// Restore takes the state of any estimator of this room. After an error
	// the estimator starts afresh.
	Restore(state []byte) error
}
