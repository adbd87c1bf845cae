package uplink

import (
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"roomgate/gateway/internal/pipeline"
	"roomgate/gateway/internal/wire"
	"roomgate/gateway/record"
)

const (
	// window is the most records that await a broker's acknowledgement, and so
	// the most that one broken connection can repeat.
	window = 64
	// receiptWindow is how far sending runs ahead of the oldest record without a receipt.
	receiptWindow = 1024
	// receiptPatience is how long that record may hold the others up before
	// anything is sent again.
	receiptPatience = 3 * time.Second
	// receiptsOverdue is when the journal hears of it.
	receiptsOverdue = time.Minute
)

// stage is how far an entry has come.
type stage int

const (
	due stage = iota
	flying
	unconfirmed
	done
)

// entry is a record, or a gap that ends at Seq.
type entry struct {
	pipeline.Queued
	epoch record.Epoch
	gap   *wire.Gap
	stage stage
	// acked is when a broker last acknowledged it.
	acked time.Time
	// witnessed is set for a gap once a consumer is known to listen.
	witnessed bool
}

// ledger is the entries between the outbox and their confirmation, in order.
// It does no I/O.
type ledger struct {
	gateway   record.ID
	byReceipt bool
	entries   []*entry
	// read is the last seq that has entered.
	read uint64
	// heard is when the last receipt came, advanced when one last released the
	// oldest entry, and probed when that was last offered.
	heard, advanced, probed time.Time
}

func (l *ledger) hasRoom() bool {
	if l.byReceipt {
		return len(l.entries) < receiptWindow
	}
	return len(l.entries) < window
}

// add enters a record, behind a gap if it does not follow the last.
func (l *ledger) add(r pipeline.Queued) {
	epoch := record.Epoch(gjson.GetBytes(r.JSON, "epoch").String())
	if r.Seq > l.read+1 {
		gap := &entry{Queued: pipeline.Queued{Seq: r.Seq - 1}, epoch: epoch}
		l.makeGap(gap, l.read+1, wire.Dropped)
		l.entries = append(l.entries, gap)
	}
	l.entries, l.read = append(l.entries, &entry{Queued: r, epoch: epoch}), r.Seq
}

func (l *ledger) makeGap(e *entry, first uint64, reason wire.Reason) {
	e.gap = &wire.Gap{Gateway: l.gateway, Epoch: e.epoch, Ranges: []wire.Range{{First: first, Last: e.Seq}}, Reason: reason}
	e.stage, e.JSON = due, nil
}

// first returns the oldest entry at a stage, or nil.
func (l *ledger) first(s stage) *entry {
	if i := slices.IndexFunc(l.entries, func(e *entry) bool { return e.stage == s }); i >= 0 {
		return l.entries[i]
	}
	return nil
}

// acknowledge notes that a broker has the entry.
func (l *ledger) acknowledge(e *entry, now time.Time) {
	if e.acked = now; !l.byReceipt || e.witnessed {
		e.stage = done
	} else if e.stage != done {
		e.stage = unconfirmed
	}
}

// receive releases the records that a receipt names. A gap before one of them
// is sent once more, now that someone hears it.
func (l *ledger) receive(r wire.Receipt, now time.Time) {
	l.heard = now
	named := false
	for _, e := range slices.Backward(l.entries) {
		covers := func(r wire.Range) bool { return r.First <= e.Seq && e.Seq <= r.Last }
		switch {
		case e.gap == nil && e.epoch == r.Epoch && slices.ContainsFunc(r.Ranges, covers):
			e.stage, named = done, true
		case e.gap != nil && named && !e.witnessed:
			if e.witnessed = true; e.stage == unconfirmed {
				e.stage = due
			}
		}
	}
}

// settle removes what is done from the front, and returns its last seq, or 0.
func (l *ledger) settle(now time.Time) (through uint64) {
	for len(l.entries) > 0 && l.entries[0].stage == done {
		through, l.advanced = l.entries[0].Seq, now
		l.entries[0], l.entries = nil, l.entries[1:]
	}
	return through
}

// chase acts once the oldest record has held the others up for patience, so a
// consumer that is only slow gets no repeats. If one has spoken since that
// record left, all that is as old falls due again. If not, it returns the
// record to offer alone, which any consumer that has come meanwhile will answer.
func (l *ledger) chase(now time.Time, patience time.Duration) (probe *entry, waited time.Duration) {
	i := slices.IndexFunc(l.entries, func(e *entry) bool { return e.gap == nil && e.stage != done })
	if i < 0 || l.entries[i].stage != unconfirmed {
		return nil, 0
	}
	oldest := l.entries[i]
	switch waited = min(now.Sub(oldest.acked), now.Sub(l.advanced)); {
	case waited < patience:
	case l.heard.After(oldest.acked):
		for _, e := range l.entries {
			if e.stage == unconfirmed && now.Sub(e.acked) >= patience {
				e.stage = due
			}
		}
	case now.Sub(l.probed) >= patience:
		probe, l.probed = oldest, now
	}
	return probe, waited
}

// ground makes what was in flight on a broken connection due again.
func (l *ledger) ground() {
	for _, e := range l.entries {
		if e.stage == flying {
			e.stage = due
		}
	}
}
