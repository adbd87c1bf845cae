package store

import (
	"cmp"
	"errors"
	"os"
	"time"

	bolt "go.etcd.io/bbolt"
)

// The pause after a shrink doubles with each that comes to nothing, as each wears the card.
const leastShrinkPause, mostShrinkPause = 10 * time.Minute, 24 * time.Hour

// shrunk is a tight copy of a checkpoint, or has a nil db if the disk had no room for one.
type shrunk struct {
	db         *bolt.DB
	file       *os.File
	checkpoint uint64
}

// IsShrinkDue reports whether Shrink would be worth its work. It would not for
// the reserve, nor for the pages that checkpoints free time and again.
func (w *Writer) IsShrinkDue() bool {
	s, used := &w.space, w.Space().Used
	return s.quota > 0 && !w.IsShrinking() &&
		(s.reached-used > max(used, min(s.quota/2, 2*mostCost)) || s.isOverQuota() && used <= s.limit) &&
		!time.Now().Before(w.nextShrink)
}

// Shrink commits, and begins a tight copy of the file, which bbolt never shortens.
// Commits go on into the log meanwhile. The first that finds the copy ready puts
// it in the file's place. A checkpoint that comes sooner outdates it, as readings
// matter more. It waits at a stop, for a file beyond its quota, or if bbolt must map more.
func (w *Writer) Shrink() error {
	// bbolt reuses no page that the checkpoint being copied has freed, so an empty one follows.
	checkpoint := func() error { return w.checkpoint(false) }
	if err := cmp.Or(w.Commit(), w.try(checkpoint), w.try(checkpoint)); err != nil {
		return err
	}
	w.shrinkPause = min(max(2*w.shrinkPause, leastShrinkPause), mostShrinkPause)
	w.nextShrink = time.Now().Add(w.shrinkPause)
	s, copied, done := w.store, w.log.checkpoint, make(chan shrunk, 1)
	w.shrinking = done
	go func() {
		db, file, _ := s.draft(func(db *bolt.DB, _ *os.File) error {
			return Guard(func() error { return bolt.Compact(db, s.db, 1<<20) })
		})
		done <- shrunk{db, file, copied}
	}()
	return nil
}

// IsShrinking reports whether Shrink needs another commit, even one without changes.
func (w *Writer) IsShrinking() bool { return w.shrinking != nil }

func (w *Writer) awaitCopy() (c shrunk) {
	if w.shrinking != nil {
		c, w.shrinking = <-w.shrinking, nil
	}
	return c
}

// finishShrink keeps the recent changes, which hold for the copy as well.
func (w *Writer) finishShrink() error {
	s, c := w.store, w.awaitCopy()
	if c.db == nil || c.checkpoint != w.log.checkpoint {
		return s.discard(c)
	}
	tx, err := c.db.Begin(false)
	if err != nil {
		return errors.Join(err, s.discard(c))
	} else if err := s.install(); err != nil {
		return errors.Join(err, tx.Rollback(), s.discard(c))
	}
	old, changes := s.db, w.recent
	w.end()
	s.swap.Lock()
	s.db, s.file, w.tx, w.recent = c.db, c.file, tx, changes
	s.committed.Store(&committed{s.committed.Load().recent, tx.ID()})
	s.swap.Unlock()

	err = old.Close() // Until then it takes the space that the reserve needs.
	w.measure()
	w.written, w.space.diskFull, w.shrinkPause = w.written+w.space.stored, false, 0
	w.SetQuota(w.space.quota)
	unmap(tx)
	uncache(c.file)
	return err
}

func (s *Store) discard(c shrunk) error {
	if c.db == nil {
		return nil
	}
	return errors.Join(c.db.Close(), os.RemoveAll(s.draftPath()))
}
