package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/disk"
	"roomgate/gateway/platform/logs"
	"roomgate/gateway/platform/retry"
	"roomgate/gateway/platform/socket"
	"roomgate/ordering"
	"roomgate/store"
)

const (
	// lockPatience is how long a start waits for a report that has the file open.
	lockPatience = time.Minute
)

// ArchiveOptions are how an archive works.
type ArchiveOptions struct {
	// Dir holds its file. Without one, it lasts until Close.
	Dir                string
	History, Summaries time.Duration
	Quota              int64
	// Revise returns what stands of two records for one slot, and whether that is new.
	Revise func(stored, arrived record.Transaction) (record.Transaction, bool)
	Log    *slog.Logger
}

// Archive is the history and the summaries of records that others have made. It
// returns no error to its writer: while it fails it leaves records out, and counts
// them. One goroutine calls Write and Close, and any may read.
type Archive struct {
	options ArchiveOptions
	keeper  *Keeper
	// start is when the uptime was zero.
	start, nextTend, nextOpen time.Time
	reopening                 retry.Backoff
	hasFailed                 bool
	faults, drops             logs.Throttle
	scratch                   []byte

	mu sync.Mutex
	// store is nil while it has failed.
	store  *store.Store
	status ArchiveStatus
}

// ArchiveStatus is how full an archive is, and what it has lost. Its JSON is a promise to users.
type ArchiveStatus struct {
	UsedBytes        int64  `json:"used_bytes"`
	FileBytes        int64  `json:"file_bytes"`
	QuotaBytes       int64  `json:"quota_bytes"`
	DroppedHistory   uint64 `json:"dropped_history"`
	DroppedSummaries uint64 `json:"dropped_summaries"`
	// Missed counts the records that came while it could not be written, since the start.
	Missed  uint64 `json:"missed"`
	Problem string `json:"problem,omitempty"`
}

// Entry is news of a room.
type Entry struct {
	// Room need not be the record's.
	Room record.ID
	// Record may be nil. Interval is its room's, or zero if that is not known.
	Record   *record.Transaction
	Interval time.Duration
	// Likely, unless zero, stands in for the intervals that are not known.
	Likely time.Duration
	// Note returns what to keep of the room, given what has been.
	Note func(before []byte) []byte
}

// OpenArchive keeps the history for at least a day, which charts need.
func OpenArchive(options ArchiveOptions) *Archive {
	options.History = max(options.History, day)
	a := &Archive{options: options, reopening: retry.Backoff{First: 5 * time.Second, Longest: 10 * time.Minute}}
	// The backlog of an outage comes right after the start, and would be missed.
	for end := time.Now().Add(lockPatience); time.Now().Before(end) && errors.Is(store.Guard(a.open), store.ErrLocked); {
		time.Sleep(200 * time.Millisecond)
	}
	a.Write(nil)
	return a
}

// Write returns once the entries are on disk, or have been missed. It also does
// what is due by the clock, so call it now and then even without any.
func (a *Archive) Write(entries []Entry) {
	err := errAwaitsOpen
	if a.store != nil || !time.Now().Before(a.nextOpen) {
		err = store.Guard(func() error { return a.write(entries) })
	}
	if err == nil {
		return
	}
	if !errors.Is(err, errAwaitsOpen) {
		a.faults.Warn(a.options.Log, "cannot write its history, so charts and reports will lack records; the sinks still get them", err)
		a.Close()
		a.hasFailed, a.nextOpen = true, time.Now().Add(a.reopening.Next())
		a.update(func(s *ArchiveStatus) { s.Problem = "the history cannot be written: " + err.Error() })
	}
	missed := len(slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Record == nil }))
	a.update(func(s *ArchiveStatus) { s.Missed += uint64(missed) })
}

var errAwaitsOpen = errors.New("the history is not open")

func (a *Archive) update(change func(*ArchiveStatus)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(&a.status)
}

func (a *Archive) write(entries []Entry) error {
	if a.store == nil {
		if err := a.open(); err != nil {
			return err
		}
	}
	w := a.store.Writer()
	for _, e := range entries {
		a.put(w, e)
		if !w.IsFull() {
			continue
		}
		if err := a.commit(w); err != nil {
			return err
		}
	}
	if !time.Now().Before(a.nextTend) {
		a.tend(w)
	}
	if w.Changes() > 0 {
		w.SetClocks(time.Since(a.start), slotOf(time.Now()))
	}
	return a.commit(w)
}

func (a *Archive) open() (err error) {
	var st *store.Store
	if a.options.Dir == "" {
		st, err = OpenScratch(a.options.Log)
	} else {
		st, err = openStore(filepath.Join(a.options.Dir, ArchiveFile), store.Durable, a.options.Log)
	}
	if err != nil {
		return err
	}
	if s := st.Salvaged(); s != nil {
		a.options.Log.Error("the history was damaged, and what could be read of it is kept; the disk may be failing", "set_aside", s.SetAside, "error", s.Damage)
	}
	w := st.Writer()
	uptime, _ := w.Clocks()
	a.keeper, a.start, a.nextTend = NewKeeper(w, a.options.History, a.options.Summaries), time.Now().Add(-uptime), time.Time{}
	a.mu.Lock()
	a.store = st
	a.mu.Unlock()
	w.SetQuota(a.quota(w))
	return nil
}

