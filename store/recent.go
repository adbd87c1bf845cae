package store

import (
	"bytes"
	"hash/crc32"
	"unsafe"

	"github.com/google/btree"

	"roomgate/store/internal/pages"
)

// recent is the entries that have changed since the last checkpoint, by bucket.
type recent [len(bucketNames)]*btree.BTreeG[*entry]

// entry is never changed, as readers share it.
type entry struct {
	// value is nil if the key is deleted.
	key, value []byte
	// stored is its size in the checkpoint, or zero if it is not there.
	stored Bytes
}

// changed returns a recent entry.
func (v *view) changed(b bucket, key []byte) (entry, bool) {
	if tree := v.recent[b]; tree != nil {
		v.wanted.key = key
		if e, ok := tree.Get(&v.wanted); ok {
			return *e, true
		}
	}
	return entry{}, false
}

func (r *recent) visit(b bucket, from []byte, way direction, visit func(*entry) bool) {
	switch {
	case r[b] == nil:
	case way == forward:
		r[b].AscendGreaterOrEqual(&entry{key: from}, visit)
	default:
		r[b].DescendLessOrEqual(&entry{key: from}, visit)
	}
}

// clone copies nothing until one of the two changes.
func (r *recent) clone() (c recent) {
	for b, tree := range r {
		if tree != nil {
			c[b] = tree.Clone()
		}
	}
	return c
}

// load is what the recent changes mean for the next checkpoint.
type load struct {
	// added is the size of their values' entries, and replaced that of the stored ones.
	added, replaced Bytes
	// touched has the address of each page that they fall on.
	touched map[uintptr]struct{}
}

// cost is about the most that the checkpoint writes, and so needs free.
func (l *load) cost() Bytes {
	return (l.added + Bytes(len(l.touched)+8)*pages.Size) / 4 * 5
}

// apply makes a change in memory.
func (w *Writer) apply(c change) {
	var before []byte
	if c.action >= patchSameLength {
		before, _, _ = w.get(c.bucket, c.key)
	}
	value, ok := c.after(before)
	if !ok {
		return
	}
	e, known := w.changed(c.bucket, c.key)
	if !known {
		e = entry{key: bytes.Clone(c.key), stored: w.touch(c.bucket, c.key)}
		w.load.replaced += e.stored
	}
	w.load.added += entrySize(e.key, value) - entrySize(e.key, e.value)
	if w.recent[c.bucket] == nil {
		w.recent[c.bucket] = btree.NewG(4, func(a, b *entry) bool { return bytes.Compare(a.key, b.key) < 0 })
	}
	if e.value = value; value == nil && e.stored == 0 {
		w.recent[c.bucket].Delete(&e) // So a record that is deleted in time never reaches bbolt.
	} else {
		w.recent[c.bucket].ReplaceOrInsert(&e)
	}
}

// touch notes the page where a key belongs, and returns the size of its stored entry.
func (w *Writer) touch(b bucket, key []byte) Bytes {
	in := w.bucket(b)
	if in == nil {
		return 0
	}
	found, sealed := in.Cursor().Seek(key)
	if w.load.touched == nil {
		w.load.touched = map[uintptr]struct{}{}
	}
	w.load.touched[uintptr(unsafe.Pointer(unsafe.SliceData(found)))/pages.Size] = struct{}{}
	if !bytes.Equal(found, key) {
		return 0
	}
	return entrySize(key, sealed) - crc32.Size
}
