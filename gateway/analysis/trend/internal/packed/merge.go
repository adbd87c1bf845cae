package packed

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"
)

// All yields the readings by arrival, then time, series and value. Series n
// is renumbered as ranks[n].
func (l *List) All(ranks []int) iter.Seq[Reading] {
	return func(yield func(Reading) bool) {
		var cursors []*cursor // sorted, with the earliest reading last
		for _, run := range l.runs {
			c := &cursor{run: run, ranks: ranks}
			c.advance()
			cursors = insert(cursors, c)
		}
		var instant []Reading // those of one arrival and time
		for len(cursors) > 0 {
			c := cursors[len(cursors)-1]
			instant, cursors = append(instant, c.current), cursors[:len(cursors)-1]
			if c.at < len(c.run) {
				c.advance()
				cursors = insert(cursors, c)
			}
			if len(cursors) > 0 && compareTimes(cursors[len(cursors)-1].current, instant[0]) == 0 {
				continue
			}
			slices.SortFunc(instant, compareSeries)
			for _, r := range instant {
				if !yield(r) {
					return
				}
			}
			instant = instant[:0]
		}
	}
}

func insert(cursors []*cursor, c *cursor) []*cursor {
	if len(cursors) == 0 || compareTimes(c.current, cursors[len(cursors)-1].current) <= 0 {
		return append(cursors, c) // In a sorted file, one run stays the earliest.
	}
	i, _ := slices.BinarySearchFunc(cursors, c, func(a, b *cursor) int { return compareTimes(b.current, a.current) })
	return slices.Insert(cursors, i, c)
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
	ranks   []int
}

func (c *cursor) advance() {
	c.current.Arrival += c.duration()
	c.current.Time = c.current.Arrival - c.duration()
	c.current.Series = c.ranks[c.number()]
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
