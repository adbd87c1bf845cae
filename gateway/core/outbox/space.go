package outbox

import (
	"time"

	"roomgate/gateway/model/record"
	"roomgate/store"
)

// recordSize is about what a record takes in the store.
const recordSize = 350

// StallAfter is how long an uplink without progress still counts as working. It
// outlasts a timeout and a reconnection, and the pauses before a repeat.
const StallAfter = 15 * time.Second

// backlogStart returns where the records begin that an uplink is working off,
// and for how much longer it counts as working. Once its consumer is silent,
// what the broker has taken is no longer among them.
func (r *Reader) backlogStart() (after uint64, working time.Duration) {
	r.shared.mu.Lock()
	defer r.shared.mu.Unlock()
	if working := StallAfter - time.Since(r.progress.confirmed); working > 0 {
		return max(uint64(r.place.Delivered()), r.shared.gone), working
	}
	return max(uint64(r.place.Sent), r.shared.gone), max(StallAfter-time.Since(r.progress.sent), 0)
}

// KeepProgressOf carries across a reload which uplinks are working.
func (o *Outbox) KeepProgressOf(old *Outbox) {
	for name, reader := range o.readers {
		if before := old.readers[name]; before != nil {
			reader.progress = before.progress
		}
	}
}

// IsDraining reports whether an uplink is working off the oldest of the backlog.
func (o *Outbox) IsDraining() bool {
	oldest := o.passed(store.Place.Delivered)
	for _, reader := range o.readers {
		if after, working := reader.backlogStart(); after <= oldest && working > 0 {
			return true
		}
	}
	return false
}

// Remedy returns what would move the oldest of the backlog.
func (o *Outbox) Remedy() string {
	switch delivered := o.slowest(store.Place.Delivered); {
	case len(o.readers) == 0:
		return "add an [[uplink]]"
	case o.passed(store.Place.Delivered) < delivered:
		return "put back the [[uplink]] that was removed, if it should have them"
	case delivered < o.slowest(sent):
		return `get the collector working, or stop waiting for it with confirm = "puback"`
	}
	return "get the uplink working"
}

// Size returns about how much of the quota so many records take.
func Size(records uint64) store.Bytes { return store.Bytes(records) * recordSize }

// Undelivered is Backlog, with what is kept for removed uplinks.
func (o *Outbox) Undelivered() uint64 { return o.last - o.passed(store.Place.Delivered) }

// IsDrained reports whether little is left to send or to delete.
func (o *Outbox) IsDrained() bool {
	return o.Backlog() <= SendWindow && o.passed(through)-o.dequeued < manyDeletes
}

// DeleteDelivered deletes the records that are only kept in case a first
// receipt comes, and reports whether there were any.
func (o *Outbox) DeleteDelivered() bool {
	if o.passed(store.Place.Delivered) <= o.dequeued {
		return false
	}
	o.savePlaces(store.Place.Delivered)
	return true
}

// Expendable counts the oldest records that are worth less than the history: every
// configured uplink has sent them, and no receipt is likely to come. Those
// that fit an eighth of the store are spared, for a collector that is away.
func (o *Outbox) Expendable() uint64 {
	last, spared := o.last, min(uint64(o.store.Writer().Space().Limit/8/recordSize), o.last)
	for _, reader := range o.readers {
		sent, _ := reader.backlogStart()
		last = min(last, max(uint64(reader.Place().Delivered()), min(sent, o.last-spared)))
	}
	return max(last, o.dequeued) - o.dequeued
}

// Drop frees about so much space of at most so many of the oldest records, and
// reports whether it found any.
func (o *Outbox) Drop(space store.Bytes, most uint64) bool {
	gone, dropped := o.store.Writer().DropRecords(space, store.Seq(min(o.dequeued+most, o.last)))
	if dropped > 0 {
		o.dequeued = uint64(gone)
	}
	return dropped > 0
}

// FullFor returns for how long, unless it advances, an uplink counts as working
// off a backlog that alone takes the store over full.
func (o *Outbox) FullFor(full store.Bytes) (longest time.Duration) {
	s := o.store.Writer().Space()
	for _, reader := range o.readers {
		after, working := reader.backlogStart()
		own, older := Size(o.last-after), Size(max(after, o.dequeued)-o.dequeued)
		if own > s.Limit/8 && s.Used-older > full {
			longest = max(longest, working)
		}
	}
	return longest
}

// AssumeProgress takes it that every uplink last advanced at this time.
func (o *Outbox) AssumeProgress(at time.Time) {
	for _, reader := range o.readers {
		reader.progress = progress{at, at}
	}
}

// QueuedSize returns about how much of the quota a record takes in the outbox.
func QueuedSize(rec *record.Transaction) store.Bytes {
	const overhead, pageFill = 28, 0.85 // Its key, checksum and place in a page.
	return store.Bytes(float64(len(appendQueued(nil, rec))+overhead) / pageFill)
}
