package outbox

import (
	"context"
	"time"

	"roomgate/gateway/core/internal/codec"
	"roomgate/gateway/model/record"
	"roomgate/store"
)

// Queued is a record on its way to an uplink.
type Queued struct {
	Seq                   uint64
	Building, Floor, Room record.ID
	JSON                  []byte
}

// Reader is one uplink's view of the outbox. It is safe for concurrent use.
type Reader struct {
	shared *Outbox
	// saved is the place that the writer has. Only the pipeline uses it.
	saved store.Place
	// paced is set if the uplink is kept within SendWindow.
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
func (r *Reader) Read(ctx context.Context, after uint64, most int) ([]Queued, error) {
	for {
		r.shared.mu.Lock()
		from, limit, grown := max(after, r.shared.gone), r.limit, r.shared.grown
		r.shared.mu.Unlock()
		if from < limit {
			if records, err := r.Reread(from, int(min(uint64(most), limit-from))); err != nil || len(records) > 0 {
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
func (r *Reader) Reread(after uint64, most int) ([]Queued, error) {
	stored, err := r.shared.store.Outbox(store.Seq(after), most)
	if err != nil {
		r.shared.failure.Store(&err)
		r.shared.signal()
	}
	records := make([]Queued, 0, len(stored))
	for _, queued := range stored {
		if rec, ok := Decode(queued); ok {
			records = append(records, rec)
		}
	}
	return records, err
}

// Advance sets the uplink's place. That reaches the disk with a later commit: a
// crash may repeat a record, but cannot skip one. confirmed says that a receipt
// has helped it on, though maybe not its place.
func (r *Reader) Advance(place store.Place, confirmed bool) {
	r.shared.mu.Lock()
	defer r.shared.mu.Unlock()
	if place.Sent > r.place.Sent {
		r.progress.sent = time.Now()
	}
	if confirmed {
		r.progress.confirmed = time.Now()
	}
	r.place = place
	r.shared.signal()
}

// Place returns how far the uplink has come.
func (r *Reader) Place() store.Place {
	r.shared.mu.Lock()
	defer r.shared.mu.Unlock()
	return r.place
}

// Backlog returns how many records the uplink has yet to deliver.
func (r *Reader) Backlog() uint64 {
	r.shared.mu.Lock()
	defer r.shared.mu.Unlock()
	return r.beyond(r.place.Delivered())
}

// Unconfirmed returns how many of those a broker has acknowledged.
func (r *Reader) Unconfirmed() uint64 {
	r.shared.mu.Lock()
	defer r.shared.mu.Unlock()
	return r.beyond(r.place.Delivered()) - r.beyond(r.place.Sent)
}

func (r *Reader) beyond(mark store.Seq) uint64 {
	return r.shared.committed - min(r.shared.committed, max(uint64(mark), r.shared.gone))
}

func (o *Outbox) signal() {
	select {
	case o.progress <- struct{}{}:
	default:
	}
}

// A record in the outbox: its place, so that a topic needs no parsing, then
// its JSON to the end of the value.

func appendQueued(b []byte, rec *record.Transaction) []byte {
	return rec.AppendJSON(codec.AppendText(codec.AppendText(codec.AppendText(b, rec.Building), rec.Floor), rec.Room))
}

// Decode reads a stored record.
func Decode(queued store.Queued) (Queued, bool) {
	d := codec.Decoder{Rest: queued.Record}
	rec := Queued{Seq: uint64(queued.Seq), Building: record.ID(d.Text()), Floor: record.ID(d.Text()), Room: record.ID(d.Text())}
	rec.JSON = d.Rest
	return rec, !d.Bad
}
