package packed

import (
	"container/heap"
	"encoding/binary"
	"iter"
	"math"
)

// All yields the readings by arrival, then time, series and value, with each
// series' rank in place of its number.
func (l *List) All() iter.Seq[Reading] {
	return func(yield func(Reading) bool) {
		ranks := l.Ranks()
		var runs cursors
		for _, run := range l.runs {
			c := &cursor{rest: run}
			c.advance(ranks)
			runs = append(runs, c)
		}
		heap.Init(&runs)
		for len(runs) > 0 && yield(runs[0].current) {
			if len(runs[0].rest) == 0 {
				heap.Pop(&runs)
				continue
			}
			runs[0].advance(ranks)
			heap.Fix(&runs, 0)
		}
	}
}

// cursor is a place in a run.
type cursor struct {
	current Reading
	rest    []byte
}

func (c *cursor) advance(ranks []int) {
	c.current.Arrival += c.duration()
	c.current.Time = c.current.Arrival - c.duration()
	c.current.Series = ranks[c.number()]
	if doubled := c.number(); doubled != rawValue {
		c.current.Value = float64(doubled/2) / valueScale
		return
	}
	c.current.Value = math.Float64frombits(binary.LittleEndian.Uint64(c.rest))
	c.rest = c.rest[8:]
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
	number, length := binary.Varint(c.rest)
	c.rest = c.rest[length:]
	return number
}

// cursors is a heap with the earliest reading on top.
type cursors []*cursor

func (h cursors) Len() int           { return len(h) }
func (h cursors) Less(i, j int) bool { return compare(h[i].current, h[j].current) < 0 }
func (h cursors) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)        { *h = append(*h, c.(*cursor)) }

func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
