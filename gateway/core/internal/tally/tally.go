// Package tally follows a counter's running total through its resets and wraps.
// It errs toward counting nobody.
package tally

import (
	"time"

	"roomgate/ordering"
)

const (
	// mostUnseen is the most people that a counter is believed to have counted
	// across a reset or a wrap.
	mostUnseen = 100
	// Falls that follow each other within fallsWithin raise the doubt by
	// doubtPerFall, and each rise lowers it by one.
	fallsWithin                        = 12 * time.Hour
	doubtPerFall, tooMuchDoubt, atMost = 4, 6, 16
)

// Total has a fixed size, so that it can be saved as it is.
type Total struct {
	// Last is the newest reading, stamped At. Carried makes it a total that never falls.
	At            ordering.Stamp
	Last, Carried float64
	// FellAt is the stamp of its last fall. Before is the reading before that, until
	// the next one has come, and CarriedBefore what went with it.
	FellAt                ordering.Stamp
	Before, CarriedBefore float64
	Doubt                 int32
}

// Follow returns a reading as part of a total that never falls.
func (t *Total) Follow(stamp, now ordering.Stamp, number float64, again bool) float64 {
	t.At, stamp = min(t.At, now), min(stamp, now) // The time may have gone back.
	if stamp < t.At || again && number < t.Last {
		if stamp < t.FellAt {
			return number + t.CarriedBefore
		}
		return number + t.Carried
	}
	switch {
	case t.At == 0:
	case number < t.Last:
		if time.Duration(stamp-t.FellAt) < fallsWithin {
			t.Doubt = min(t.Doubt+doubtPerFall, atMost)
		}
		t.FellAt, t.Before, t.CarriedBefore = stamp, t.Last, t.Carried
		t.Carried += t.Last - number + countedAcross(t.Last, number)
	case number > t.Last:
		if t.Before > mostUnseen && number >= t.Before { // It said zero only while it started.
			t.Carried = t.CarriedBefore
		}
		t.Before, t.Doubt = 0, max(t.Doubt-1, 0)
	}
	t.At, t.Last = stamp, number
	return number + t.Carried
}

// KeepsFalling is true of a count for each message, which is no total.
func (t *Total) KeepsFalling() bool { return t.Doubt >= tooMuchDoubt }

// countedAcross returns how many people passed while a total fell: those up to a
// wrap, those since a reset, and none in a correction.
func countedAcross(from, to float64) float64 {
	for _, wrap := range [...]float64{1 << 16, 1 << 32} {
		if from < wrap && wrap-from+to <= mostUnseen {
			return wrap - from + to
		}
	}
	if 0 <= to && to <= min(from/2, mostUnseen) {
		return to
	}
	return 0
}
