// Package repeats tells the first copy of a record from later ones.
//
// Its memory is bounded. What it has had to forget passes as new, so a record
// may be let through twice but is never dropped wrongly.
package repeats

import (
	"slices"
	"sort"

	"roomgate/gateway/record"
)

const (
	// At least maxStreams of the most recently heard streams are remembered,
	// and at most twice as many.
	maxStreams = 4096
	// maxSpans is how many unbroken runs of seq are remembered in each.
	maxSpans = 64
)

// stream is one start of one gateway.
type stream struct {
	gateway record.ID
	epoch   record.Epoch
}

// span is a run of seqs that have all been seen.
type span struct{ first, last uint64 }

// Filter remembers records. The zero value is ready.
type Filter struct {
	recent, older map[stream][]span
}

// First reports whether the record is new, and remembers it.
func (f *Filter) First(gateway record.ID, epoch record.Epoch, seq uint64) bool {
	key := stream{gateway, epoch}
	spans, isRecent := f.recent[key]
	if !isRecent {
		spans = f.older[key]
		if f.recent == nil || len(f.recent) == maxStreams {
			f.recent, f.older = map[stream][]span{}, f.recent
		}
	}
	spans, added := add(spans, seq)
	f.recent[key] = spans
	return added
}

// add puts seq into sorted spans, unless it is there.
func add(spans []span, seq uint64) (_ []span, added bool) {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].last >= seq })
	if i < len(spans) && spans[i].first <= seq {
		return spans, false
	}
	followsOne := i > 0 && spans[i-1].last == seq-1
	precedesOne := i < len(spans) && spans[i].first == seq+1
	switch {
	case followsOne && precedesOne:
		spans[i-1].last = spans[i].last
		spans = slices.Delete(spans, i, i+1)
	case followsOne:
		spans[i-1].last = seq
	case precedesOne:
		spans[i].first = seq
	default:
		spans = slices.Insert(spans, i, span{seq, seq})
	}
	if len(spans) > maxSpans {
		spans = slices.Delete(spans, 0, 1)
	}
	return spans, true
}
