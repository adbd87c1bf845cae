package packed

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
)

// All yields the readings by arrival, then time, series and value, with each
// series' rank in place of its number.
func (l *List) All() iter.Seq[Reading] {
	return func(yield func(Reading) bool) {
		ranks := l.Ranks()
		var runs cursors
		for _, run := range l.runs {
			c := &cursor{run: run}
			c.advance(ranks)
			runs = append(runs, c)
		}
		slices.SortFunc(runs, func(a, b *cursor) int { return compare(a.current, b.current) })
		for len(runs) > 0 && yield(runs[0].current) {
			if top := runs[0]; top.at < len(top.run) {
				top.advance(ranks)
			} else {
				runs[0], runs = runs[len(runs)-1], runs[:len(runs)-1]
			}
			runs.sinkTop()
		}
	}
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

// sinkTop mends the heap after its top has changed.
func (h cursors) sinkTop() {
	for parent, child := 0, 1; child < len(h); parent, child = child, 2*child+1 {
		if child+1 < len(h) && compare(h[child+1].current, h[child].current) < 0 {
			child++
		}
		if compare(h[parent].current, h[child].current) <= 0 {
			return
		}
		h[parent], h[child] = h[child], h[parent]
	}
}
