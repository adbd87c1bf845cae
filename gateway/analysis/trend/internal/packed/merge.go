package packed

import (
	"cmp"
	"container/heap"
	"encoding/binary"
	"iter"
	"math"
	"slices"
)

// All yields the readings by arrival, then time, series and value. Series n
// is renumbered as ranks[n].
func (l *List) All(ranks []int) iter.Seq[Reading] {
	return func(yield func(Reading) bool) {
		var runs cursors
		for _, run := range l.runs {
			c := &cursor{run: run}
			c.advance(ranks)
			heap.Push(&runs, c)
		}
		var instant []Reading // those of one arrival and time
		for len(runs) > 0 {
			instant = append(instant[:0], runs.next(ranks))
			for len(runs) > 0 && compareTimes(runs[0].current, instant[0]) == 0 {
				instant = append(instant, runs.next(ranks))
			}
			slices.SortFunc(instant, compareSeries)
			for _, r := range instant {
				if !yield(r) {
					return
				}
			}
		}
	}
}

func compareSeries(a, b Reading) int {
	if a.Series != b.Series {
		return a.Series - b.Series
	}
	return cmp.Compare(a.Value, b.Value)
}

// cursor is a place in a run.
type cursor struct {
	current Reading
	run     []byte
	at      int
}

func (c *cursor) advance(ranks []int) {
	c.current.Arrival += c.duration()
	c.current.Time = c.current.Arrival - c.duration()
	c.current.Series = ranks[c.number()]
	if doubled := c.number(); doubled != rawValue {
		c.current.Value = float64(doubled/2) / valueScale
		return
	}
	c.current.Value = math.Float64frombits(binary.LittleEndian.Uint64(c.run[c.at:]))
	c.at += 8
}

func (c *cursor) duration() int64 {
	doubled := c.number()
	nanoseconds := (doubled >> 1) * 1e9
	if doubled&1 == 1 {
		nanoseconds += c.number()
	}
	return nanoseconds
}

func (c *cursor) number() int64 {
	number, length := binary.Varint(c.run[c.at:])
	c.at += length
	return number
}

// cursors is a heap with the earliest reading on top.
type cursors []*cursor

// next takes the earliest reading.
func (h *cursors) next(ranks []int) Reading {
	top := (*h)[0]
	r := top.current
	if top.at == len(top.run) {
		heap.Pop(h)
	} else {
		top.advance(ranks)
		heap.Fix(h, 0)
	}
	return r
}

func (h cursors) Len() int           { return len(h) }
func (h cursors) Less(i, j int) bool { return compareTimes(h[i].current, h[j].current) < 0 }
func (h cursors) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)        { *h = append(*h, c.(*cursor)) }

func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
