package occupancy

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"roomgate/gateway/core/occupancy/forest"
	"roomgate/gateway/core/occupancy/score"
	"roomgate/gateway/model/record"
)

// Model is a trained forest. It never changes, so estimators may share it.
type Model struct {
	info   Info
	forest *forest.Forest
}

// Info is what a model records about itself.
type Info struct {
	// Room is empty if the rows named none, and in an older file.
	Room record.ID `json:"room,omitempty"`
	// Inputs are in the order of their names.
	Inputs   []Input       `json:"inputs"`
	Interval time.Duration `json:"interval_ns"`
	Seed     uint64        `json:"seed"`
	// Scale is the people for each that the untrained estimate counted, or 0 in an older file.
	Scale float64 `json:"scale,omitempty"`
	// Trained is the labelled rows that it learned from.
	Trained score.Period `json:"trained"`
	// Habits gives the baselines for scoring it on other rows.
	Habits score.Habits `json:"habits"`
	// Report scores a model of the first 70 % of those days on the rest.
	Report *score.Report `json:"report"`
}

// Info describes the model. The caller must not change what it points to.
func (m *Model) Info() Info { return m.info }

// Quantities returns the names of the model's inputs.
func (m *Model) Quantities() []record.Quantity { return quantitiesOf(m.info.Inputs) }

// maxIntervalRatio is how far a room's interval may be from its model's.
// Features are in wall time, but their noise and delay go with the interval.
const maxIntervalRatio = 3

// Fits returns why the model should not be installed in the room, if it should
// not: the room lacks a sensor for an input, or has a much different interval.
func (m *Model) Fits(room record.Room) error {
	lacking := slices.DeleteFunc(m.Quantities(), func(q record.Quantity) bool { return slices.Contains(room.Quantities, q) || !canBeInput(q) })
	if len(lacking) > 0 {
		return fmt.Errorf("the model was trained on %s, and the room has no sensor for %s; add one, or train a model on what the room has",
			score.List(m.Quantities()), score.List(lacking))
	}
	return m.fitsInterval(room.Interval)
}

// Doubts returns what speaks against using the model in a room that it fits.
func (m *Model) Doubts(room record.Room) (warnings []string) {
	if trained := m.info.Room; trained != "" && trained != room.ID && !slices.Contains(room.Formerly, trained) && room.ID != record.UnnamedRoom {
		warnings = append(warnings, fmt.Sprintf("the model was trained for room %s, and does not carry over to %s; train one there, or use none", trained, room.ID))
	}
	if barred := slices.DeleteFunc(m.Quantities(), canBeInput); len(barred) > 0 {
		warnings = append(warnings, fmt.Sprintf("the model was trained on %s, which is no input any more and counts as missing; train it again", score.List(barred)))
	}
	return warnings
}

func (m *Model) fitsInterval(interval time.Duration) error {
	if trained := m.info.Interval; max(trained, interval) > maxIntervalRatio*min(trained, interval) {
		return fmt.Errorf("the model was trained at an interval of %s, and the room's is %s; set the room's interval to %[1]s, or train a model with --interval %[2]s",
			trained, interval)
	}
	return nil
}

func (m *Model) estimate(f *features, h *history, b belief, now instant) (record.Estimate, bool) {
	f.compute(h, now)
	if bits.OnesCount16(uint16(f.assumed)) == len(f.inputs) {
		return record.Estimate{}, false
	}
	confidence := 1.0

	var e record.Estimate
	for i, input := range f.inputs {
		switch source := inputSource(i); {
		case f.carried&source != 0:
			e.Imputed = append(e.Imputed, record.Value{Quantity: input.Quantity, Number: h.trace(input.Quantity).last})
			confidence *= 1 - doubt(input.Quantity, len(f.inputs))/2
		case f.assumed&source != 0:
			e.Imputed = append(e.Imputed, record.Value{Quantity: input.Quantity, Number: input.Typical})
			confidence *= 1 - doubt(input.Quantity, len(f.inputs))
		}
	}
	blend := m.blend(f, h, b, now)
	e.Occupancy = blend.occupancy(record.Forest, blendTail, 0, confidence)
	return e, true
}

const (
	// Below leastAgreement with the CO2, the trees lose their say.
	leastAgreement = 0.05
	// blendTail is the share of the blend on either side of its range. Two beliefs
	// that differ are wide enough.
	blendTail = 0.13
)

// blend mixes the trees' belief with the filter's. The trees count for less where
// the CO2 contradicts them, as on a holiday or with a crowd that they never saw.
func (m *Model) blend(f *features, h *history, filter belief, now instant) (b belief) {
	m.forest.Vote(f.values, f.assumed, func(count int, share float32) { b[cellFor(count)] += share })
	b.normalise()
	if !h.recent(&h.traces[co2Trace], now) || m.ignoresCO2() || m.contradictsBalance() {
		return b
	}
	scale, balance := cmp.Or(m.info.Scale, 1), h.balance(now)
	balance.people, balance.spread, filter = scale*balance.people, scale*balance.spread, filter.times(scale)
	byCO2 := balance.likelihood(mostTicks, h.crowd.reach)
	var agreement float32
	for i := range b {
		agreement += b[i] * byCO2[i]
	}
	weight := min(agreement/leastAgreement, 1) / 2
	for i := range b {
		b[i] = weight*b[i] + (1-weight)*filter[i]
	}
	b.normalise()
	return b
}

// contradictsBalance is true of a model whose head counts were far from the untrained estimate.
func (m *Model) contradictsBalance() bool {
	return m.info.Scale != 0 && withinScale(m.info.Scale) != m.info.Scale
}

// ignoresCO2 is true of a model whose CO2 was stuck in training.
func (m *Model) ignoresCO2() bool {
	i := slices.IndexFunc(m.info.Inputs, func(i Input) bool { return i.Quantity == record.CO2 })
	return i >= 0 && !m.forest.Uses(inputSource(i))
}

// doubt is the share of confidence that goes with one of so many inputs.
func doubt(q record.Quantity, inputs int) float64 {
	if q == record.CO2 {
		return 0.4
	}
	return 0.4 / float64(inputs)
}
