package web

import (
	"slices"
	"time"
)

// mostPoints is what a day is thinned to.
const mostPoints = 600

// Day collects a room's points in order of time, and keeps their number bounded.
type Day struct {
	Points []Point
	// step is the least time between two points.
	step time.Duration
}

// Add takes a point, in place of one of the same time. Of those that share a
// step, the first stands for all and takes their marks.
func (d *Day) Add(p Point) {
	i, found := slices.BinarySearchFunc(d.Points, p.Time, func(other Point, t time.Time) int { return other.Time.Compare(t) })
	switch {
	case found:
		d.Points[i] = p
	case i > 0 && p.Time.Sub(d.Points[i-1].Time) < d.step:
		kept := &d.Points[i-1]
		kept.Imputed, kept.Revised = kept.Imputed || p.Imputed, kept.Revised || p.Revised
	default:
		d.Points = slices.Insert(d.Points, i, p)
	}
	for newest := d.Points[len(d.Points)-1].Time; newest.Sub(d.Points[0].Time) > 24*time.Hour; {
		d.Points = d.Points[1:]
	}
	if len(d.Points) > mostPoints {
		thinned := Day{step: 2 * d.Points[mostPoints].Time.Sub(d.Points[0].Time) / mostPoints}
		for _, p := range d.Points {
			thinned.Add(p)
		}
		*d = thinned
	}
}
