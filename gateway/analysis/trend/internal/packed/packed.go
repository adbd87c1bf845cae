// Package packed holds millions of readings in memory and hands them back in
// order.
//
// Readings are sorted in runs and stored as differences, which takes about a
// quarter of the room of a slice and never copies the whole. Nothing is lost:
// every time and value comes back as it went in.
package packed

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"
)

const (
	runLength = 1 << 15
	// Most values have at most four decimals, and are stored as whole numbers.
	valueScale = 1e4
	// rawValue marks any other value; scaled ones are stored doubled.
	rawValue = 1
)

// Reading has its times in Unix nanoseconds, and a finite value.
type Reading struct {
	Arrival, Time int64
	Value         float64
	Series        int
}

func compare(a, b Reading) int {
	switch {
	case a.Arrival != b.Arrival:
		return cmp.Compare(a.Arrival, b.Arrival)
	case a.Time != b.Time:
		return cmp.Compare(a.Time, b.Time)
	case a.Series != b.Series:
		return a.Series - b.Series
	}
	return cmp.Compare(a.Value, b.Value)
}

// List is readings of numbered series.
type List struct {
	// Ranks returns each series' place in the order of series. Series may be
	// added between calls, but those already there must keep their order.
	Ranks func() []int

	open    []Reading
	runs    [][]byte
	scratch []byte
	// order is that of the last batch that was sorted.
	order  []int
	length int
}

// Len returns the number of readings.
func (l *List) Len() int { return l.length }

// Add adds a reading.
func (l *List) Add(r Reading) {
	// A run ends with an instant if it can, so that the next one's order fits.
	if n := len(l.open); n >= 2*runLength || n >= runLength && r.Arrival != l.open[n-1].Arrival {
		l.pack()
	}
	l.open = append(l.open, r)
	l.length++
}

// Close must follow the last Add.
func (l *List) Close() {
	if len(l.open) > 0 {
		l.pack()
	}
	l.open, l.scratch, l.order = nil, nil, nil
}

func (l *List) pack() {
	ranks := l.Ranks()
	byRank := make([]int, len(ranks))
	for series, rank := range ranks {
		byRank[rank] = series
	}
	for i := range l.open {
		l.open[i].Series = ranks[l.open[i].Series]
	}

	run, previous := l.scratch[:0], int64(0)
	for r := range l.sorted() {
		run = appendDuration(run, r.Arrival-previous)
		run = appendDuration(run, r.Arrival-r.Time)
		run = binary.AppendVarint(run, int64(byRank[r.Series]))
		run = appendValue(run, r.Value)
		previous = r.Arrival
	}
	l.runs = append(l.runs, bytes.Clone(run))
	l.open, l.scratch = l.open[:0], run
}

// sorted is quickest for a file that is in the order of arrival already, and
// lists its series alike at each instant: one instant's order then fits the next.
func (l *List) sorted() iter.Seq[Reading] {
	return func(yield func(Reading) bool) {
		for batch := range batches(l.open) {
			if len(l.order) != len(batch) {
				l.order = l.order[:0]
				for i := range batch {
					l.order = append(l.order, i)
				}
			}
			slices.SortFunc(l.order, func(i, j int) int { return compare(batch[i], batch[j]) })
			for _, i := range l.order {
				if !yield(batch[i]) {
					return
				}
			}
		}
	}
}

// batches yields parts that can be sorted each by itself: one for each arrival
// if those are in order, or else the whole.
func batches(readings []Reading) iter.Seq[[]Reading] {
	inOrder := true
	for i := 1; i < len(readings) && inOrder; i++ {
		inOrder = readings[i-1].Arrival <= readings[i].Arrival
	}
	return func(yield func([]Reading) bool) {
		start := 0
		for end := 1; end <= len(readings); end++ {
			if end == len(readings) || inOrder && readings[end].Arrival != readings[start].Arrival {
				if !yield(readings[start:end]) {
					return
				}
				start = end
			}
		}
	}
}

// appendDuration stores the seconds, doubled; one more says that a fraction follows.
func appendDuration(run []byte, nanoseconds int64) []byte {
	seconds, rest := nanoseconds/1e9, nanoseconds%1e9
	if rest == 0 {
		return binary.AppendVarint(run, 2*seconds)
	}
	return binary.AppendVarint(binary.AppendVarint(run, 2*seconds+1), rest)
}

func appendValue(run []byte, value float64) []byte {
	if scaled := math.Round(value * valueScale); math.Abs(scaled) < 1<<50 && scaled/valueScale == value {
		return binary.AppendVarint(run, 2*int64(scaled))
	}
	return binary.LittleEndian.AppendUint64(binary.AppendVarint(run, rawValue), math.Float64bits(value))
}
