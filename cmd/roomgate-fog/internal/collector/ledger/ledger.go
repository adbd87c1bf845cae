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
	// stays while it has been heard lately.
	keptEpochs, maxEpochs = 32, 1000
	lately                = 7 * 24 * time.Hour
	// maxSpans is the most ranges in each set.
	maxSpans = 256
)

// Book is the account of one gateway. The zero value is ready. Its JSON is part
// of the state file.
type Book struct {
	// Epochs has the one heard last at its end.
	Epochs []Epoch `json:"epochs,omitempty"`
	// Count is about the gateway's present store, whose seqs run on across epochs.
	Count Count `json:"count"`
	// LostBefore is the number of seqs that the gateway's earlier stores left owing.
	LostBefore uint64 `json:"lost_before,omitempty"`
	// suspects were holes at the last call of Overdue.
	suspects Spans
}

// Epoch is one start of the gateway.
type Epoch struct {
	Epoch record.Epoch `json:"epoch"`
	Seen  Spans        `json:"seen"`
	Heard time.Time    `json:"heard,omitzero"`
	// Former is set once the gateway has begun to count anew.
	Former bool `json:"former,omitempty"`
}

// Count is what is known of a store's seqs.
type Count struct {
	// Had includes the refused.
	Had Spans `json:"had,omitempty"`
	// Announced will not come, the gateway says.
	Announced Spans     `json:"announced,omitempty"`
	Reported  Spans     `json:"reported,omitempty"`
	Newest    time.Time `json:"newest,omitzero"`
}

func (b *Book) find(epoch record.Epoch) int {
	i := len(b.Epochs) - 1
	for i >= 0 && b.Epochs[i].Epoch != epoch {
		i--
	}
	return i
}

// Has reports whether the record has been entered.
func (b *Book) Has(epoch record.Epoch, seq uint64) bool {
	i := b.find(epoch)
	return i >= 0 && b.Epochs[i].Seen.Has(seq)
}

// Enter notes a record.
func (b *Book) Enter(tx *record.Transaction, now time.Time) {
	epoch := Epoch{Epoch: tx.Epoch}
	if i := b.find(tx.Epoch); i >= 0 {
		epoch = b.Epochs[i]
		b.Epochs = slices.Delete(b.Epochs, i, i+1)
	} else if b.countsAnew(tx) {
		b.closeCount()
	}
	epoch.Seen.Add(One(tx.Seq))
	epoch.Seen.keep(maxSpans)
	epoch.Heard = now.UTC().Truncate(time.Second)
	b.Epochs = append(b.Epochs, epoch)
	for len(b.Epochs) > maxEpochs || len(b.Epochs) > keptEpochs && now.Sub(b.Epochs[0].Heard) > lately {
		b.Epochs = b.Epochs[1:]
	}
	b.Settle(tx.Epoch, tx.Seq)
	if !epoch.Former && tx.Time.After(b.Count.Newest) {
		b.Count.Newest = tx.Time
	}
}

// countsAnew tells the first record of a new store from an old one that comes late.
// One that fills a hole is old whatever its time, as later seqs may be revisions.
func (b *Book) countsAnew(first *record.Transaction) bool {
	had := b.Count.Had
	return had.Has(first.Seq) || len(had) > 0 && first.Seq < had[0].First && first.Time.After(b.Count.Newest)
}

func (b *Book) closeCount() {
	b.LostBefore += b.Holes().Count() + b.Gaps().Count()
	b.Count, b.suspects = Count{}, nil
	for i := range b.Epochs {
		b.Epochs[i].Former = true
	}
}

// Settle notes that a seq is no hole, though its record may have been refused.
func (b *Book) Settle(epoch record.Epoch, seq uint64) {
	if i := b.find(epoch); i >= 0 && !b.Epochs[i].Former {
		b.Count.Had.Add(One(seq))
		b.Count.Had.keep(maxSpans)
	}
}

// Announce notes a gap, and returns the seqs in it that are news.
func (b *Book) Announce(gap protocol.Gap) (news Spans) {
	news.Add(gap.Ranges...)
	news = news.without(b.Count.Had).without(b.Count.Announced)
	b.Count.Announced.Add(news...)
	b.Count.Announced.keep(maxSpans)
	return news
}

// Gaps returns the seqs that were announced as lost, and have not come.
func (b *Book) Gaps() Spans { return b.Count.Announced.without(b.Count.Had) }

// Holes returns the seqs that have neither come nor been announced, though later ones have.
func (b *Book) Holes() Spans { return b.Count.Had.between().without(b.Count.Announced) }

// Overdue returns the holes that were open at its last call too, each once.
func (b *Book) Overdue() Spans {
	holes := b.Holes()
	overdue := holes.without(holes.without(b.suspects)).without(b.Count.Reported)
	b.suspects = holes
	b.Count.Reported.Add(overdue...)
	b.Count.Reported.keep(2 * maxSpans)
	return overdue
}
