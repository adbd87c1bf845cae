package score

import (
	"slices"
	"time"

	"roomgate/gateway/model/record"
)

// Label is a head count at a time in the room's zone.
type Label struct {
	Time  time.Time
	Count int
}

// Habits is what the baselines know of a room: its usual head count, which is
// the median of the commonest class.
type Habits struct {
	Always     int     `json:"always"`
	ByHalfHour [48]int `json:"by_half_hour"`
}

// LearnHabits gives a half hour without labels the count of the whole day.
func LearnHabits(labels []Label) Habits {
	var all []int
	var byHalfHour [48][]int
	for _, l := range labels {
		all = append(all, l.Count)
		i := halfHour(l.Time)
		byHalfHour[i] = append(byHalfHour[i], l.Count)
	}
	h := Habits{Always: usualCount(all, 0)}
	for i, counts := range byHalfHour {
		h.ByHalfHour[i] = usualCount(counts, h.Always)
	}
	return h
}

func halfHour(t time.Time) int {
	hour, minute, _ := t.Clock()
	return hour*2 + minute/30
}

func usualCount(counts []int, otherwise int) int {
	slices.Sort(counts)
	usual, most := otherwise, 0
	for class := range record.Class(record.Classes) {
		n := 0
		for n < len(counts) && record.ClassOf(counts[n]) == class {
			n++
		}
		if n > most {
			usual, most = counts[n/2], n
		}
		counts = counts[n:]
	}
	return usual
}

// Contest scores an estimator and both baselines on the same labels. The zero
// value is empty.
type Contest struct {
	// Skipped counts the labels with nothing to estimate from.
	Skipped int

	estimator, commonest, timeOfDay Tally
	period                          Period
}

// Add records one estimate, and what the habits would have said.
func (c *Contest) Add(l Label, estimated int, h *Habits) {
	c.estimator.Add(l.Count, estimated)
	c.commonest.Add(l.Count, h.Always)
	c.timeOfDay.Add(l.Count, h.ByHalfHour[halfHour(l.Time)])
	c.period.Add(l.Time)
}

// Report returns the result, with a warning for each baseline not beaten.
func (c *Contest) Report(method Method, model record.Model, inputs []record.Quantity) *Report {
	r := &Report{
		Method: method, Model: model, Inputs: inputs, Scored: c.period, Skipped: c.Skipped,
		Scores:    c.estimator.Scores(),
		Baselines: Baselines{CommonestClass: c.commonest.Scores(), TimeOfDay: c.timeOfDay.Scores()},
	}
	beatsCommonest := r.compare("always guessing the commonest class", r.Baselines.CommonestClass)
	beatsTimeOfDay := r.compare("guessing from the time of day alone", r.Baselines.TimeOfDay)
	r.BeatsBaselines = beatsCommonest && beatsTimeOfDay
	if r.Skipped > 0 {
		r.Warn("%d labelled rows had nothing to estimate from, and were not scored", r.Skipped)
	}
	return r
}
