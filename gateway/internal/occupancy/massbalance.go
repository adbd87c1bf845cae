package occupancy

import (
	"math"

	"roomgate/gateway/record"
)

const (
	exhaled  = 18000.0 // ppm·m³/h from one person, which is 0.005 L/s
	deadBand = 50.0
	maxCount = 10_000
)

// NewMassBalance returns the estimator that needs no training. It counts the
// people whose breath would explain the room's CO2 and its change.
func NewMassBalance(room Room) Estimator { return newMassBalance(room) }

func newMassBalance(room Room) *follower {
	return &follower{history: newHistory(room, nil), method: massBalance{}}
}

type massBalance struct{}

func (massBalance) estimate(h *history, now instant) (Estimate, bool) {
	co2 := &h.traces[co2Trace]
	if !h.recent(co2, now) {
		return Estimate{}, false
	}
	supplied, measured := h.suppliedAirChanges(now)
	airChanges := h.ventilation.airChanges(supplied, measured)
	level, slope := co2.trend(mean6m, mean15m)
	excess := max(level-h.baseline.outdoor-deadBand, 0)
	people := float64(h.room.Volume) * (slope + airChanges*excess) / exhaled
	count := int(min(max(math.Round(people), 0), maxCount))
	confidence := 0.5

	var e Estimate
	if flow := &h.traces[airFlowTrace]; measured && flow.at != now {
		e.Imputed = append(e.Imputed, record.Value{Quantity: record.AirFlow, Number: flow.last})
		confidence *= 0.9
	}
	if co2.at != now {
		e.Imputed = append(e.Imputed, record.Value{Quantity: record.CO2, Number: co2.last})
		confidence *= 0.8
	}
	e.Occupancy = record.NewOccupancy(count, hundredths(confidence), record.MassBalance)
	return e, true
}
