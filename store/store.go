// Package store is what the gateway keeps on disk: waiting readings, each room's
// state, the outbox, recent history and its summaries. A commit is appended to
// a log, and kept in memory until a checkpoint writes many to the bbolt file.
//
// One goroutine owns the [Writer]. What it changes between two commits reaches
// the disk together or not at all, and other goroutines see it only then.
// Values are opaque bytes, each stored with a checksum; one that fails it is
// reported and skipped, never returned. A file that is damaged when it is
// opened is set aside, and what can be read of it goes into a new one.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"roomgate/store/internal/pages"
)

// format is the version of the files' layout, and of the values in them.
const format = 2

var (
	// ErrLocked is returned when another process has the file open.
	ErrLocked = errors.New("is in use by another process, such as a daemon or an export; try again in a moment")
	// errNewerFormat is returned for a file that a later release has written.
	errNewerFormat = errors.New("was written by a newer roomgate")
	// ErrFailed is returned once a write has failed or the open file has turned
	// out damaged. Close the store; opening it again goes on from the last commit.
	ErrFailed = errors.New("the store has failed")
)

// Mode is how a store is opened.
type Mode int

const (
	// Durable creates or salvages the file if need be, and syncs each commit.
	Durable Mode = iota
	// Scratch never syncs, for a file that is thrown away afterwards.
	Scratch
	// ReadOnly keeps its changes in memory, and refuses a damaged file.
	ReadOnly
)

// Store is an open file. Its methods are safe for concurrent use.
type Store struct {
	path     string
	mode     Mode
	onDamage func(error)
	writer   *Writer
	salvage  *Salvage
	names    atomic.Pointer[names]

	committed atomic.Pointer[committed]
	// unreadable is set once a read has failed.
	unreadable atomic.Bool

	// swap is held to read through db, and exclusively to replace it.
	swap sync.RWMutex
	db   *bolt.DB
	// file is the one that db has open.
	file *os.File
}

// Open opens the store at path. It calls onDamage, from any goroutine, for
// each value that later fails its checksum.
func Open(path string, mode Mode, onDamage func(error)) (*Store, error) {
	s := &Store{path: path, mode: mode, onDamage: onDamage}
	s.writer = &Writer{view: view{store: s}}
	// bbolt's own lock comes too late for creating and inspecting the file.
	unlock, err := lockFolder(path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	defer unlock()
	found, err := s.prepare()
	if err == nil {
		s.db, s.file, err = openBolt(path, mode)
	}
	if err == nil {
		if err = Guard(func() error { return s.writer.resume(found) }); err != nil {
			s.unreadable.Store(true)
			_ = s.Close() // The first error says more.
		}
	}
	found.close()
	switch {
	case errors.Is(err, ErrLocked), errors.Is(err, errNewerFormat):
		return nil, fmt.Errorf("%s %w", path, err)
	case err != nil:
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return s, nil
}

// prepare leaves an intact file at the store's path, and returns what is in its log.
func (s *Store) prepare() (logged, error) {
	file, err := os.Open(s.path)
	if errors.Is(err, fs.ErrNotExist) && s.mode != ReadOnly {
		return logged{}, s.build(func(*bolt.DB, *os.File) error { return nil })
	} else if err != nil {
		return logged{}, err
	}
	defer file.Close()
	if !tryLock(file, s.mode != ReadOnly) || !isAt(file, s.path) { // A shrink unlocks the file that it replaces.
		return logged{}, ErrLocked
	}
	if s.mode == Durable {
		if err := errors.Join(settle(s.path), settle(s.path+LogSuffix)); err != nil {
			return logged{}, err
		}
	}
	found, err := inspect(file)
	if err != nil || found.damage == nil {
		return found.logged, err
	}
	defer found.logged.close()
	if s.mode == ReadOnly {
		return logged{}, fmt.Errorf("it is damaged (%w); start its daemon, which salvages it", found.damage)
	}
	s.salvage, err = s.rescue(file, &found)
	return logged{}, err
}

// Salvaged returns what Open did about a damaged file, or nil.
func (s *Store) Salvaged() *Salvage { return s.salvage }

// Writer returns the store's one writer.
func (s *Store) Writer() *Writer { return s.writer }

// Close drops what has not been committed, and leaves the rest in the bbolt
// file if it can. The writer must be idle.
func (s *Store) Close() error {
	w := s.writer
	if w.tx != nil && (w.log.next > 0 || s.mode == Scratch) && !s.unreadable.Load() {
		w.recent = s.committed.Load().recent.clone()
		_ = Guard(func() error { return w.try(func() error { return w.checkpoint(true) }) }) // Else it is in the log.
	}
	_ = w.log.file.Close() // It is synced.
	closed := make(chan error, 1)
	go func() {
		closed <- Guard(func() error {
			w.end()
			return errors.Join(s.discard(w.awaitCopy()), s.db.Close())
		})
	}()
	select {
	case err := <-closed:
		if err == nil {
			return nil
		}
	case <-time.After(3 * time.Second): // A fault can leave bbolt's locks held.
	}
	_ = syscall.Flock(int(s.file.Fd()), syscall.LOCK_UN)
	return fmt.Errorf("%w: %s cannot be closed", ErrFailed, s.path)
}

func openBolt(path string, mode Mode) (db *bolt.DB, file *os.File, err error) {
	db, err = bolt.Open(path, 0o600, &bolt.Options{
		Timeout:  time.Second,
		ReadOnly: mode == ReadOnly,
		NoSync:   mode == Scratch, NoGrowSync: mode == Scratch,
		// A synced freelist would tax every commit after a backlog has drained.
		NoFreelistSync: true, FreelistType: bolt.FreelistMapType,
		// The Pi 5's 16 KiB pages would quadruple the smallest commit.
		PageSize: pages.Size,
		OpenFile: func(name string, flag int, perm os.FileMode) (_ *os.File, err error) {
			file, err = os.OpenFile(name, flag, perm)
			return file, err
		},
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, nil, ErrLocked
	} else if err != nil {
		return nil, nil, err
	}
	db.AllocSize = 64 << 10
	return db, file, nil
}
