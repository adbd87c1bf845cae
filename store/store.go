// Package store is the gateway's one file: waiting readings, each room's
// state, the outbox and recent history.
//
// One goroutine owns the [Writer]. What it changes between two commits reaches
// the disk together or not at all, and other goroutines see it only then.
// Values are opaque bytes, each stored with a checksum; one that fails it is
// reported and skipped, never returned.
package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// format is the version of the file's layout, and of the values in it.
const format = 1

var (
	// ErrLocked is returned when another process has the file open.
	ErrLocked = errors.New("is in use by another process")
	// ErrNewerFormat is returned for a file that a later release has written.
	ErrNewerFormat = errors.New("was written by a newer roomgate")
)

// Mode is how a store is opened.
type Mode int

const (
	// Durable creates the file if need be, and syncs each commit.
	Durable Mode = iota
	// Scratch never syncs, for a file that is thrown away afterwards.
	Scratch
	// ReadOnly has no Writer.
	ReadOnly
)

// Store is an open file. Its methods are safe for concurrent use.
type Store struct {
	db       *bolt.DB
	onDamage func(error)
	writer   *Writer
}

// Open opens the store at path. It calls onDamage, from any goroutine, for
// each value that fails its checksum.
func Open(path string, mode Mode, onDamage func(error)) (*Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && mode != ReadOnly {
		if err := create(path, mode); err != nil {
			return nil, fmt.Errorf("create %s: %w", path, err)
		}
	}
	db, err := openBolt(path, mode)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("%s %w", path, ErrLocked)
	} else if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	s := &Store{db: db, onDamage: onDamage}
	if err := db.View(checkFormat); err != nil {
		return nil, errors.Join(fmt.Errorf("%s %w", path, err), db.Close())
	}
	s.writer = &Writer{store: s}
	return s, nil
}

// Writer returns the store's one writer.
func (s *Store) Writer() *Writer { return s.writer }

// Close drops what has not been committed. The writer must be idle.
func (s *Store) Close() error {
	s.writer.rollback()
	return s.db.Close()
}

func openBolt(path string, mode Mode) (*bolt.DB, error) {
	db, err := bolt.Open(path, 0o600, &bolt.Options{
		Timeout:  time.Second,
		ReadOnly: mode == ReadOnly,
		NoSync:   mode == Scratch, NoGrowSync: mode == Scratch,
		// A synced freelist would tax every commit after a backlog has drained.
		NoFreelistSync: true, FreelistType: bolt.FreelistMapType,
		// The Pi 5's 16 KiB pages would quadruple the smallest commit.
		PageSize: 4096,
	})
	if err == nil {
		db.AllocSize = 1 << 20
	}
	return db, err
}

// create builds the file under another name, because bbolt's own first write
// does not survive a power cut.
func create(path string, mode Mode) error {
	dir := filepath.Dir(path)
	unfinished := path + ".new"
	if err := os.Remove(unfinished); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	db, err := openBolt(unfinished, mode)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(layOut), db.Close()); err != nil {
		return err
	}
	if err := os.Rename(unfinished, path); err != nil || mode == Scratch {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func layOut(tx *bolt.Tx) error {
	for _, name := range bucketNames {
		if _, err := tx.CreateBucket([]byte(name)); err != nil {
			return err
		}
	}
	key := []byte(formatKey)
	return metaBucket.in(tx).Put(key, seal(key, binary.BigEndian.AppendUint64(nil, format)))
}

func checkFormat(tx *bolt.Tx) error {
	errForeign := errors.New("is damaged, or no roomgate store; move it aside to start afresh")
	meta := metaBucket.in(tx)
	if meta == nil {
		return errForeign
	}
	value, ok := unseal([]byte(formatKey), meta.Get([]byte(formatKey)))
	if !ok || len(value) != 8 {
		return errForeign
	}
	if found := binary.BigEndian.Uint64(value); found > format {
		return fmt.Errorf("%w (format %d; this one reads %d): upgrade roomgate again, or move the file aside", ErrNewerFormat, found, format)
	}
	for b := range bucket(len(bucketNames)) {
		if b.in(tx) == nil {
			return errForeign
		}
	}
	return nil
}