// quota leaves most of a small disk to the sinks and the state, which must not fail for the history's sake.
func (a *Archive) quota(w *store.Writer) store.Bytes {
	free, ok := disk.Free(cmp.Or(a.options.Dir, os.TempDir()))
	if !ok {
		free = math.MaxInt64 / 2
	}
	file := int64(w.Space().File)
	quota := min(a.options.Quota, max((free+file)/4, file, record.MinQuota))
	a.update(func(s *ArchiveStatus) { s.QuotaBytes = quota })
	return store.Bytes(quota)
}

func (a *Archive) put(w *store.Writer, e Entry) {
	room := store.Room(e.Room)
	if e.Record != nil {
		a.remember(w, room, *e.Record, e.Interval)
	}
	if mark, exists := w.Mark(room); exists {
		mark.Note, mark.Interval = e.Note(mark.Note), cmp.Or(e.Likely, mark.Interval)
		w.SetMark(room, mark)
	}
}

func (a *Archive) remember(w *store.Writer, room store.Room, rec record.Transaction, interval time.Duration) {
	slot := slotOf(rec.Time)
	if !ordering.Stamp(slot).Time().Equal(rec.Time) { // No slot lies before 1970, or centuries ahead.
		return
	}
	past, _ := w.Recall(room, slot)
	if tx, f, ok := Decode(past); ok {
		var stored record.Transaction
		Describe(&stored, tx)
		f.AddTo(&stored)
		var isNew bool
		if rec, isNew = a.options.Revise(stored, rec); !isNew {
			return
		}
		interval = cmp.Or(f.Interval, interval)
	}
	tx, f := fromRecord(&rec)
	f.Interval = interval
	a.scratch = Append(a.scratch[:0], tx, f)
	w.Remember(store.Past{Room: room, Slot: slot, Transaction: a.scratch}, false)
}

func (a *Archive) tend(w *store.Writer) {
	now, uptime := time.Now(), time.Since(a.start)
	oldest := slotOf(steadyTime(w, now, uptime).Add(-a.options.History))
	if !a.keeper.Tend(now, uptime, func(past store.Past) bool { return past.Slot < oldest }) {
		a.nextTend = now.Add(TendEvery)
		w.SetQuota(a.quota(w))
	}
	w.SetClocks(uptime, slotOf(now)) // Idle time counts too.
}

// commit also makes room, and gives it back after the quota has been lowered.
func (a *Archive) commit(w *store.Writer) error {
	before := w.Counts()
	for {
		if err := w.Commit(); err != nil {
			return err
		}
		if excess := w.Space().Excess(); excess == 0 || !a.keeper.DropHistory(excess) && !a.keeper.DropSummaries(excess) {
			break
		}
	}
	if a.options.Dir != "" && w.Space().File > store.Bytes(a.options.Quota) && w.IsShrinkDue() {
		if err := w.Shrink(); err != nil {
			return err
		}
	}
	a.report(w.Space(), before, w.Counts())
	return w.Commit()
}

func (a *Archive) report(space store.Space, before, counts store.Counts) {
	a.mu.Lock()
	s := &a.status
	s.UsedBytes, s.FileBytes, s.DroppedHistory, s.DroppedSummaries = int64(space.Used), int64(space.File), counts.DroppedHistory, counts.DroppedSummaries
	what, fix := "transactions", "raise quota under [collector], or "+a.keeper.ShorterHistory()
	if counts.DroppedSummaries > before.DroppedSummaries {
		what, fix = "summaries", "raise quota under [collector], or shorten summaries"
	}
	if space.DiskFull || s.QuotaBytes < a.options.Quota {
		fix = "free space on its disk, of which it takes at most a quarter"
	}
	if counts != before {
		s.Problem = fmt.Sprintf("the history is full at %v, so its oldest %s are being dropped; %s", space.File, what, fix)
	} else if a.hasFailed || space.Used < space.Limit/10*6 {
		s.Problem = ""
	}
	problem := s.Problem
	a.mu.Unlock()
	if counts != before {
		a.drops.Warn(a.options.Log, "is short of space", errors.New(problem))
	}
	if a.hasFailed {
		a.hasFailed = false
		a.reopening.Reset()
		a.options.Log.Info("the history works again")
	}
}

// Close must not be followed by Write.
func (a *Archive) Close() {
	a.mu.Lock()
	st := a.store
	a.store = nil
	a.mu.Unlock()
	if st != nil {
		_ = st.Close() // All that matters is committed.
	}
}

// Status answers even while a write is under way.
func (a *Archive) Status() ArchiveStatus {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.status
}

func (a *Archive) current() (*store.Store, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.store == nil {
		return nil, errors.New(cmp.Or(a.status.Problem, errAwaitsOpen.Error()))
	}
	return a.store, nil
}

// Reader reads its summaries.
func (a *Archive) Reader() Reader { return storeReader(a.current) }

// Records is like [Records].
func (a *Archive) Records(room record.ID, from, before time.Time, visit func(*record.Transaction) error) error {
	st, err := a.current()
	if err != nil {
		return err
	}
	return Records(st, room, from, before, visit)
}

// Serve has the daemon answer [ReadArchive].
func (a *Archive) Serve(server *socket.Server) { serveSummaries(server, a.current) }

// ReadArchive is [Read] for the folder of an archive.
func ReadArchive(ctx context.Context, dir string, log *slog.Logger, use func(Reader) error) error {
	return readFile(ctx, filepath.Join(dir, ArchiveFile), log, use)
}
