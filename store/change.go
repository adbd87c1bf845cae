package store

import (
	"encoding/binary"
	"hash/crc32"
	"iter"

	bolt "go.etcd.io/bbolt"
)

// change is what the log holds. A commit is one or more of them, each as its
// bucket, its action, and its key and value behind their lengths.
type change struct {
	bucket     bucket
	action     action
	key, value []byte
}

type action byte

const (
	putValue action = iota
	deleteKey
	// patchSameLength is patchValue without the length, as format 1 has it.
	patchSameLength
	// patchValue has what differs from the value before: see appendPatch.
	patchValue
)

func (c change) appendTo(entry []byte) []byte {
	return appendSized(appendSized(append(entry, byte(c.bucket), byte(c.action)), c.key), c.value)
}

// changesIn stops at anything malformed.
func changesIn(entry []byte) iter.Seq[change] {
	return func(yield func(change) bool) {
		for rest := entry; len(rest) > 2; {
			c := change{bucket: bucket(rest[0]), action: action(rest[1])}
			c.key, rest = cutSized(rest[2:])
			c.value, rest = cutSized(rest)
			if c.value == nil || !c.isPossible() || !yield(c) {
				return
			}
		}
	}
}

func (c change) isPossible() bool {
	return int(c.bucket) < len(bucketNames) && c.action <= patchValue && len(c.key) > 0 && len(c.key) <= bolt.MaxKeySize &&
		(c.bucket != historyBucket || len(c.key) >= 8 || c.action == deleteKey)
}

func appendSized(b, data []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(data))), data...)
}

// cutSized undoes appendSized, or returns nil.
func cutSized(b []byte) (data, rest []byte) {
	length, size := binary.Uvarint(b)
	if size <= 0 || length > uint64(len(b)-size) {
		return nil, nil
	}
	return b[size:][:length], b[size:][length:]
}

// appendPatch appends a value's length, how much of its front is as before, its checksum, and then each
// stretch in which it differs, behind the distance from the last. Beyond that front
// the two are laid end on end, as a room's state grows in the middle.
func appendPatch(patch, before, value []byte) []byte {
	front, grown := 0, len(value)-len(before)
	for front < min(len(before), len(value)) && before[front] == value[front] {
		front++
	}
	patch = binary.AppendUvarint(binary.AppendUvarint(patch, uint64(len(value))), uint64(front))
	patch = binary.BigEndian.AppendUint32(patch, crc32.Checksum(value, castagnoli))
	differs := func(i int) bool { return i < grown || before[i-grown] != value[i] }
	for from, done := front, 0; from < len(value); from++ {
		if !differs(from) {
			continue
		}
		to := from + 1
		for next := to; next < min(to+3, len(value)); next++ { // A new stretch costs two bytes.
			if differs(next) {
				to = next + 1
			}
		}
		patch = appendSized(binary.AppendUvarint(patch, uint64(from-done)), value[from:to])
		from, done = to, to
	}
	return patch
}

// after returns the value that a change leaves, or nil. It reports false if a patch
// was made for another value, as when a salvage has lost one in between.
func (c change) after(before []byte) (value []byte, ok bool) {
	switch c.action {
	case deleteKey:
		return nil, true
	case patchSameLength:
		value = sealable(before)
		return value, applyPatch(value, c.value)
	case patchValue:
		length, size := binary.Uvarint(c.value)
		front, more := binary.Uvarint(c.value[max(size, 0):])
		if size <= 0 || more <= 0 || length > uint64(2*len(before)) || front > uint64(len(before)) {
			return nil, false
		}
		value = make([]byte, length, length+crc32.Size)
		copy(value[max(len(value)-len(before), 0):], before[max(len(before)-len(value), 0):])
		copy(value, before[:front])
		return value, applyPatch(value, c.value[size+more:])
	}
	return sealable(c.value), true
}

// applyPatch takes the checksum and the stretches.
func applyPatch(value, patch []byte) (ok bool) {
	if len(patch) < crc32.Size {
		return false
	}
	for rest, left := patch[crc32.Size:], value; len(rest) > 0; {
		distance, size := binary.Uvarint(rest)
		var stretch []byte
		stretch, rest = cutSized(rest[max(size, 0):])
		if stretch == nil || distance > uint64(len(left)) {
			return false
		}
		left = left[distance:]
		left = left[copy(left, stretch):]
	}
	return crc32.Checksum(value, castagnoli) == binary.BigEndian.Uint32(patch)
}
