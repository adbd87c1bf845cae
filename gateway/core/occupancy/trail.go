package occupancy

import (
	"math"
	"time"
)

const (
	// leastStep is the least ppm that pass for a step of the sensor, and from
	// suspectStep on, a leap is not believed until it goes on rising.
	leastStep, suspectStep = 60.0, 150.0
	suspectFor             = 15 * time.Minute
	// CO2 that stays within flatWithin is taken for the baseline after flatFor, or
	// after flatAfterGap if nobody saw it get there.
	flatWithin            = 20.0
	flatFor, flatAfterGap = 10 * time.Hour, 2 * time.Hour
)

// trail is the CO2 of the last half hour, at most one point a tick. It shows
// decays, and steps of the sensor. Its fields are saved.
type trail struct {
	// Points has the newest last. Those that are not known have no time.
	Points [6]point
	// Noise is the usual wobble from point to point, in ppm.
	Noise        float32
	SuspectUntil instant
	// It has been about FlatLevel, and is the baseline if it stays so until FlatUntil.
	FlatLevel float32
	FlatUntil instant
}

type point struct {
	At  instant
	CO2 float32
	// Supply is the air changes an hour that the plant should give, and Open is 1
	// if a window or door is.
	Supply, Open float32
}

// riseSince is in ppm an hour.
func (p point) riseSince(earlier point) float32 {
	return (p.CO2 - earlier.CO2) / float32(p.At.hoursSince(earlier.At))
}

func (i instant) after(d time.Duration) instant { return i + instant(d.Milliseconds()) }

// level is the latest CO2, without the noise of readings that come fast.
func (h *history) level() float64 {
	co2 := &h.traces[co2Trace]
	return co2.last + (co2.means[mean2m]-co2.last)*h.smoothing()
}

// smoothing is the share of the level that is the 2-minute mean, and lags with it.
func (h *history) smoothing() float64 { return max(1-h.room.Interval.Hours()/tick, 0) }

// follow takes a CO2 reading.
func (h *history) follow(now instant) {
	t, level := &h.trail, float32(min(max(h.level(), 0), 1e6))
	if now < t.Points[5].At {
		t.Points, t.SuspectUntil = [6]point{}, 0
	}
	p := &t.Points
	airChanges, _ := h.airChanges(now)
	// A crowd's CO2 goes on rising after a leap, unless the air is changed meanwhile.
	tooSudden := func(from, to instant) bool { return from != 0 && airChanges*to.hoursSince(from) < 1.4 }
	creep := float32(0.03 + h.smoothing()*math.Exp(-0.9*tick/lagHours[mean2m])) // A smoothed level is still catching up a tick later.
	isFlat := func(a, b point, leap float32) bool { return a.At != 0 && abs(a.CO2-b.CO2) < creep*leap+3*t.Noise }
	if leap := float32(h.traces[co2Trace].last) - p[5].CO2; leap > suspectStep && now.hoursSince(p[5].At) < 2.5*tick && tooSudden(p[5].At, now) && float64(p[5].CO2) < h.baseline.outdoor+2*leastStep &&
		(p[4].At == 0 || isFlat(p[4], p[5], leap)) {
		t.SuspectUntil = now.after(suspectFor)
	}
	hours := now.hoursSince(p[5].At)
	if hours < 0.9*tick {
		return
	}
	if now.after(6*time.Minute) >= t.SuspectUntil && level-p[5].CO2 > suspectStep/5 {
		t.SuspectUntil = 0 // It has gone on rising.
	}
	afterGap := p[4].At == 0 || hours > max(4*tick, 2.5*p[5].At.hoursSince(p[4].At))
	supply, _ := h.supply(now)
	copy(p[:], p[1:])
	p[5] = point{now, level, float32(supply), float32(h.openness(now))}
	if p[3].At != 0 && !afterGap {
		wobble := abs(p[5].CO2-2*p[4].CO2+p[3].CO2) / 2
		t.Noise = max(t.Noise+float32(math.Copysign(float64(0.05*t.Noise+0.02), float64(wobble-t.Noise))), 0)
	}

	// A leap may take two points, as a reading is often a mean.
	for _, from := range [...]int{2, 1} {
		leap := p[3].CO2 - p[from].CO2
		if leap > max(leastStep, 8*t.Noise) && tooSudden(p[from].At, p[3].At) &&
			float64(p[from].CO2) < h.baseline.outdoor+leastStep && p[5].Supply-p[from].Supply < idleSupply &&
			isFlat(p[from-1], p[from], leap) && isFlat(p[3], p[4], leap) && isFlat(p[3], p[5], leap) {
			h.takeStep(now, t.meanOfLast(3)-h.baseline.outdoor)
			break
		}
	}
	switch excess := float64(level) - h.baseline.outdoor; {
	case afterGap:
		t.FlatLevel, t.FlatUntil = level, now.after(flatAfterGap)
	case abs(level-t.FlatLevel) > flatWithin+3*t.Noise:
		t.FlatLevel, t.FlatUntil = level, now.after(flatFor)
	case now >= t.FlatUntil && excess > leastStep && level < maxDrift:
		h.takeStep(now, excess)
	}
	h.learnDecay(now)
}

// takeStep goes on as if the sensor had always read so much higher.
func (h *history) takeStep(now instant, ppm float64) {
	h.baseline.raise(ppm)
	co2 := &h.traces[co2Trace]
	for i := range co2.means {
		co2.means[i] = h.trail.meanOfLast(3)
	}
	for i := range 3 {
		h.trail.Points[i] = point{}
	}
	h.trail.SuspectUntil = 0
	h.filter = filter{Belief: h.crowd.unknown(), Teacher: h.crowd.unknown(), At: now}
}

func (t *trail) meanOfLast(n int) (mean float64) {
	for _, p := range t.Points[len(t.Points)-n:] {
		mean += float64(p.CO2) / float64(n)
	}
	return mean
}

func abs(x float32) float32 { return max(x, -x) }
