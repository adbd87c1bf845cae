package occupancy

import (
	"math"
	"time"

	"roomgate/gateway/model/record"
)

// method turns a history into an estimate.
type method interface {
	estimate(h *history, now instant) (record.Estimate, bool)
	usesCO2() bool
}

// follower is the Estimator of either method.
type follower struct {
	history
	method method
}

func (f *follower) Next(slot time.Time, values record.Values) (record.Estimate, bool) {
	now := instantOf(slot)
	f.observe(now, values)
	e, ok := f.method.estimate(&f.history, now)
	f.coverage.add(now, ok && (f.recent(&f.traces[co2Trace], now) || !f.method.usesCO2()))
	return e, ok
}

// forgottenTrust is the share of confidence left without the slot's past.
const forgottenTrust = 0.8

// Revise winds the history back, which is close for as long as a reading may
// stand in. Later it is worse than a first estimate that had CO2, but still far
// better than one that had not.
func (f *follower) Revise(slot time.Time, values record.Values) (record.Estimate, bool) {
	then := instantOf(slot)
	forgotten := f.coverage.latest.hoursSince(then) > f.carryHours
	if forgotten && !f.coverage.lacks(then) {
		return record.Estimate{}, false
	}
	e, ok := f.method.estimate(f.asOf(then, values), then)
	if forgotten {
		e.Occupancy.Confidence = hundredths(e.Occupancy.Confidence * forgottenTrust)
	}
	return e, ok
}

func withDefaults(r record.Room) record.Room {
	if r.Volume <= 0 {
		r.Volume = record.DefaultVolume
	}
	if r.Timezone == nil {
		r.Timezone = time.UTC
	}
	return r
}

func hundredths(x float64) float64 { return math.Round(x*100) / 100 }
