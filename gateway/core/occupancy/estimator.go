// Package occupancy estimates how many people are in a room from its
// transactions.
//
// An estimate rests on the room's past alone, and is the same in the daemon,
// in a replay and in an evaluation. It is an estimate: CO2 follows people late,
// and a few people in a large, well-aired room leave no trace in it.
package occupancy

import (
	"math"
	"slices"
	"time"

	"roomgate/gateway/model/record"
)

// Estimator follows one room. It keeps none of the values that it is passed,
// and never looks at the head count among them.
type Estimator struct {
	history
	// model is nil for the mass balance.
	model    *Model
	features features
}

// NewMassBalance returns the estimator that needs no training. It counts the
// people whose breath would explain the room's CO2 and its change.
func NewMassBalance(room record.Room) *Estimator { return &Estimator{history: newHistory(room, nil)} }

// NewEstimator returns an estimator for one room. It also works in a room that
// the model does not fit, by imputing what is missing.
func (m *Model) NewEstimator(room record.Room) *Estimator {
	return &Estimator{newHistory(room, m.Quantities()), m, features{inputs: m.info.Inputs}}
}

// Stand names the quantities whose last values still stand in the next slot that
// it is given. They add no evidence, but are carried for longer.
func (e *Estimator) Stand(held []record.Quantity) {
	for i := range e.traces {
		e.traces[i].stands = slices.Contains(held, e.traces[i].quantity)
	}
}

// Next takes the room's transactions in order. It reports false when there
// is nothing to estimate from.
func (e *Estimator) Next(slot time.Time, values record.Values) (record.Estimate, bool) {
	now := instantOf(slot)
	e.observe(now, values)
	estimate, ok := e.estimate(&e.history, now)
	usesCO2 := e.model == nil || slices.ContainsFunc(e.features.inputs, func(i Input) bool { return i.Quantity == record.CO2 })
	e.coverage.add(now, ok && (e.recent(&e.traces[co2Trace], now) || !usesCO2))
	return estimate, ok
}

// forgottenTrust is the share of confidence left without the slot's past.
const forgottenTrust = 0.8

// Revise estimates a slot that has gone by, and changes no state. It winds the
// history back, which is close for as long as a reading may stand in. Later it
// improves only on a first estimate that lacked CO2, and else reports false.
func (e *Estimator) Revise(slot time.Time, values record.Values) (record.Estimate, bool) {
	then := instantOf(slot)
	forgotten := e.coverage.latest.hoursSince(then) > e.carryHours
	if forgotten && !e.coverage.lacks(then) {
		return record.Estimate{}, false
	}
	estimate, ok := e.estimate(e.asOf(then, values), then)
	if forgotten {
		estimate.Occupancy.Confidence = hundredths(estimate.Occupancy.Confidence * forgottenTrust)
	}
	return estimate, ok
}

func (e *Estimator) estimate(h *history, now instant) (record.Estimate, bool) {
	if e.model == nil {
		return massBalance(h, now)
	}
	return e.model.estimate(&e.features, h, now)
}

func hundredths(x float64) float64 { return math.Round(x*100) / 100 }
