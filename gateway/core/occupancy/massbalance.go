package occupancy

import (
	"math"

	"roomgate/gateway/model/record"
)

const (
	exhaled = 18000.0 // ppm·m³/h from one person, which is 0.005 L/s
	// An empty room's CO2 wanders by this many ppm, and ppm per hour.
	levelWander, slopeWander = 35.0, 60.0
	// At night it wanders this many times as far: outdoor CO2 builds up in the
	// still air, and the day's CO2 lingers while the fans are off.
	nightWander = 2.5
	maxCount    = 10_000
)

func massBalance(h *history, now instant) (record.Estimate, bool) {
	co2 := &h.traces[co2Trace]
	if !h.recent(co2, now) {
		return record.Estimate{}, false
	}
	airChanges := h.ventilation.total.perHour
	supplied, measured := h.suppliedAirChanges(now)
	if measured {
		airChanges = supplied + h.ventilation.leak.perHour
	}
	level, slope := co2.trend(mean2m, mean15m)
	peoplePerPPM := float64(h.room.Volume) / exhaled
	people := peoplePerPPM * (slope + airChanges*max(level-h.baseline.outdoor, 0))
	deadBand := peoplePerPPM * (slopeWander + airChanges*levelWander)
	spread := 0.1 + deadBand/3
	if hour := h.localTime(now).Hour(); hour >= 22 || hour < 7 {
		deadBand *= nightWander
	}
	people = min(beyond(deadBand, people), maxCount)
	count := int(math.Round(people))

	// The count is about as uncertain as the ventilation and the baseline.
	relativeError := 0.25
	if !measured {
		relativeError += 0.25 / (1 + h.ventilation.total.evidence)
	}
	confidence := chanceOfClass(record.ClassOf(count), people, spread+relativeError*people)
	confidence *= 0.75 + 0.15*h.baseline.maturity()

	var e record.Estimate
	if flow := &h.traces[airFlowTrace]; measured && flow.at != now {
		e.Imputed = append(e.Imputed, record.Value{Quantity: record.AirFlow, Number: flow.last})
		confidence *= 0.9
	}
	if co2.at != now {
		e.Imputed = append(e.Imputed, record.Value{Quantity: record.CO2, Number: co2.last})
		confidence *= 0.85 - 0.35*min(math.Abs(now.hoursSince(co2.at))/h.carryHours, 1)
	}
	e.Occupancy = record.NewOccupancy(count, hundredths(confidence), record.MassBalance)
	return e, true
}

// beyond is 0 within the dead band, and comes ever closer to x outside it.
func beyond(deadBand, x float64) float64 {
	if x > deadBand {
		return x - deadBand*deadBand/x
	}
	return 0
}

// chanceOfClass takes the true count to lie about people, with heavy tails:
// Student's t with two degrees of freedom, scaled by spread.
func chanceOfClass(class record.Class, people, spread float64) float64 {
	chanceUpTo := func(class record.Class) float64 {
		if class < 0 || class >= record.Classes-1 {
			return min(float64(class+1), 1)
		}
		t := (5*float64(class) + 0.5 - people) / spread
		return 0.5 + t/(2*math.Sqrt(2+t*t))
	}
	return chanceUpTo(class) - chanceUpTo(class-1)
}
