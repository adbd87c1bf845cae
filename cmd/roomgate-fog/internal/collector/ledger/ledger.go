// Package ledger knows which of a gateway's records have come, and which have not.
//
// Its memory is bounded. What it has had to forget passes as new, so a record
// may be let through twice but is never dropped wrongly. It knows of no loss
// before the first record that it saw, or after the last.
package ledger

import (
	"slices"
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
)

const (
	// After an outage, a gateway repeats what the broker's queue has just brought,
	// from however many of its starts. So beyond the last keptEpochs, an epoch
	// stays while it has been heard recently.
	keptEpochs, maxEpochs = 32, 1000
	recently              = 7 * 24 * time.Hour
	// maxSpans is the most ranges in each set.
	maxSpans = 256
)

// Ledger is what has come from one gateway. The zero value is ready. Its JSON is part
// of the state file.
type Ledger struct {
	// Epochs has the one heard last at its end.
	Epochs []Epoch `json:"epochs,omitempty"`
	// Count is about the gateway's present store, whose seqs run on across epochs.
	Count Count `json:"count"`
	// LostBefore is the number of seqs that the gateway's earlier stores never delivered.
	LostBefore uint64 `json:"lost_before,omitempty"`
	// lastHoles were holes at the last call of Overdue.
	lastHoles Spans
}

// Epoch is one start of the gateway.
type Epoch struct {
	Epoch record.Epoch `json:"epoch"`
	Seen  Spans        `json:"seen"`
	Heard time.Time    `json:"heard,omitzero"`
	// Former is set once the gateway has begun a new store.
	Former bool `json:"former,omitempty"`
}

// Count is what is known of a store's seqs.
type Count struct {
	// Received includes the refused.
	Received Spans `json:"had,omitempty"`
	// Announced will not come, the gateway says.
	Announced Spans     `json:"announced,omitempty"`
	Reported  Spans     `json:"reported,omitempty"`
	Newest    time.Time `json:"newest,omitzero"`
}

func (l *Ledger) find(epoch record.Epoch) int {
	i := len(l.Epochs) - 1
	for i >= 0 && l.Epochs[i].Epoch != epoch {
		i--
	}
	return i
}

// Has reports whether the record has been added.
func (l *Ledger) Has(epoch record.Epoch, seq uint64) bool {
	i := l.find(epoch)
	return i >= 0 && l.Epochs[i].Seen.Has(seq)
}

// Add notes a record.
func (l *Ledger) Add(tx *record.Transaction, now time.Time) {
	epoch := Epoch{Epoch: tx.Epoch}
	if i := l.find(tx.Epoch); i >= 0 {
		epoch = l.Epochs[i]
		l.Epochs = slices.Delete(l.Epochs, i, i+1)
	} else if l.startsNewStore(tx) {
		l.closeStore()
	}
	epoch.Seen.Add(One(tx.Seq))
	epoch.Seen.keep(maxSpans)
	epoch.Heard = now.UTC().Truncate(time.Second)
	l.Epochs = append(l.Epochs, epoch)
	for len(l.Epochs) > maxEpochs || len(l.Epochs) > keptEpochs && now.Sub(l.Epochs[0].Heard) > recently {
		l.Epochs = l.Epochs[1:]
	}
	l.MarkReceived(tx.Epoch, tx.Seq)
	if !epoch.Former && tx.Time.After(l.Count.Newest) {
		l.Count.Newest = tx.Time
	}
}

// startsNewStore tells the first record of a new store from an old one that comes late.
// One that fills a hole is old whatever its time, as later seqs may be revisions.
func (l *Ledger) startsNewStore(first *record.Transaction) bool {
	received := l.Count.Received
	return received.Has(first.Seq) || len(received) > 0 && first.Seq < received[0].First && first.Time.After(l.Count.Newest)
}

func (l *Ledger) closeStore() {
	l.LostBefore += l.Holes().Count() + l.Gaps().Count()
	l.Count, l.lastHoles = Count{}, nil
	for i := range l.Epochs {
		l.Epochs[i].Former = true
	}
}

// MarkReceived notes that a seq is no hole, though its record may have been refused.
func (l *Ledger) MarkReceived(epoch record.Epoch, seq uint64) {
	if i := l.find(epoch); i >= 0 && !l.Epochs[i].Former {
		l.Count.Received.Add(One(seq))
		l.Count.Received.keep(maxSpans)
	}
}

// Announce notes a gap, and returns the seqs in it that are new.
func (l *Ledger) Announce(gap protocol.Gap) (added Spans) {
	added.Add(gap.Ranges...)
	added = added.without(l.Count.Received).without(l.Count.Announced)
	l.Count.Announced.Add(added...)
	l.Count.Announced.keep(maxSpans)
	return added
}

// Gaps returns the seqs that were announced as lost, and have not come.
func (l *Ledger) Gaps() Spans { return l.Count.Announced.without(l.Count.Received) }

// Holes returns the seqs that have neither come nor been announced, though later ones have.
func (l *Ledger) Holes() Spans { return l.Count.Received.between().without(l.Count.Announced) }

// Overdue returns the holes that were open at its last call too, each once.
func (l *Ledger) Overdue() Spans {
	holes := l.Holes()
	overdue := holes.without(holes.without(l.lastHoles)).without(l.Count.Reported)
	l.lastHoles = holes
	l.Count.Reported.Add(overdue...)
	l.Count.Reported.keep(2 * maxSpans)
	return overdue
}
