package pipeline

import (
	"context"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/store"
)

// Queued is a record on its way to an uplink.
type Queued struct {
	Seq                   uint64
	Building, Floor, Room record.ID
	JSON                  []byte
}

// Outbox is one uplink's view of the outbox. It is safe for concurrent use.
type Outbox struct {
	shared *outbox
	// saved is the place that the writer has. Only the pipeline uses it.
	saved store.Place
	// paced is set if the uplink is kept within sendWindow.
	paced bool

	// The rest needs shared.mu.
	place store.Place
	// limit is the last record that it may read for the first time.
	limit    uint64
	progress progress
}

// progress is when an uplink last sent a record, and when a receipt last helped it on.
type progress struct{ sent, confirmed time.Time }

// Read returns up to most records after a seq, and waits until there is one.
// A jump in their seqs is records that have been dropped or damaged.
func (o *Outbox) Read(ctx context.Context, after uint64, most int) ([]Queued, error) {
	for {
		o.shared.mu.Lock()
		from, limit, grown := max(after, o.shared.gone), o.limit, o.shared.grown
		o.shared.mu.Unlock()
		if from < limit {
			if records, err := o.Reread(from, int(min(uint64(most), limit-from))); err != nil || len(records) > 0 {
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

// Reread is like Read for records that have been read before, and does not wait.
func (o *Outbox) Reread(after uint64, most int) ([]Queued, error) {
	stored, err := o.shared.store.Outbox(store.Seq(after), most)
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

// Advance sets the uplink's place. That reaches the disk with a later commit: a
// crash may repeat a record, but cannot skip one. confirmed says that a receipt
// has helped it on, though maybe not its place.
func (o *Outbox) Advance(place store.Place, confirmed bool) {
	o.shared.mu.Lock()
	defer o.shared.mu.Unlock()
	if place.Sent > o.place.Sent {
		o.progress.sent = time.Now()
	}
	if confirmed {
		o.progress.confirmed = time.Now()
	}
	o.place = place
	signal(o.shared.progress)
}

// Place returns how far the uplink has come.
func (o *Outbox) Place() store.Place {
	o.shared.mu.Lock()
	defer o.shared.mu.Unlock()
	return o.place
}

// Backlog returns how many records the uplink has yet to deliver.
func (o *Outbox) Backlog() uint64 {
	o.shared.mu.Lock()
	defer o.shared.mu.Unlock()
	return o.beyond(o.place.Delivered())
}

// Unconfirmed returns how many of those a broker has acknowledged.
func (o *Outbox) Unconfirmed() uint64 {
	o.shared.mu.Lock()
	defer o.shared.mu.Unlock()
	return o.beyond(o.place.Delivered()) - o.beyond(o.place.Sent)
}

func (o *Outbox) beyond(mark store.Seq) uint64 {
	return o.shared.committed - min(o.shared.committed, max(uint64(mark), o.shared.gone))
}
