package pipeline

import (
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/store"
)

// sendWindow is the most records that an uplink may send beyond the place that
// the store has for it, and so the most that it repeats after a crash.
const sendWindow = 128

// manyDeletes are worth a commit of their own; fewer ride on the next.
const manyDeletes = maxDeletes / 4

// outbox numbers the records, and deletes those that every uplink is through
// with. Without an uplink it keeps them all, for the first one to come.
type outbox struct {
	store   *store.Store
	readers map[record.ID]*Outbox
	// removed are the uplinks that have left the configuration.
	removed map[record.ID]store.Place
	// The records after dequeued and up to last are in the store.
	dequeued, last uint64
	// progress is signalled when an uplink has advanced, or has met a failure of
	// the store.
	progress chan struct{}
	failure  atomic.Pointer[error]

	mu sync.Mutex
	// The records after gone and up to committed can be read.
	gone, committed uint64
	// grown is closed when committed or a reader's limit rises.
	grown chan struct{}
}

func newOutbox(st *store.Store, config Config) *outbox {
	w := st.Writer()
	places, start, last := w.Places(), w.Dequeued(), uint64(w.LastSeq())
	o := &outbox{
		store: st, readers: map[record.ID]*Outbox{}, dequeued: uint64(start), last: last, committed: last,
		progress: make(chan struct{}, 1), grown: make(chan struct{}),
	}
	for _, name := range config.Uplinks {
		place, known := places[store.Reader(name)]
		if delete(places, store.Reader(name)); !known {
			place.Through, place.Sent = start, start
		}
		place.KeptUntil = 0
		w.SetPlace(store.Reader(name), place)
		o.readers[name] = &Outbox{shared: o, place: place, saved: place, paced: config.Quota > 0 && !slices.Contains(config.Receipted, name)}
	}
	o.keepRemoved(places, config.Log)
	o.announce()
	return o
}

// Outbox returns the view of one of Config.Uplinks.
func (p *Pipeline) Outbox(uplink record.ID) *Outbox { return p.outbox.readers[uplink] }

func (o *outbox) nextSeq() uint64 {
	o.last++
	return o.last
}

// The marks of a place.
func through(p store.Place) store.Seq { return p.Through }
func sent(p store.Place) store.Seq    { return p.Sent }

// slowest returns the last record that every uplink's mark has passed.
func (o *outbox) slowest(mark func(store.Place) store.Seq) uint64 {
	if len(o.readers) == 0 {
		return o.dequeued
	}
	least := o.last
	for _, reader := range o.readers {
		least = min(least, uint64(mark(reader.Place())))
	}
	return max(least, o.dequeued)
}

// passed is like slowest, with the removed uplinks.
func (o *outbox) passed(mark func(store.Place) store.Seq) uint64 {
	least := o.slowest(mark)
	for _, place := range o.removed {
		least = min(least, uint64(mark(place)))
	}
	return max(least, o.dequeued)
}

// backlog returns how many records some uplink has yet to deliver.
func (o *outbox) backlog() uint64 { return o.last - o.slowest(store.Place.Delivered) }

// fastest returns the last record that some uplink has sent.
func (o *outbox) fastest() (most uint64) {
	for _, reader := range o.readers {
		most = max(most, uint64(reader.Place().Sent))
	}
	return most
}

// oldest returns the slot of the first record that an uplink has yet to
// deliver, or zero.
func (o *outbox) oldest() time.Time {
	var rec struct{ Time time.Time }
	if stored, _ := o.store.Outbox(store.Seq(o.last-o.backlog()), 1); len(stored) > 0 {
		queued, _ := decodeQueued(stored[0])
		_ = json.Unmarshal(queued.JSON, &rec) // One that is damaged has no age.
	}
	return rec.Time
}

// saveWithin returns how long the places may go unsaved. A crash would make an
// uplink repeat records, or forget that it awaits receipts.
func (o *outbox) saveWithin() time.Duration {
	if o.passed(through)-o.dequeued >= manyDeletes {
		return 0
	}
	within := never
	for _, reader := range o.readers {
		place, saved := reader.Place(), reader.saved
		switch {
		case place.Awaits != saved.Awaits || place.Sent >= saved.Sent+sendWindow/2:
			return 0
		case place.Sent != saved.Sent || place.Delivered() != saved.Delivered():
			within = idleDelay
		}
	}
	return within
}

// savePlaces also deletes the records that every uplink's mark has passed.
func (o *outbox) savePlaces(mark func(store.Place) store.Seq) {
	// The places are read after this, so none is saved behind it.
	w, done := o.store.Writer(), min(o.passed(mark), o.dequeued+maxDeletes)
	for name, reader := range o.readers {
		if place := reader.Place(); place != reader.saved {
			w.SetPlace(store.Reader(name), place)
			reader.saved = place
		}
	}
	if done > o.dequeued {
		w.Dequeue(store.Seq(done))
		o.dequeued = done
	}
}

// announce wakes the uplinks after a commit.
func (o *outbox) announce() {
	o.mu.Lock()
	defer o.mu.Unlock()
	grown := o.last > o.committed
	o.gone, o.committed = o.dequeued, o.last
	for _, reader := range o.readers {
		limit := o.last
		if reader.paced {
			limit = min(limit, max(uint64(reader.saved.Sent), o.dequeued)+sendWindow)
		}
		grown, reader.limit = grown || limit > reader.limit, limit
	}
	if grown {
		close(o.grown)
		o.grown = make(chan struct{})
	}
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
