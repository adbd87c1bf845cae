package occupancy

import "slices"

const (
	outdoorCO2 = 420.0 // ppm, until the sensor has shown what it reads for it

	// The baseline is the lowest CO2 of the last few periods with readings.
	baselinePeriods = 5
	periodHours     = 6.0
	usualHours      = 48.0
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
	// usual is outdoor's mean over usualHours, without its daily jumps.
	usual float64
	// lows is the lowest CO2 of each period, the present one first.
	lows [baselinePeriods]float64
	// hours counts the time with readings, and periodAge that of lows[0].
	hours, periodAge float64
	// empties is whether the room has lately been down to a credible low.
	empties bool
}

func newBaseline() baseline {
	b := baseline{outdoor: outdoorCO2, usual: outdoorCO2}
	for i := range b.lows {
		b.lows[i] = maxMagnitude
	}
	return b
}

func (b *baseline) observe(co2, hours float64) {
	b.hours += hours
	b.periodAge += hours
	if b.periodAge >= periodHours {
		copy(b.lows[1:], b.lows[:])
		b.lows[0], b.periodAge = co2, 0
	}
	b.lows[0] = min(b.lows[0], co2)

	limit := firstCredibleLow + (credibleLow-firstCredibleLow)*b.maturity()
	if b.maturity() == 1 {
		limit = max(limit, min(b.outdoor+driftStep, maxDrift))
	}
	low := slices.Min(b.lows[:])
	b.empties = low <= max(limit, b.outdoor)
	if b.empties {
		b.outdoor = low
	}
	if b.hours == 0 {
		b.usual = b.outdoor
	} else {
		b.usual += (b.outdoor - b.usual) * min(hours/min(b.hours, usualHours), 1)
	}
}

// raise is for a sensor that has stepped.
func (b *baseline) raise(ppm float64) {
	b.outdoor, b.usual = min(b.outdoor+ppm, maxMagnitude), min(b.usual+ppm, maxMagnitude)
	for i, low := range b.lows {
		b.lows[i] = min(max(low+ppm, b.outdoor), maxMagnitude)
	}
}

// maturity grows from 0 to 1 over the first day of readings.
func (b *baseline) maturity() float64 { return min(b.hours/24, 1) }

func (b *baseline) valid() bool { return b.hours >= 0 && b.periodAge >= 0 }
