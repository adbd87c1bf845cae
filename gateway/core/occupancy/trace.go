package occupancy

import (
	"math"
	"time"

	"roomgate/gateway/model/record"
)

// A trace's means, by how far they lag behind.
const (
	mean2m = iota
	mean6m
	mean15m
	mean45m
	mean2h
	mean6h
	meansKept
)

// lagHours is the time constant of each mean.
var lagHours = [meansKept]float64{2.0 / 60, 6.0 / 60, 0.25, 0.75, 2, 6}

const (
	// settling is how long a new trace averages its readings evenly, so that
	// the noise of the very first is not taken for a trend.
	settling = 2 * time.Minute
	// maxMagnitude keeps sums and products of any quantity finite.
	maxMagnitude = 1e15
)

// instant is a time in Unix milliseconds.
type instant int64

func instantOf(t time.Time) instant { return instant(t.UnixMilli()) }

func (i instant) hoursSince(earlier instant) float64 {
	return (float64(i) - float64(earlier)) / float64(time.Hour/time.Millisecond)
}

// trace is the past of one quantity, as exponential means in wall time of the
// straight lines between its readings. They mean the same at any interval, and
// a long gap leaves them as good as new.
type trace struct {
	quantity record.Quantity
	seen     bool
	first    instant
	at       instant
	last     float64
	means    [meansKept]float64
	// gap is the hours from the reading before to the last, or a long time.
	gap float64
	// stands is set while its sensor is not expected to have said more.
	stands bool
}

// step is what a stretch of time does to each mean: how far it moves toward
// the value at the start, and what share of the change since then it takes on.
type step struct {
	hours        float64
	pull, follow [meansKept]float64
}

// resize costs nothing while readings come evenly.
func (s *step) resize(hours float64) {
	if s.hours == hours {
		return
	}
	s.hours = hours
	for i, lag := range lagHours {
		s.pull[i] = -math.Expm1(-hours / lag)
		s.follow[i] = 1 - s.pull[i]*lag/hours
	}
}

// restart forgets the past: the quantity has always been at this value.
func (t *trace) restart(now instant, value float64) {
	t.seen, t.first, t.at, t.last, t.gap = true, now, now, value, 1
	for i := range t.means {
		t.means[i] = value
	}
}

// advance takes a reading, and returns the hours since the one before, or 0
// if there was none.
func (t *trace) advance(now instant, value float64, s *step) float64 {
	if !t.seen || now < t.at {
		t.restart(now, value)
	}
	if now == t.at {
		return 0
	}
	s.resize(now.hoursSince(t.at))
	age := now.hoursSince(t.first)
	for i, mean := range t.means {
		if age < settling.Hours() {
			t.means[i] += (value - mean) * s.hours / (age + s.hours)
		} else {
			t.means[i] += s.pull[i]*(t.last-mean) + s.follow[i]*(value-t.last)
		}
	}
	t.at, t.last, t.gap = now, value, s.hours
	return s.hours
}

// rewind takes the trace back to an earlier reading, by undoing a straight
// line from there to the last. A mean that has forgotten that time is put
// where the next slower one suggests.
func (t *trace) rewind(then instant, value float64) {
	var s step
	s.resize(t.at.hoursSince(then))
	slope := 0.0
	for i := meansKept - 1; i >= 0; i-- {
		if s.hours > lagHours[i] {
			t.means[i] = value - slope*lagHours[i]
			continue
		}
		t.means[i] = (t.means[i] - s.pull[i]*value - s.follow[i]*(t.last-value)) / (1 - s.pull[i])
		slope = (value - t.means[i]) / lagHours[i]
	}
	t.at, t.last = then, value
}

// trend returns the quantity smoothed by two means in turn, and the exact
// slope of that curve per hour.
func (t *trace) trend(fast, slow int) (level, slope float64) {
	slope = (t.means[fast] - t.means[slow]) / (lagHours[slow] - lagHours[fast])
	return t.means[slow] - slope*lagHours[fast], slope
}
