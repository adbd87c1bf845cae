package ledger

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"roomgate/gateway/model/protocol"
)

// Spans is a set of seqs, as rising ranges that do not touch.
type Spans []protocol.Range

// from returns the index of the first range that ends at seq or later.
func (s Spans) from(seq uint64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].Last >= seq })
}

// Has reports whether seq is in the set.
func (s Spans) Has(seq uint64) bool {
	i := s.from(seq)
	return i < len(s) && s[i].First <= seq
}

// Add puts ranges into the set.
func (s *Spans) Add(ranges ...protocol.Range) {
	for _, r := range ranges {
		first := s.from(max(r.First, 1) - 1)
		end := first
		for ; end < len(*s) && (*s)[end].First <= r.Last+1; end++ {
			r = protocol.Range{First: min(r.First, (*s)[end].First), Last: max(r.Last, (*s)[end].Last)}
		}
		*s = slices.Replace(*s, first, end, r)
	}
}

// One returns the range of a single seq.
func One(seq uint64) protocol.Range { return protocol.Range{First: seq, Last: seq} }

// keep forgets all but the n highest ranges.
func (s *Spans) keep(n int) { *s = slices.Delete(*s, 0, max(len(*s)-n, 0)) }

func (s Spans) without(other Spans) (rest Spans) {
	for _, r := range s {
		for i := other.from(r.First); i < len(other) && other[i].First <= r.Last; i++ {
			if other[i].First > r.First {
				rest = append(rest, protocol.Range{First: r.First, Last: other[i].First - 1})
			}
			r.First = other[i].Last + 1
		}
		if r.First <= r.Last {
			rest = append(rest, r)
		}
	}
	return rest
}

// between returns what lies between the set's ranges.
func (s Spans) between() (rest Spans) {
	for i := 1; i < len(s); i++ {
		rest = append(rest, protocol.Range{First: s[i-1].Last + 1, Last: s[i].First - 1})
	}
	return rest
}

// Count returns the number of seqs.
func (s Spans) Count() (n uint64) {
	for _, r := range s {
		n += r.Last - r.First + 1
	}
	return n
}

// String gives the first few ranges, as in "4-7, 12".
func (s Spans) String() string {
	const shown = 8
	var parts []string
	for _, r := range s[:min(len(s), shown)] {
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%d-%d", r.First, r.Last), fmt.Sprint("-", r.First)))
	}
	if len(s) > shown {
		parts = append(parts, fmt.Sprintf("and %d more ranges", len(s)-shown))
	}
	return strings.Join(parts, ", ")
}
