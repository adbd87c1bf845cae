package occupancy

import (
	"math"
	"time"

	"roomgate/gateway/internal/quantity"
	"roomgate/gateway/record"
)

// method turns a history into an estimate.
type method interface {
	estimate(h *history, now instant) (Estimate, bool)
}

// follower is the Estimator of either method.
type follower struct {
	history
	method method
}

func (f *follower) Next(slot time.Time, values record.Values) (Estimate, bool) {
	now := instantOf(slot)
	f.observe(now, values)
	return f.method.estimate(&f.history, now)
}

func (f *follower) Revise(slot time.Time, values record.Values) (Estimate, bool) {
	then := instantOf(slot)
	return f.method.estimate(f.asOf(then, values), then)
}

func (r Room) withDefaults() Room {
	if r.Volume <= 0 {
		r.Volume = quantity.DefaultVolume
	}
	if r.Timezone == nil {
		r.Timezone = time.UTC
	}
	return r
}

func hundredths(x float64) float64 { return math.Round(x*100) / 100 }
