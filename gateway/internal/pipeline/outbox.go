package pipeline

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"roomgate/gateway/record"
	"roomgate/store"
)

// sendWindow is the most records that an uplink may send beyond the place that
// the store has for it, and so the most that it repeats after a crash.
const sendWindow = 128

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
	// progress is signalled when an uplink has delivered something, or has met
	// a failure of the store.
	progress chan struct{}
	failure  atomic.Pointer[error]

	mu sync.Mutex
	// The records after gone and up to committed can be read.
	gone, committed uint64
	// grown is closed when committed or a reader's limit rises.
	grown chan struct{}
}

// Outbox is one uplink's view of the outbox. It is safe for concurrent use.
type Outbox struct {
	shared    *outbox
	delivered atomic.Uint64
	// saved is the place that the writer has. Only the pipeline uses it.
	saved uint64
	// paced is set if the uplink is kept within sendWindow.
	paced bool
	// limit is the last record that it may read. It needs shared.mu.
	limit uint64
}

func newOutbox(st *store.Store, config Config) *outbox {
	var names []store.Reader
	for _, name := range config.Uplinks {
		names = append(names, store.Reader(name))
	}
	places, start := st.Writer().SetReaders(names)
	last := uint64(st.Writer().LastSeq())
	o := &outbox{
		store: st, readers: map[record.ID]*Outbox{}, dequeued: uint64(start), last: last, committed: last,
		progress: make(chan struct{}, 1), grown: make(chan struct{}),
	}
	for name, place := range places {
		reader := &Outbox{shared: o, saved: uint64(place), paced: config.Quota > 0 && !slices.Contains(config.Receipted, record.ID(name))}
		reader.delivered.Store(uint64(place))
		o.readers[record.ID(name)] = reader
	}
	o.announce()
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
	return max(through, o.dequeued)
}

// fastest returns the last record that some uplink has delivered.
func (o *outbox) fastest() (through uint64) {
	for _, reader := range o.readers {
		through = max(through, reader.Place())
	}
	return through
}

// oldest returns the slot of the first record that an uplink has yet to
// deliver, or zero.
func (o *outbox) oldest() time.Time {
	var rec struct{ Time time.Time }
	if stored, _ := o.store.Outbox(store.Seq(o.slowest()), 1); len(stored) > 0 {
		queued, _ := decodeQueued(stored[0])
		_ = json.Unmarshal(queued.JSON, &rec) // One that is damaged has no age.
	}
	return rec.Time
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
	w, through := o.store.Writer(), min(o.slowest(), o.dequeued+maxDeletes)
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
	grown := o.last > o.committed
	o.gone, o.committed = o.dequeued, o.last
	for _, reader := range o.readers {
		limit := o.last
		if reader.paced {
			limit = min(limit, max(reader.saved, o.dequeued)+sendWindow)
		}
		grown, reader.limit = grown || limit > reader.limit, limit
	}
	if grown {
		close(o.grown)
		o.grown = make(chan struct{})
	}
}

// Read returns up to most records after a seq, and waits until there is one.
// A jump in their seqs is records that have been dropped or damaged.
func (o *Outbox) Read(ctx context.Context, after uint64, most int) ([]Queued, error) {
	for {
		o.shared.mu.Lock()
		from, limit, grown := max(after, o.shared.gone), o.limit, o.shared.grown
		o.shared.mu.Unlock()
		if from < limit {
			if records, err := o.read(from, int(min(uint64(most), limit-from))); err != nil || len(records) > 0 {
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
	if err != nil {
		o.shared.failure.Store(&err)
		signal(o.shared.progress)
	}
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
	signal(o.shared.progress)
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// Place returns the last record that the uplink is through with.
func (o *Outbox) Place() uint64 { return o.delivered.Load() }

// Backlog returns how many records the uplink has yet to deliver.
func (o *Outbox) Backlog() uint64 {
	o.shared.mu.Lock()
	defer o.shared.mu.Unlock()
	return o.shared.committed - min(o.shared.committed, max(o.Place(), o.shared.gone))
}
