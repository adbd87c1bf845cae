package store

import (
	"bytes"
	"cmp"
	"math/bits"

	bolt "go.etcd.io/bbolt"

	"roomgate/store/internal/pages"
)

const (
	// mostCost bounds the memory that the recent changes and their checkpoint take.
	mostCost          = 3 << 20
	leastLog, mostLog = 32 << 10, 4 << 20
)

// isCheckpointDue is also true beyond the limit, where only a checkpoint tells how much is in use.
func (w *Writer) isCheckpointDue() bool {
	s := &w.space
	return w.load.cost() > min(mostCost, s.spare()/2) || s.quota > 0 && max(s.stored, w.Space().Used) > s.limit ||
		w.log.next > 0 && w.log.room() < w.log.size/16
}

// logSize is a power of two, so that it does not follow each change of a quota.
func (w *Writer) logSize() int64 {
	if w.space.quota == 0 {
		return max(w.log.size, 8*leastLog)
	}
	return min(max(int64(1)<<bits.Len64(uint64(w.space.quota))/64, leastLog), mostLog)
}

// checkpoint writes the recent changes to bbolt. Unless it is the last, the
// file is from then on incomplete without its log.
func (w *Writer) checkpoint(last bool) error {
	if len(w.shrinking) > 0 || last || w.space.isOverQuota() {
		if err := w.finishShrink(); err != nil {
			return err
		}
	}
	s, l := w.store, &w.log
	number := l.checkpoint + 1
	if l.file != nil && l.size == 0 && !last {
		if err := l.restart(l.checkpoint, w.logSize()); err != nil {
			return err
		}
	}
	var needsLog uint64
	if l.size > 0 && !last {
		needsLog = 1
	}
	w.apply(change{metaBucket, putValue, []byte(checkpointKey), numberKey(number)})
	w.apply(change{metaBucket, putValue, []byte(needsLogKey), numberKey(needsLog)})
	w.reserve()

	changes := w.recent
	w.end() // bbolt could not grow beside it.
	tx, err := s.db.Begin(true)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It fails after a commit.
	if err := changes.writeTo(tx); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	stats := tx.Stats()
	w.written += Bytes(stats.GetPageAlloc()) + pages.Size // The last page is the header.

	if l.checkpoint = number; l.size > 0 {
		if err := l.restart(number, w.logSize()); err != nil {
			return err
		}
		l.next, w.written = int64(needsLog)*firstFrame, w.written+pages.Size
	}
	return w.begin()
}

// writeTo gives the file any bucket that it lacks, too.
func (r *recent) writeTo(tx *bolt.Tx) error {
	for i, name := range bucketNames {
		b := bucket(i)
		in, err := tx.CreateBucketIfNotExists([]byte(name))
		if err != nil {
			return err
		}
		in.FillPercent = cmp.Or(fill[b], bolt.DefaultFillPercent)
		newest, _ := in.Cursor().Last()
		// In these orders, the fewest entries have to move.
		r.visit(b, lastKey, backward, func(e *entry) bool {
			if e.value == nil {
				err = in.Delete(e.key)
			}
			return err == nil
		})
		r.visit(b, nil, forward, func(e *entry) bool {
			if e.value != nil && b == historyBucket && bytes.Compare(e.key, newest) < 0 {
				err = cmp.Or(err, in.Put(e.key, nil), in.Delete(e.key))
			}
			if e.value != nil {
				err = cmp.Or(err, in.Put(e.key, b.seal(e.key, e.value)))
			}
			return err == nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// fill is how full to leave a page that splits.
var fill = map[bucket]float64{
	// They grow at the end, so pages need no slack.
	outboxBucket: 1, summariesBucket: 1,
	// Their values hardly grow.
	roomsBucket: 0.9, restsBucket: 1,
	// A slot's later rooms fall on full pages, and each would split off a tiny one. But
	// bbolt first joins a page with the one before it, if it has lost a key and is
	// under half of this. So writeTo deletes there, and the pages are packed anew.
	historyBucket: 4,
}
