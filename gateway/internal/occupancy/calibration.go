package occupancy

import (
	"math"
	"slices"
)

const (
	outdoorCO2 = 420.0 // ppm, until the sensor has shown what it reads for it

	// The baseline is the lowest CO2 of the last few periods with readings.
	baselinePeriods = 5
	periodHours     = 6.0
	// A low above this is people who never left, and not an error of the
	// sensor. The limit starts lower, as a few hours prove little.
	firstCredibleLow = 480.0
	credibleLow      = 650.0
	// driftStep lets the baseline follow slow drift past credibleLow.
	driftStep = 30.0
	maxDrift  = 900.0
)

// baseline learns what the CO2 sensor reads in outdoor air.
type baseline struct {
	outdoor float64
	// lows is the lowest CO2 of each period, the present one first.
	lows [baselinePeriods]float64
	// hours counts the time with readings, and periodAge that of lows[0].
	hours, periodAge float64
}

func newBaseline() baseline {
	b := baseline{outdoor: outdoorCO2}
	for i := range b.lows {
		b.lows[i] = maxMagnitude
	}
	return b
}

func (b *baseline) observe(co2, hours float64) {
	b.hours += hours
	if b.periodAge += hours; b.periodAge >= periodHours {
		copy(b.lows[1:], b.lows[:])
		b.lows[0], b.periodAge = co2, 0
	}
	b.lows[0] = min(b.lows[0], co2)

	limit := firstCredibleLow + (credibleLow-firstCredibleLow)*b.maturity()
	if b.maturity() == 1 {
		limit = max(limit, min(b.outdoor+driftStep, maxDrift))
	}
	if low := slices.Min(b.lows[:]); low <= limit {
		b.outdoor = low
	}
}

// maturity grows from 0 to 1 over the first day of readings.
func (b *baseline) maturity() float64 { return min(b.hours/24, 1) }

const (
	// Air changes per hour until a decay has been seen: all of them, and those
	// on top of a measured air flow.
	usualAirChanges = 1.5
	usualLeak       = 0.2
	minAirChanges   = 0.05
	maxAirChanges   = 12.0
	clearExcess     = 80.0
)

// ventilation learns the air changes per hour from how CO2 decays.
type ventilation struct {
	total, leak float64
	hours       float64
}

func newVentilation() ventilation { return ventilation{total: usualAirChanges, leak: usualLeak} }

func (v *ventilation) observe(co2 *trace, outdoor, supplied float64, measured bool, hours float64) {
	level, slope := co2.trend(mean6m, mean15m)
	if slope >= 0 || level-outdoor < clearExcess || hours == 0 {
		return
	}
	rate := -slope / (level - outdoor)
	move := -0.1
	if rate > v.total {
		move = 0.9
	}
	v.hours += hours
	v.total = min(max(v.total*math.Exp(move*hours*0.5), minAirChanges), maxAirChanges)
}

func (v *ventilation) airChanges(supplied float64, measured bool) float64 {
	if measured {
		return supplied + v.leak
	}
	return v.total
}

func (b *baseline) valid() bool    { return b.hours >= 0 && b.periodAge >= 0 }
func (v *ventilation) valid() bool { return v.total > 0 && v.leak > 0 && v.hours >= 0 }
