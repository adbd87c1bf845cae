package queueing

import (
	"slices"
	"sort"
)

// Arrivals is when a slot's first and last readings came, counted from the
// slot's time. Last is infinite if one never did.
type Arrivals struct{ First, Last Seconds }

// JoinWait is the mean wait of a transaction in the gateway, in its two parts.
type JoinWait struct {
	// Spread is from the first reading to the last, capped by the timeout.
	Spread Seconds
	// Behind is the further wait for earlier slots to go.
	Behind Seconds
}

// PredictJoin takes a room's slots to be independent draws from those observed.
func PredictJoin(observed []Arrivals, interval, timeout Seconds) (wait JoinWait) {
	if len(observed) == 0 {
		return wait
	}
	ready := make([]Seconds, len(observed))
	for i, a := range observed {
		ready[i] = min(a.Last, a.First+timeout)
	}
	blocked := blockedTime(slices.Sorted(slices.Values(ready)), interval)
	for i, a := range observed {
		wait.Spread += (ready[i] - a.First) / Seconds(len(observed))
		wait.Behind += (blocked(a.First+timeout) - blocked(ready[i])) / Seconds(len(observed))
	}
	return wait
}

// blockedTime returns the function that gives how much of the time from a slot
// until some moment an earlier slot is expected to be still waiting.
func blockedTime(ready []Seconds, interval Seconds) func(until Seconds) Seconds {
	const steps, maxSlots = 2000, 1000
	latest := ready[len(ready)-1]
	step := max(latest-interval, 0) / steps
	if step == 0 {
		return func(Seconds) Seconds { return 0 }
	}
	var sum [steps + 1]Seconds
	for i := range steps {
		moment, allGone := (Seconds(i)+0.5)*step, 1.0
		for back := Seconds(1); back <= maxSlots && moment+back*interval < latest; back++ {
			gone := sort.Search(len(ready), func(k int) bool { return ready[k] > moment+back*interval })
			allGone *= float64(gone) / float64(len(ready))
		}
		sum[i+1] = sum[i] + step*Seconds(1-allGone)
	}
	return func(until Seconds) Seconds {
		at := min(max(until, 0)/step, steps)
		i := min(int(at), steps-1)
		return sum[i] + (sum[i+1]-sum[i])*(at-Seconds(i))
	}
}
