package occupancy

import "math"

const (
	// Air changes per hour until a decay has been seen: all of them, and those
	// on top of a measured air flow.
	usualAirChanges = 2.0
	usualLeak       = 0.2
	minAirChanges   = 0.05
	maxAirChanges   = 12.0
	// usualLoad is the ppm per hour from one person in every 15 m³.
	usualLoad = exhaled / 15

	// A decay closer to the baseline than clearExcess, in ppm, shows more of the
	// baseline's error than of the ventilation.
	clearExcess = 80.0
	// From stuffyExcess to twice that, a room counts as more and more stuffy.
	stuffyExcess = 300.0
	// Below idleSupply, in air changes per hour, a decay shows the leak.
	idleSupply = 0.5
)

// ventilation learns the air changes per hour from how CO2 decays.
type ventilation struct {
	// total serves without a measured air flow, and leak on top of one.
	total, leak airChanges
	// jitter is the median noise in CO2's quickest slope, in ppm per hour.
	jitter float64
}

func newVentilation() ventilation {
	return ventilation{total: airChanges{perHour: usualAirChanges}, leak: airChanges{perHour: usualLeak}, jitter: 30}
}

// decay is a stretch of time in which CO2 fell toward the baseline.
type decay struct {
	perHour, hours float64
	// stuffiness is from 0 to 1.
	stuffiness float64
	// conclusive is false in a room that never empties, where a slow decay
	// only shows that people stayed.
	conclusive bool
}

// watch looks at the hours up to CO2's last reading.
func (v *ventilation) watch(co2 *trace, outdoor, hours float64) (d decay, decaying bool) {
	level, slope := co2.trend(mean6m, mean15m)
	quickLevel, quickSlope := co2.trend(mean2m, mean6m)
	v.jitter = max(v.jitter*(1+math.Copysign(min(hours, 0.25)/2, math.Abs(quickSlope-slope)-v.jitter)), 1)

	excess := level - outdoor
	if v.total.evidence < 1 && excess > clearExcess {
		// Until decays say more, stale air is likelier than a crowd.
		v.total.perHour = max(min(v.total.perHour, usualLoad/excess), minAirChanges)
	}
	if slope >= 0 || excess < clearExcess || hours == 0 {
		return decay{}, false
	}
	// Smoothing hides a fast decay, so the quick slope counts where it stands
	// out from the noise.
	perHour := max(-slope/excess, (-quickSlope-1.5*v.jitter)/max(quickLevel-outdoor, clearExcess))
	return decay{perHour: perHour, hours: hours, stuffiness: min(max(excess/stuffyExcess-1, 0), 1)}, true
}

func (v *ventilation) learn(d decay, supplied float64, measured bool) {
	v.total.learn(d)
	if measured && supplied < idleSupply {
		d.perHour -= supplied
		d.stuffiness = 1 // With the fan off, fast decays are open doors too.
		v.leak.learn(d)
	}
}

func (v *ventilation) valid() bool { return v.total.valid() && v.leak.valid() && v.jitter >= 1 }

// airChanges follows a high quantile of the decay rates, as whoever stays in
// the room slows a decay down. In a stuffy room it follows one near the median:
// there, the fast decays are windows that stood open for minutes.
type airChanges struct {
	perHour float64
	// evidence is the weight of the decays seen; the more, the smaller the steps.
	evidence float64
}

func (a *airChanges) learn(d decay) {
	seen := min(max(d.perHour, minAirChanges), maxAirChanges)
	if seen < a.perHour && !d.conclusive {
		return
	}
	quantile := 0.97 - 0.37*d.stuffiness
	// Weigh by how far CO2 fell, or brief fast decays would count for nothing.
	weight := d.hours * math.Pow(seen, 1-d.stuffiness)
	a.evidence += weight
	stride := weight * max(4/(1+a.evidence), 0.1)
	if seen > a.perHour {
		a.perHour = min(a.perHour*math.Exp(stride*quantile), seen)
	} else {
		a.perHour = max(a.perHour*math.Exp(-stride*(1-quantile)), seen)
	}
}

func (a *airChanges) valid() bool {
	return a.perHour >= minAirChanges && a.perHour <= maxAirChanges && a.evidence >= 0
}
