package shift

import (
	"math"
	"slices"
	"time"

	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/model/record"
)

const (
	finestStep = 5 * time.Minute
	// maxSteps bounds the work. It is the latest 200 days or so.
	maxSteps = 60_000
	// changeSpan is the time before and after a moment whose means are compared.
	changeSpan = 30 * time.Minute
)

// grid lays rows out in even steps. Gaps that no shift could span are shortened.
type grid struct {
	rows []occupancy.Row
	// places holds each row's step.
	places []int
	step   time.Duration
	// lags is reach in steps.
	lags int
}

func newGrid(rows []occupancy.Row, interval time.Duration) *grid {
	g := &grid{step: max(interval, finestStep)}
	g.lags = g.steps(reach)
	place := 0
	for i, row := range rows {
		if i > 0 {
			place += g.steps(min(row.Time.Truncate(g.step).Sub(rows[i-1].Time.Truncate(g.step)), 2*reach))
		}
		g.places = append(g.places, place)
	}
	first, _ := slices.BinarySearch(g.places, place-maxSteps)
	g.rows, g.places = rows[first:], g.places[first:]
	return g
}

func (g *grid) steps(d time.Duration) int        { return max(int(d/g.step), 1) }
func (g *grid) duration(steps int) time.Duration { return time.Duration(steps) * g.step }

// series has a number for each step, which is NaN in a gap.
type series []float64

func (g *grid) series(q record.Quantity) series {
	size := g.places[len(g.places)-1] - g.places[0] + 1
	sums, counts := make(series, size), make(series, size)
	for i, row := range g.rows {
		if number, ok := row.Values.Get(q); ok {
			sums[g.places[i]-g.places[0]] += number
			counts[g.places[i]-g.places[0]]++
		}
	}
	return sums.with(func(i int) float64 { return sums[i] / counts[i] })
}

// with returns a series of the same length.
func (s series) with(number func(step int) float64) series {
	made := make(series, len(s))
	for i := range made {
		made[i] = number(i)
	}
	return made
}

func (s series) known() []float64 { return slices.DeleteFunc(slices.Clone(s), math.IsNaN) }

// mean is of the known numbers from one step until another.
func (s series) mean(from, until int) float64 {
	var sum, n float64
	for _, number := range s[max(from, 0):min(until, len(s))] {
		if !math.IsNaN(number) {
			sum, n = sum+number, n+1
		}
	}
	return sum / n
}

// change is the mean after each step, less the mean before it.
func (s series) change(steps int) series {
	return s.with(func(i int) float64 { return s.mean(i+1, i+1+steps) - s.mean(i-steps, i) })
}

// usualGap is the median of the steps between known numbers. There must be one.
func (s series) usualGap() int {
	var gaps []int
	last := -1
	for i, number := range s {
		if !math.IsNaN(number) {
			gaps, last = append(gaps, i-last), i
		}
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

// breath is in proportion to the CO2 that is given off in the room. Unlike the
// CO2 itself, it does not follow people late. Readings are so many steps apart.
func (g *grid) breath(co2 series, gap int, airChanges float64) series {
	known := co2.known()
	slices.Sort(known)
	outdoor := known[len(known)/20]
	rise := co2.change(gap)
	return co2.with(func(i int) float64 {
		floor := 20 * airChanges // The square root would magnify noise about zero.
		return floor + max(rise[i]/g.duration(2*gap).Hours()+airChanges*(co2[i]-outdoor), 0)
	})
}

// trace is what is compared of a quantity: its level tells which hours match,
// and its change which minutes.
type trace struct{ level, change series }

// trace takes square roots, so that one crowd does not outweigh a week.
func (g *grid) trace(s series) trace {
	level := s.with(func(i int) float64 { return math.Sqrt(max(s[i], 0)) })
	return trace{level, level.change(g.steps(changeSpan))}
}

// fit is the mean of two correlations between t, from one step until another,
// and the other trace so many steps later. It also returns the steps compared.
func (t trace) fit(other trace, lag, from, until int) (float64, int) {
	from, until = max(from, -lag), min(until, len(t.level), len(t.level)-lag)
	if from >= until {
		return 0, 0
	}
	level, n := correlation(t.level[from:until], other.level[from+lag:])
	change, _ := correlation(t.change[from:until], other.change[from+lag:])
	return (level + change) / 2, n
}

// correlation is Pearson's, over the steps that both know. It is 0 if either is flat.
func correlation(xs, ys series) (r float64, pairs int) {
	var sx, sy, sxx, syy, sxy float64
	for i, x := range xs {
		if y := ys[i]; !math.IsNaN(x + y) {
			sx, sy, sxx, syy, sxy, pairs = sx+x, sy+y, sxx+x*x, syy+y*y, sxy+x*y, pairs+1
		}
	}
	const rounding = 1e-9
	n := float64(pairs)
	vx, vy := n*sxx-sx*sx, n*syy-sy*sy
	if vx <= rounding*n*sxx || vy <= rounding*n*syy {
		return 0, pairs
	}
	return (n*sxy - sx*sy) / math.Sqrt(vx*vy), pairs
}
