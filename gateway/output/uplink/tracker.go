package uplink

import (
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"roomgate/gateway/core/outbox"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/store"
)

// window is the most records that await a broker's acknowledgement, and so the
// most that one broken connection can repeat.
const window = 64

// stage is how far an entry has come.
type stage int

const (
	due stage = iota
	inTransit
	done
)

// entry is a record, or a gap that ends at Seq.
type entry struct {
	outbox.Queued
	run
	stage stage
	// again is set for one that a consumer has missed.
	again bool
	// suspect is set for one that goes alone, as connections keep ending.
	suspect bool
}

func recordEntry(r outbox.Queued) *entry {
	epoch := record.Epoch(gjson.GetBytes(r.JSON, "epoch").String())
	return &entry{Queued: r, run: run{Range: protocol.Range{First: r.Seq, Last: r.Seq}, epoch: epoch}}
}

func gapEntry(r run) *entry { return &entry{Queued: outbox.Queued{Seq: r.Last}, run: r} }

// tracker is what lies between the outbox and its confirmation. It does no I/O.
type tracker struct {
	confirm protocol.Confirm
	// entries await a broker's acknowledgement; repeats of them are sent again.
	entries []*entry
	repeats int
	// read is the last seq that has entered, and sent the last up to which a
	// broker has acknowledged all.
	read, sent uint64
	receipts
}

func newTracker(confirm protocol.Confirm, place store.Place, now time.Time) tracker {
	l := tracker{confirm: confirm, read: uint64(place.Sent)}
	switch confirm {
	case protocol.ByReceipt:
		l.read, l.awaited = uint64(place.Delivered()), true
	case protocol.Auto:
		l.awaited = place.Awaits
		if place.Through < place.Sent {
			l.track(run{Range: protocol.Range{First: uint64(place.Through) + 1, Last: uint64(place.Sent)}}, now)
		}
	}
	l.sent = l.read
	return l
}

func (l *tracker) usesReceipts() bool {
	return l.confirm == protocol.Auto || l.confirm == protocol.ByReceipt
}

// through returns the last seq up to which nothing is unconfirmed.
func (l *tracker) through() uint64 {
	if len(l.unconfirmed) == 0 {
		return l.sent
	}
	return min(l.sent, l.unconfirmed[0].First-1)
}

func (l *tracker) place() store.Place {
	place := store.Place{Through: store.Seq(l.through()), Sent: store.Seq(l.sent), Awaits: l.awaited}
	if l.confirm == protocol.ByReceipt {
		place.Sent = place.Through // The broker's word counts for nothing.
	}
	return place
}

// hasRoom reports whether the next record may enter.
func (l *tracker) hasRoom() bool {
	if l.confirm == protocol.ByReceipt {
		ahead := protocol.Range{First: l.through() + 1, Last: l.read}
		if _, gaps := l.unconfirmed.count(ahead); ahead.Last+1-ahead.First-gaps >= receiptWindow {
			return false
		}
	}
	return len(l.entries)-l.repeats < window
}

// add enters a record, behind a gap if it does not follow the last.
func (l *tracker) add(r outbox.Queued, now time.Time) {
	e := recordEntry(r)
	if r.Seq > l.read+1 {
		l.enter(gapEntry(run{protocol.Range{First: l.read + 1, Last: r.Seq - 1}, e.epoch, protocol.Dropped}), now)
	}
	l.enter(e, now)
	l.read = r.Seq
}

func (l *tracker) enter(e *entry, now time.Time) {
	l.entries = append(l.entries, e)
	if l.usesReceipts() {
		l.track(e.run, now)
	}
}

// reread returns records of the outbox after a seq, without waiting.
type reread func(after uint64, most int) ([]outbox.Queued, error)

// repeat enters what a round has come to.
func (l *tracker) repeat(read reread, now time.Time) error {
	again := func(e *entry) {
		e.again = true
		l.repeats++
		l.enter(e, now)
		l.pass(e.Last)
	}
	for l.repeats <= window/2 {
		next, ok := l.nextOfRound(window / 2)
		if !ok {
			break
		} else if next.gap != "" {
			again(gapEntry(next))
			continue
		}
		records, err := read(next.First-1, int(next.Last-next.First+1))
		if err != nil {
			return err
		}
		l.pass(next.Last) // Without any record, the next round tries again.
		for _, r := range records {
			e := recordEntry(r)
			// The gap may reach far beyond this batch.
			if lost := l.unconfirmed.within(protocol.Range{First: next.First, Last: min(r.Seq-1, l.ahead.Last)}); len(lost) > 0 {
				again(gapEntry(run{lost[0].Range, e.epoch, protocol.Dropped}))
				break
			}
			if r.Seq <= next.Last {
				again(e)
				next.First = r.Seq + 1
			}
		}
	}
	return nil
}

// probe returns the record to offer for a seq, or nil if that is gone.
func (l *tracker) probe(seq uint64, read reread) (*entry, error) {
	records, err := read(seq-1, 1)
	if len(records) == 0 || records[0].Seq != seq {
		return nil, err
	}
	e := recordEntry(records[0])
	l.unconfirmed.put(e.run)
	return e, nil
}

// makeGap puts a gap in the place of a record that has been parked.
func (l *tracker) makeGap(e *entry) {
	e.gap, e.stage, e.JSON = protocol.Parked, due, nil
	if l.usesReceipts() {
		l.unconfirmed.put(e.run)
	}
}

// first returns the oldest entry at a stage, or nil.
func (l *tracker) first(s stage) *entry {
	if i := slices.IndexFunc(l.entries, func(e *entry) bool { return e.stage == s }); i >= 0 {
		return l.entries[i]
	}
	return nil
}

// acknowledge notes that a broker has the entry. A gap needs no more than that
// once it is sent again, as a consumer is then known to listen.
func (l *tracker) acknowledge(e *entry) {
	e.stage = done
	if e.again && e.gap != "" {
		l.unconfirmed.cut(e.Range)
	}
	for len(l.entries) > 0 && l.entries[0].stage == done {
		if l.entries[0].again {
			l.repeats--
		} else {
			l.sent = l.entries[0].Seq
		}
		l.entries[0], l.entries = nil, l.entries[1:]
	}
}

// requeueInTransit makes what was in flight on a broken connection due again.
func (l *tracker) requeueInTransit() {
	for _, e := range l.entries {
		if e.stage == inTransit {
			e.stage = due
		}
	}
}
