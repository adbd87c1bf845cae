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

// Estimator follows one room. It keeps none of the values that it is passed.
//
// It answers by the best means that the slot has: a counter, the model, the mass
// balance, or else presence. Nothing that is counted reaches the other three.
type Estimator struct {
	history
	counter counter
	// model is nil in a room that has not been trained.
	model    *Model
	features features
}

// NewMassBalance returns the estimator that needs no training.
func NewMassBalance(room record.Room) *Estimator {
	return &Estimator{history: newHistory(room, nil), counter: newCounter(room)}
}

// NewEstimator returns an estimator for one room. It also works in a room that
// the model does not fit, by imputing what is missing.
func (m *Model) NewEstimator(room record.Room) *Estimator {
	return &Estimator{newHistory(room, m.Quantities()), newCounter(room), m, features{inputs: m.info.Inputs}}
}

// Stand names the quantities whose last values still stand in the next slot that
// it is given. They add no evidence, but are carried for longer.
func (e *Estimator) Stand(held []record.Quantity) {
	e.counter.stands = slices.Contains(held, record.PeopleIn) && slices.Contains(held, record.PeopleOut)
	for i := range e.traces {
		e.traces[i].stands = slices.Contains(held, e.traces[i].quantity)
	}
}

// Next takes the room's transactions in order. It reports false when there
// is nothing to estimate from.
func (e *Estimator) Next(slot time.Time, values record.Values) (record.Estimate, bool) {
	estimate, ok := e.infer(slot, values)
	now := instantOf(slot)
	e.counter.follow(now, values, e.looksEmpty(estimate, ok))
	return e.counter.overrule(estimate, ok, now, values, true)
}

// infer is Next without the counters.
func (e *Estimator) infer(slot time.Time, values record.Values) (record.Estimate, bool) {
	now := instantOf(slot)
	e.skip(Row{slot, values})
	estimate, ok := e.estimate(&e.history, e.filter.Belief, now)
	usesCO2 := e.model == nil || slices.ContainsFunc(e.features.inputs, func(i Input) bool { return i.Quantity == record.CO2 })
	e.coverage.add(now, ok && (e.recent(&e.traces[co2Trace], now) || !usesCO2))
	return estimate, ok
}

// skip learns from a row that needs no estimate.
func (e *Estimator) skip(row Row) {
	e.observe(instantOf(row.Time), row.Values)
	e.update(instantOf(row.Time))
}

// forgottenTrust is the share of confidence left without the slot's past.
const forgottenTrust = 0.8

// Revise estimates a slot that has gone by, and changes no state. It winds the
// history back, which is close for as long as a reading may stand in. Later it
// improves only on a first estimate that lacked CO2, and else reports false.
func (e *Estimator) Revise(slot time.Time, values record.Values) (estimate record.Estimate, ok bool) {
	then := instantOf(slot)
	forgotten := e.coverage.latest.hoursSince(then) > e.carryHours
	if !forgotten || e.coverage.lacks(then) {
		past := e.asOf(then, values)
		estimate, ok = e.estimate(past, e.hindsight(past, then), then)
	}
	if forgotten {
		estimate.Occupancy.Confidence = hundredths(estimate.Occupancy.Confidence * forgottenTrust)
	}
	return e.counter.overrule(estimate, ok, then, values, then == e.coverage.latest)
}

func (e *Estimator) estimate(h *history, b belief, now instant) (estimate record.Estimate, ok bool) {
	if e.model != nil {
		estimate, ok = e.model.estimate(&e.features, h, b, now)
	}
	if !ok {
		estimate, ok = h.massBalance(&b, now)
	}
	if !ok {
		return h.presence(now)
	}
	if h.recent(&h.traces[co2Trace], now) {
		airChanges, _ := h.airChanges(now)
		estimate.Occupancy.AirChanges = math.Round(airChanges*100) / 100
	}
	return estimate, true
}

// presence is the estimate from states alone.
func (h *history) presence(now instant) (e record.Estimate, ok bool) {
	count, confidence := 0, 0.7 // A motion sensor misses people who sit still.
	for _, q := range [...]record.Quantity{record.Motion, record.Presence} {
		if t := h.trace(q); t != nil && t.seen && t.at == now {
			ok = true
			if t.last != 0 {
				count = 1
			}
			if q == record.Presence {
				confidence = 0.9
			}
		}
	}
	high := 0
	if count > 0 {
		confidence, high = h.crowd.size.shareOf(1), int(math.Round(h.crowd.size.quantile(0.8)))
	}
	e.Occupancy = record.NewOccupancy(count, hundredths(confidence), record.PresenceOnly).Between(count, high)
	return e, ok
}

// looksEmpty reports whether all but the counters agree that nobody is there, and
// whether they can tell.
func (e *Estimator) looksEmpty(estimate record.Estimate, ok bool) emptiness {
	switch o := estimate.Occupancy; {
	case !ok:
		return untold
	case o.Count == 0 && (o.Model == record.PresenceOnly || e.filter.Belief[0] > 0.8):
		return empty
	}
	return inUse
}

// Unusable says why a room without a model gets no estimate, if it gets none.
func Unusable(room record.Room) (why string) {
	has := func(q record.Quantity) bool { return slices.Contains(room.Quantities, q) }
	switch {
	case has(record.CO2), has(record.Motion), has(record.Presence), has(record.People), has(record.PeopleIn) && has(record.PeopleOut):
		return ""
	case has(record.PeopleIn), has(record.PeopleOut):
		return "its counter needs both people_in and people_out; add the other"
	}
	return "none of its quantities shows people; add a sensor for co2, motion, presence or people, or train a model"
}
