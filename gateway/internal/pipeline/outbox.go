package pipeline

import (
	"context"
	"sync"
	"sync/atomic"

	"roomgate/gateway/record"
	"roomgate/store"
)

// Queued is a record on its way to an uplink.
type Queued struct {
	Seq                   uint64
	Building, Floor, Room record.ID
	JSON                  []byte
}

// outbox numbers the records, and deletes those that every uplink is through
// with. Without an uplink it keeps them all, for the first one to come.
type outbox struct {
	store   *store.Store
	readers map[record.ID]*Outbox
	// The records after dequeued and up to last are in the store.
	dequeued, last uint64
	// progress is signalled when an uplink has delivered something.
	progress chan struct{}

	mu        sync.Mutex
	committed uint64
	// grown is closed when committed rises.
	grown chan struct{}
}

// Outbox is one uplink's view of the outbox. It is safe for concurrent use.
type Outbox struct {
	shared    *outbox
	delivered atomic.Uint64
	// saved is the place that the store has. Only the pipeline uses it.
	saved uint64
}

func newOutbox(st *store.Store, uplinks []record.ID) *outbox {
	var names []store.Reader
	for _, name := range uplinks {
		names = append(names, store.Reader(name))
	}
	places, start := st.Writer().SetReaders(names)
	last := uint64(st.Writer().LastSeq())
	o := &outbox{
		store: st, readers: map[record.ID]*Outbox{}, dequeued: uint64(start), last: last, committed: last,
		progress: make(chan struct{}, 1), grown: make(chan struct{}),
	}
	for name, place := range places {
		reader := &Outbox{shared: o, saved: uint64(place)}
		reader.delivered.Store(uint64(place))
		o.readers[record.ID(name)] = reader
	}
	return o
}

// Outbox returns the view of one of Config.Uplinks.
func (p *Pipeline) Outbox(uplink record.ID) *Outbox { return p.outbox.readers[uplink] }

func (o *outbox) nextSeq() uint64 {
	o.last++
	return o.last
}

// slowest returns the last record that no uplink needs any more.
func (o *outbox) slowest() uint64 {
	if len(o.readers) == 0 {
		return o.dequeued
	}
	through := o.last
	for _, reader := range o.readers {
		through = min(through, reader.Place())
	}
	return through
}

// unsaved returns how many records a crash would now make an uplink send
// again, or leave in the store for no one.
func (o *outbox) unsaved() uint64 {
	most := o.slowest() - o.dequeued
	for _, reader := range o.readers {
		most = max(most, reader.Place()-reader.saved)
	}
	return most
}

func (o *outbox) savePlaces() {
	w, through := o.store.Writer(), min(o.slowest(), o.dequeued+maxChanges)
	for name, reader := range o.readers {
		if place := reader.Place(); place != reader.saved {
			w.SetPlace(store.Reader(name), store.Seq(place))
			reader.saved = place
		}
	}
	if through > o.dequeued {
		w.Dequeue(store.Seq(through))
		o.dequeued = through
	}
}

// announce wakes the uplinks after a commit.
func (o *outbox) announce() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.committed != o.last {
		o.committed = o.last
		close(o.grown)
		o.grown = make(chan struct{})
	}
}

func (o *outbox) end() (committed uint64, grown <-chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.committed, o.grown
}

// Read returns up to limit records after a seq, and waits until there is one.
func (o *Outbox) Read(ctx context.Context, after uint64, limit int) ([]Queued, error) {
	for {
		committed, grown := o.shared.end()
		if after < committed {
			if records, err := o.read(after, limit); err != nil || len(records) > 0 {
				return records, err
			}
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (o *Outbox) read(after uint64, limit int) ([]Queued, error) {
	stored, err := o.shared.store.Outbox(store.Seq(after), limit)
	records := make([]Queued, 0, len(stored))
	for _, queued := range stored {
		if rec, ok := decodeQueued(queued); ok {
			records = append(records, rec)
		}
	}
	return records, err
}

// Delivered says that the uplink is through with every record up to seq. That
// reaches the disk with a later commit: a crash may repeat a record, but
// cannot skip one.
func (o *Outbox) Delivered(seq uint64) {
	if seq > o.Place() {
		o.delivered.Store(seq)
	}
	select {
	case o.shared.progress <- struct{}{}:
	default:
	}
}

// Place returns the last record that the uplink is through with.
func (o *Outbox) Place() uint64 { return o.delivered.Load() }

// Backlog returns how many records the uplink has yet to deliver.
func (o *Outbox) Backlog() uint64 {
	committed, _ := o.shared.end()
	return committed - min(committed, o.Place())
}
