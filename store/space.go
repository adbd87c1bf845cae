package store

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"roomgate/store/internal/pages"
)

// maxChanges bounds the memory that one commit takes.
const maxChanges = 4000

// Bytes is an amount of space.
type Bytes int64

func (b Bytes) String() string {
	if b < 1<<20 {
		return fmt.Sprintf("%d KiB", b>>10)
	}
	return strconv.FormatFloat(math.Round(float64(b)/(1<<20)*10)/10, 'f', -1, 64) + " MiB"
}

// Space is how full a store is.
type Space struct {
	// Used is what the entries take of the File, which includes the log.
	Used, File Bytes
	// Limit is the most that they may take. It lies some headroom below the
	// quota or, if the disk is full, a reserve below what the file has.
	Limit    Bytes
	DiskFull bool
}

// Ample is the most that the entries take of a store that is not short of space.
func (s Space) Ample() Bytes { return s.Limit / 10 * 8 }

// Excess returns how much to free with the next commit, which is nothing within the limit.
func (s Space) Excess() Bytes {
	if s.Used <= s.Limit {
		return 0
	}
	return min(s.Used-s.Limit+s.Limit/64, 1<<20)
}

// space keeps a reserve allocated at the end of the file. Even deleting takes
// new pages, and another program may fill the disk at any moment.
type space struct {
	quota, limit Bytes
	// file is the size of the bbolt file, and log what is left for the other.
	file, log Bytes
	// stored is what the last checkpoint takes, and reached how far into the file there are pages.
	stored, reached Bytes
	diskFull        bool
}

// SetQuota limits the size of both files. It is for the caller to make room: the
// store only says, through Space, when that is needed.
func (w *Writer) SetQuota(quota Bytes) {
	if quota != w.space.quota {
		w.space.quota, w.nextShrink = quota, time.Time{}
	}
	w.allocate(w.space.file) // bbolt leaves holes where it has grown the file itself.
	w.reserve()
}

// Space returns how full the store is. Beyond the limit it is exact after each commit.
func (w *Writer) Space() Space {
	s := &w.space
	return Space{Used: max(s.stored+w.load.added-w.load.replaced, 0), File: s.file + Bytes(w.log.size), Limit: s.limit, DiskFull: s.diskFull}
}

// IsFull reports whether the changes should be committed before any more come.
// The tighter the space, the sooner that is.
func (w *Writer) IsFull() bool {
	if !w.space.diskFull {
		w.reserve() // Only that tells whether it has filled.
	}
	return w.changes >= maxChanges || w.changes >= 32 && w.load.cost() > w.space.spare()/2
}

func (s *space) reserve() Bytes { return min(s.quota/8, 1<<20) }

// headroom is for the log, and the pages that a checkpoint writes before it frees those they replace.
func (s *space) headroom() Bytes { return min(s.quota/8, 8<<20) }

// most is the largest that the bbolt file may be.
func (s *space) most() Bytes { return s.quota - s.log }

// isOverQuota allows for what bbolt adds when it grows the file itself.
func (s *space) isOverQuota() bool { return s.file > s.most()+s.reserve() }

// spare is the most that the next checkpoint may take.
func (s *space) spare() Bytes {
	switch {
	case s.quota == 0:
		return math.MaxInt64
	case s.diskFull:
		return min(s.file, s.most()) - s.stored
	}
	return s.most() - s.stored
}

func (w *Writer) measure() {
	s, stats := &w.space, w.store.db.Stats()
	s.reached = Bytes(w.tx.Size())
	s.stored = s.reached - Bytes(stats.FreePageN+stats.PendingPageN)*pages.Size
	if info, err := w.store.file.Stat(); err == nil {
		s.file = Bytes(info.Size())
	}
}

// reserve grows the file ahead of the next checkpoint, as far as quota and disk allow.
func (w *Writer) reserve() {
	s := &w.space
	if s.quota == 0 {
		return
	}
	if w.log.file != nil {
		s.log = Bytes(w.logSize())
	}
	needed := min(s.stored+s.reserve()+w.load.cost(), s.most())
	switch {
	case needed > s.file:
		s.diskFull = !w.allocate(min(needed+s.reserve(), s.most())) && !w.allocate(needed)
	case s.diskFull:
		s.diskFull = s.file < s.most() && !w.allocate(min(s.file+s.reserve(), s.most()))
	}
	s.limit = s.quota - s.headroom()
	if s.diskFull {
		s.limit = min(s.limit, max(s.file-s.reserve(), s.file/2))
	}
}

func (w *Writer) allocate(size Bytes) bool {
	if err := allocate(w.store.file, int64(size)); err != nil {
		return false
	}
	w.space.file = max(w.space.file, size)
	return true
}

// Counts are what a store has had to give up, over its life.
type Counts struct {
	// These gave way for lack of space. Summaries are counted by the slot.
	DroppedRecords, DroppedHistory, DroppedSummaries uint64
	// LostRecords were in a damaged part of the file.
	LostRecords uint64
}

// Counts returns what the store has had to give up.
func (w *Writer) Counts() Counts {
	count := func(key string) uint64 { return w.number(metaBucket, key) }
	return Counts{count(droppedRecordsKey), count(droppedHistoryKey), count(droppedSummariesKey), count(lostKey)}
}
