package shift

import (
	"math"
	"time"

	"roomgate/gateway/model/record"
)

// comparison is the head counts, and each signal that they are held against.
type comparison struct {
	*grid
	people  trace
	signals []signal
	// co2Gap is the steps between CO2 readings, by which it may seem to be late.
	co2Gap int
}

type signal struct {
	quantity record.Quantity
	trace
	// fits says how well it matches the head counts of so many steps earlier.
	fits map[int]float64
	// weight is the square of the best fit.
	weight float64
}

func compare(g *grid) *comparison {
	c := &comparison{grid: g, people: g.trace(g.series(record.People))}
	for _, q := range followers {
		readings := g.series(q)
		var s signal
		switch {
		case len(readings.known()) == 0:
		case q == record.CO2:
			c.co2Gap = readings.usualGap()
			s = c.co2Signal(readings)
		default:
			s = c.signal(q, g.trace(readings))
		}
		if s.weight > 0 {
			c.signals = append(c.signals, s)
		}
	}
	return c
}

func (c *comparison) signal(q record.Quantity, t trace) signal {
	s := signal{quantity: q, trace: t, fits: map[int]float64{}}
	pairs, most := map[int]int{}, 1
	for lag := -c.lags; lag <= c.lags; lag++ {
		s.fits[lag], pairs[lag] = c.people.fit(t, lag, 0, len(t.level))
		most = max(most, pairs[lag])
	}
	for lag, n := range pairs {
		s.fits[lag] *= min(2*float64(n)/float64(most), 1) // A small overlap may fit by chance.
		s.weight = max(s.weight, s.fits[lag]*math.Abs(s.fits[lag]))
	}
	return s
}

// co2Signal allows for little ventilation, with which CO2 seems to follow people late.
// It needs to try each rate only near the lag that a usual one gives.
func (c *comparison) co2Signal(co2 series) signal {
	aired := func(airChanges float64) trace { return c.trace(c.breath(co2, c.co2Gap, airChanges)) }
	s := c.signal(record.CO2, aired(2))
	near := c.bestLag(s)
	best, bestFit := trace{}, s.fits[near]
	for _, t := range []trace{aired(0.5), aired(1)} {
		for lag := near - c.steps(peakWidth); lag <= near+c.steps(peakWidth); lag++ {
			if fit, _ := c.people.fit(t, lag, 0, len(co2)); fit > bestFit {
				best, bestFit = t, fit
			}
		}
	}
	if best.level == nil {
		return s
	}
	return c.signal(record.CO2, best)
}

func weightedMean(signals []signal, of func(signal) float64) float64 {
	var sum, weights float64
	for _, s := range signals {
		sum, weights = sum+s.weight*of(s), weights+s.weight
	}
	return sum / weights
}

func fitAt(lag int, signals []signal) float64 {
	return weightedMean(signals, func(s signal) float64 { return s.fits[lag] })
}

func (c *comparison) bestLag(signals ...signal) (best int) {
	for lag := -c.lags; lag <= c.lags; lag++ {
		if fitAt(lag, signals) > fitAt(best, signals) {
			best = lag
		}
	}
	return best
}

// shifted returns the best lag, and whether it is plainly a shift.
func (c *comparison) shifted(signals []signal) (lag int, found bool) {
	lag = c.bestLag(signals...)
	rival := fitAt(0, signals)
	for other := -c.lags; other <= c.lags; other++ {
		// A room with a routine also fits a day later.
		if apart := c.duration(other - lag).Abs(); apart > peakWidth && apart < 21*time.Hour {
			rival = max(rival, fitAt(other, signals))
		}
	}
	fit := fitAt(lag, signals)
	far := c.duration(lag).Abs() > slack && (lag < 0 || lag > c.co2Gap)
	return lag, far && fit >= max(leastFit, rival+leastLead) && c.gainsDaily(lag, signals)
}

// gainsDaily reports whether the lag beats none on the days in general, and not by one odd day.
func (c *comparison) gainsDaily(lag int, signals []signal) bool {
	var days, sum, squares float64
	for from, day := 0, c.steps(24*time.Hour); from < len(c.people.level); from += day {
		gain := weightedMean(signals, func(s signal) float64 {
			with, _ := c.people.fit(s.trace, lag, from, from+day)
			without, _ := c.people.fit(s.trace, 0, from, from+day)
			return with - without
		})
		if gain != 0 {
			days, sum, squares = days+1, sum+gain, squares+gain*gain
		}
	}
	standardError := math.Sqrt(max(squares-sum*sum/days, 0) / (days - 1) / days)
	return days >= leastDays && fitAt(lag, signals)*math.Sqrt(days) >= leastProof && sum/days > leastT*standardError
}
