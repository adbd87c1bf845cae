package store

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"time"
)

// Writer collects changes until Commit, and reads its own. The first failure
// sticks: from then on it writes nothing, and Commit returns it.
// Bytes that it returns are valid until the next commit, and must not be
// changed; bytes that it is given are copied.
type Writer struct {
	view
	log  logFile
	load load
	// shrinking is nil unless a copy is under way.
	shrinking   chan shrunk
	nextShrink  time.Time
	shrinkPause time.Duration

	// unlogged is the changes since the last commit.
	unlogged []byte
	changes  int
	// patch is reused.
	patch []byte
	// lastSeq is the latest record of this commit, if it has one.
	lastSeq Seq
	err     error
	space   space
	written Bytes
}

// committed is what readers see on top of a checkpoint, which is named by bbolt's number.
type committed struct {
	recent     recent
	checkpoint int
}

// Changes returns how many entries the next commit writes or deletes.
func (w *Writer) Changes() int { return w.changes }

// Commit puts all changes on disk at once. Without any, it writes nothing.
func (w *Writer) Commit() error { return w.CommitThen(func() {}) }

// CommitThen calls done, which must not use the writer, as soon as the changes
// are on disk. What waits for them thus need not wait for a checkpoint too.
func (w *Writer) CommitThen(done func()) error {
	if w.lastSeq > 0 {
		w.setNumber(metaBucket, lastSeqKey, uint64(w.lastSeq))
	}
	return w.try(func() error {
		logged, err := w.commit()
		if err != nil {
			return err
		}
		done()
		if logged && w.store.mode != ReadOnly && w.isCheckpointDue() {
			runtime.Gosched() // Those whom done has woken go first.
			return w.checkpoint(false)
		} else if len(w.shrinking) > 0 {
			return w.finishShrink()
		}
		return nil
	})
}

// commit reports whether it has left changes for a checkpoint.
func (w *Writer) commit() (bool, error) {
	if w.changes == 0 {
		return false, nil
	}
	changes := w.unlogged
	w.unlogged, w.changes, w.lastSeq = emptied(changes), 0, 0
	w.reserve()
	if w.store.mode == Durable {
		if w.log.file != nil && !isAt(w.log.file, w.log.file.Name()) {
			return false, w.replaceLog()
		}
		// The log takes nothing that could not leave it again: each start would fail on that.
		if (frame{changes: changes}).size() > w.log.room() || w.load.cost() > w.space.spare() {
			return false, w.checkpoint(false)
		}
		written, err := w.log.append(changes)
		if err != nil {
			return false, err
		}
		w.written += written
	}
	w.publish()
	return true, nil
}

// emptied returns a buffer for the next commit. It lets go of a large one once commits are small again.
func emptied(b []byte) []byte {
	if cap(b) > max(64<<10, 32*len(b)) {
		return nil
	}
	return b[:0]
}

var errInterrupted = errors.New("it was interrupted")

// try runs a write unless one has failed, which includes a panic.
func (w *Writer) try(write func() error) error {
	if w.err == nil {
		w.err = errInterrupted
		w.err = write()
	}
	if w.err != nil {
		return fmt.Errorf("%w: write %s: %w", ErrFailed, w.store.path, w.err)
	}
	return nil
}

func (w *Writer) publish() { w.store.committed.Store(&committed{w.recent.clone(), w.tx.ID()}) }

// begin goes on from the newest checkpoint.
func (w *Writer) begin() (err error) {
	if w.tx, err = w.store.db.Begin(false); err != nil {
		return err
	}
	w.load = load{}
	w.publish()
	w.measure()
	w.reserve()
	unmap(w.tx)
	return nil
}

func (w *Writer) end() {
	if w.tx != nil {
		_ = w.tx.Rollback() // It fails only the second time.
	}
	w.view = view{store: w.store}
}

// Written returns how much has been written since the store was opened.
func (w *Writer) Written() Bytes { return w.written }

// Clocks returns what SetClocks stored.
func (w *Writer) Clocks() (uptime time.Duration, now Slot) {
	return time.Duration(w.number(metaBucket, uptimeKey)), Slot(w.number(metaBucket, timeKey))
}

// SetClocks stores how long the gateway has run in all, and what time it is.
func (w *Writer) SetClocks(uptime time.Duration, now Slot) {
	w.setNumber(metaBucket, uptimeKey, uint64(uptime))
	w.setNumber(metaBucket, timeKey, uint64(now))
}

// ClockChecks returns what SetClockChecks stored.
func (w *Writer) ClockChecks() []byte {
	value, _, _ := w.get(metaBucket, []byte(clockChecksKey))
	return value
}

// SetClockChecks stores what tells a clock that has leapt from one that is right.
func (w *Writer) SetClockChecks(value []byte) { w.put(metaBucket, []byte(clockChecksKey), value) }

// change makes a change, and notes it for the log.
func (w *Writer) change(c change) { w.changeAs(c, c) }

// changeAs is change, with a shorter form for the log.
func (w *Writer) changeAs(c, logged change) {
	if w.err == nil && !c.isPossible() {
		w.err = fmt.Errorf("%q is no key of %s", c.key, bucketNames[c.bucket])
	}
	if w.err != nil {
		return
	}
	if w.store.mode == Durable {
		w.unlogged = logged.appendTo(w.unlogged)
	}
	w.changes++
	w.apply(c)
}

func (w *Writer) put(b bucket, key, value []byte) { w.change(change{b, putValue, key, value}) }

func (w *Writer) delete(b bucket, key []byte) { w.change(change{b, deleteKey, key, nil}) }

// dropWhile deletes a bucket's entries from a key on, up to limit, for as long as
// drop agrees. It passes nil for a damaged value, and returns the deleted keys.
func (w *Writer) dropWhile(b bucket, from []byte, limit int, drop func(key, value []byte) bool) (keys [][]byte) {
	for key, value := range w.entries(b, from, forward) {
		if len(keys) >= limit || !drop(key, value) {
			break
		}
		keys = append(keys, bytes.Clone(key))
	}
	for _, key := range keys {
		w.delete(b, key)
	}
	return keys
}

func (w *Writer) setNumber(b bucket, key string, n uint64) {
	w.put(b, []byte(key), numberKey(n))
}

func (w *Writer) count(key string, more uint64) {
	if more > 0 {
		w.setNumber(metaBucket, key, w.number(metaBucket, key)+more)
	}
}
