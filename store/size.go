package store

import (
	"hash/crc32"

	"roomgate/store/internal/pages"
)

// entryOverhead is what bbolt and the checksum add to a key and its value.
const entryOverhead = 16 + crc32.Size

// entrySize is what an entry takes of a page, unless its value is nil.
func entrySize(key, value []byte) Bytes {
	if value == nil {
		return 0
	}
	return Bytes(len(key) + len(value) + entryOverhead)
}

// Size returns about how much of a file the history takes for such a
// transaction. A page has a head, and ends in a gap of half an entry.
func (p Past) Size() Bytes {
	entry := entrySize(historyKey(p.Room, p.Slot), p.Transaction)
	const branches = 64 // A leaf page's share of the index above it, with its head.
	return entry * (pages.Size + branches + min(entry, pages.Size)/2) / pages.Size
}

// Capacity returns about how much of a quota the entries of so many rooms can
// fill. The more rooms there are to the headroom, the more often a checkpoint
// falls in the middle of a slot, and leaves a page part empty.
func Capacity(quota Bytes, rooms int) Bytes {
	s := space{quota: quota}
	splitting := min(float64(rooms)*pages.Size/float64(7*s.headroom()), 1.2) // As measured.
	return Bytes(float64(quota-s.headroom()) / (1 + splitting))
}
