package uplink

import (
	"slices"
	"sort"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
)

// maxRuns bounds the memory of a backlog that is full of holes.
const maxRuns = 8192

// run is consecutive seqs that are alike.
type run struct {
	protocol.Range
	// epoch is empty if it is not known, and then no receipt counts.
	epoch record.Epoch
	// gap is empty for records.
	gap protocol.Reason
}

// unconfirmed is the seqs that have left and that no consumer is known to have, rising.
type unconfirmed []run

// from returns the index of the first run that reaches seq.
func (o unconfirmed) from(seq uint64) int {
	return sort.Search(len(o), func(i int) bool { return o[i].Last >= seq })
}

// within returns what is unconfirmed of a range.
func (o unconfirmed) within(r protocol.Range) (runs []run) {
	for i := o.from(r.First); r.First <= r.Last && i < len(o) && o[i].First <= r.Last; i++ {
		runs = append(runs, o[i])
		runs[len(runs)-1].Range = protocol.Range{First: max(o[i].First, r.First), Last: min(o[i].Last, r.Last)}
	}
	return runs
}

// count returns how many records, or else seqs in gaps, are unconfirmed of a range.
func (o unconfirmed) count(r protocol.Range) (records, gaps uint64) {
	for _, run := range o.within(r) {
		if size := run.Last - run.First + 1; run.gap == "" {
			records += size
		} else {
			gaps += size
		}
	}
	return records, gaps
}

// put takes the place of what was unconfirmed of its range.
func (o *unconfirmed) put(r run) {
	o.cut(r.Range)
	i := o.from(r.First)
	if i > 0 && (*o)[i-1].Last+1 == r.First && (*o)[i-1].epoch == r.epoch && (*o)[i-1].gap == r.gap {
		(*o)[i-1].Last = r.Last
	} else {
		*o = slices.Insert(*o, i, r)
		o.bound()
	}
}

func (o *unconfirmed) cut(r protocol.Range) {
	i, j := o.from(r.First), o.from(r.Last+1)
	var rest []run
	if i < len(*o) && (*o)[i].First < r.First {
		rest = append(rest, (*o)[i])
		rest[0].Last = r.First - 1
	}
	if j < len(*o) && (*o)[j].First <= r.Last {
		rest = append(rest, (*o)[j])
		rest[len(rest)-1].First, j = r.Last+1, j+1
	}
	*o = slices.Replace(*o, i, j, rest...)
	o.bound()
}

// bound forgets the newest receipts, which costs only repeats.
func (o *unconfirmed) bound() {
	if len(*o) > maxRuns {
		rest := run{Range: protocol.Range{First: (*o)[maxRuns-1].First, Last: (*o)[len(*o)-1].Last}}
		*o = append((*o)[:maxRuns-1], rest)
	}
}
