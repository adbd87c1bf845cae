package pipeline

import (
	"math"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

// pruneEvery spares most commits the pages at the history's old end.
const pruneEvery = 10 * time.Minute

// maxDeletes bounds the work that rides on one commit.
const maxDeletes = 4000

// Label is a head count that holds for a room from Start until End.
type Label struct {
	Room       record.ID
	Start, End time.Time
	People     int
}

// prune forgets what is both older than the history and past revising. A time
// that only sensors' stamps give does not make anything old; running time does.
func (p *Pipeline) prune(now ordering.Now) {
	if now.Uptime < p.nextPrune {
		return
	}
	oldest, byStamps := p.machine.OwnTime(now).Time().Add(-p.config.History), p.machine.Time(now).Time().Add(-p.config.History)
	forgotten := p.writer.Forget(maxDeletes, func(past store.Past) bool {
		tx, ok := decodePastHead(past)
		slot, kept := tx.Slot.Time(), now.Uptime-tx.Passed
		old := slot.Before(oldest) || slot.Before(byStamps) && kept > p.config.History
		return !ok || old && kept > p.config.Ordering.ReviseFor
	})
	p.writer.ForgetLabels(func(data []byte) bool {
		label, ok := decodeLabel(data)
		return !ok || label.End.Before(oldest)
	})
	if forgotten < maxDeletes {
		p.nextPrune = now.Uptime + pruneEvery
	}
}

// History calls visit with the last revision of each stored transaction from
// one time up to another, in order of time. An empty room is all, and a zero
// time is open. The records lack gateway, seq, place and missing, and visit
// must not keep them.
func History(st *store.Store, room record.ID, from, before time.Time, visit func(*record.Transaction) error) error {
	var rec record.Transaction
	return visitPast(st, room, from, before, func(tx ordering.Transaction, f findings) error {
		describe(&rec, tx)
		f.addTo(&rec)
		return visit(&rec)
	})
}

// Joined is like History, for the values' stamps and delays.
func Joined(st *store.Store, room record.ID, from, before time.Time, visit func(ordering.Transaction) error) error {
	return visitPast(st, room, from, before, func(tx ordering.Transaction, _ findings) error { return visit(tx) })
}

func visitPast(st *store.Store, room record.ID, from, before time.Time, visit func(ordering.Transaction, findings) error) error {
	end := store.Slot(math.MaxInt64)
	if !before.IsZero() {
		end = store.Slot(ordering.StampOf(before))
	}
	return st.History(store.Room(room), store.Slot(max(ordering.StampOf(from), 0)), end, func(past store.Past) error {
		if tx, f, ok := decodePast(past); ok {
			return visit(tx, f)
		}
		return nil
	})
}

// AddLabel stores a label with the writer's next commit.
func AddLabel(w *store.Writer, label Label) { w.AddLabel(appendLabel(nil, label)) }

// Labels returns the stored labels. Where two overlap, the later one holds.
func Labels(st *store.Store) ([]Label, error) {
	stored, err := st.Labels()
	var labels []Label
	for _, data := range stored {
		if label, ok := decodeLabel(data); ok {
			labels = append(labels, label)
		}
	}
	return labels, err
}
