package occupancy

import (
	"cmp"
	"math"
	"slices"
	"time"

	"roomgate/gateway/model/record"
)

const (
	// maxInputs is the most quantities that a model takes.
	maxInputs = 12
	// carryFor is how long a reading stands in for missing ones, or for two
	// intervals if that is longer.
	carryFor = 30 * time.Minute
	// shortestGap lets a sensor that reports only hourly still calibrate.
	shortestGap = 90 * time.Minute
)

// The traces that every history starts with.
const (
	co2Trace = iota
	airFlowTrace
	maxTraces = maxInputs + 2
)

// history is all that an estimator remembers. It does not depend on the kind
// of estimator, so a newly installed model finds its features ready.
type history struct {
	room        record.Room
	traces      []trace
	baseline    baseline
	ventilation ventilation
	coverage    coverage

	carryHours float64
	step       step
}

// newHistory follows the given inputs, and then as many of the room's other
// quantities as there is space for.
func newHistory(room record.Room, inputs []record.Quantity) history {
	room.Volume, room.Timezone = cmp.Or(max(room.Volume, 0), record.DefaultVolume), cmp.Or(room.Timezone, time.UTC)
	h := history{room: room, carryHours: max(carryFor, 2*room.Interval).Hours()}
	for _, q := range slices.Concat([]record.Quantity{record.CO2, record.AirFlow}, inputs, room.Quantities) {
		if q != record.People && h.trace(q) == nil && len(h.traces) < maxTraces {
			h.traces = append(h.traces, trace{quantity: q})
		}
	}
	h.forget()
	return h
}

func (h *history) forget() {
	for i := range h.traces {
		h.traces[i] = trace{quantity: h.traces[i].quantity}
	}
	h.baseline, h.ventilation, h.coverage = newBaseline(), newVentilation(), coverage{}
}

func (h *history) trace(q record.Quantity) *trace {
	for i := range h.traces {
		if h.traces[i].quantity == q {
			return &h.traces[i]
		}
	}
	return nil
}

// observe takes the next transaction.
func (h *history) observe(now instant, values record.Values) {
	// CO2 goes last, as calibration wants this slot's air flow.
	for i := len(h.traces) - 1; i >= 0; i-- {
		t := &h.traces[i]
		if value, ok := reading(values, t.quantity); ok {
			hours := t.advance(now, value, &h.step)
			if i == co2Trace {
				h.calibrate(now, hours)
			}
		}
	}
}

func (h *history) calibrate(now instant, hours float64) {
	co2 := &h.traces[co2Trace]
	if hours > max(h.carryHours, shortestGap.Hours()) {
		hours = 0 // Nothing is known of a gap.
	}
	empties := h.baseline.observe(co2.means[mean15m], hours)
	if d, decaying := h.ventilation.watch(co2, h.baseline.outdoor, hours); decaying {
		d.conclusive = empties
		supplied, measured := h.suppliedAirChanges(now)
		h.ventilation.learn(d, supplied, measured)
	}
}

// suppliedAirChanges is the measured air flow in room volumes per hour,
// smoothed about as much as the CO2 that it is multiplied with.
func (h *history) suppliedAirChanges(now instant) (perHour float64, measured bool) {
	flow := &h.traces[airFlowTrace]
	if !h.recent(flow, now) {
		return 0, false
	}
	level, _ := flow.trend(mean2m, mean15m)
	return max(level, 0) / float64(h.room.Volume), true
}

func (h *history) localTime(now instant) time.Time {
	return time.UnixMilli(int64(now)).In(h.room.Timezone)
}

// recent reports whether the trace's last reading may stand in at that time.
func (h *history) recent(t *trace, now instant) bool {
	return t.seen && (math.Abs(now.hoursSince(t.at)) <= h.carryHours || t.stands && t.first < t.at)
}

// asOf returns a copy of the history as it would have been after an earlier
// transaction, as nearly as that can be told.
func (h *history) asOf(then instant, values record.Values) *history {
	past := *h
	past.traces = slices.Clone(h.traces)
	var unseen record.Values
	for i := range past.traces {
		t := &past.traces[i]
		switch value, ok := reading(values, t.quantity); {
		case ok && t.seen && then < t.at:
			t.rewind(then, value)
		case ok && (!t.seen || then > t.at):
			unseen = append(unseen, record.Value{Quantity: t.quantity, Number: value})
		}
	}
	past.observe(then, unseen)
	return &past
}

func reading(values record.Values, q record.Quantity) (float64, bool) {
	value, ok := values.Get(q)
	return min(max(value, -maxMagnitude), maxMagnitude), ok && !math.IsNaN(value)
}
