package store

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
)

// Room names a room. It holds no zero byte.
type Room string

// Slot is a time in nanoseconds since the Unix epoch, and not negative.
type Slot int64

// EndOfTime is after every slot.
const EndOfTime Slot = math.MaxInt64

type bucket int

// The buckets, with their keys. Numbers in keys are big-endian. The order is
// part of the format.
const (
	metaBucket    bucket = iota // a name below
	roomsBucket                 // room
	pendingBucket               // room, zero, slot
	outboxBucket                // seq
	cursorsBucket               // the reader's name, and that with moreSuffix
	historyBucket               // slot, room: one commit's rooms share a page
	gapsBucket                  // room, zero, slot: the history that follows a gap
	labelsBucket                // a running number
	logBucket                   // a running number: format 1 kept its log here
	// Format 1 lacks these.
	marksBucket     // room
	summariesBucket // room, zero, the last slot in the block
	namesBucket     // room, as in the keys above
	restsBucket     // room: the rest of its state
)

var bucketNames = [...]string{"meta", "rooms", "pending", "outbox", "cursors", "history", "gaps", "labels", "log", "marks", "summaries", "names", "rests"}

// The keys of metaBucket. Each holds one number, but for clockChecksKey and importsKey.
const (
	formatKey      = "format"
	lastSeqKey     = "seq"
	uptimeKey      = "uptime"
	timeKey        = "time"
	dequeuedKey    = "dequeued"  // the outbox is empty up to this seq
	forgottenKey   = "forgotten" // history is unknown before this slot
	appliedKey     = "applied"   // logBucket is empty up to this number
	checkpointKey  = "checkpoint"
	needsLogKey    = "needs_log" // unless it was closed, later commits may be in the log
	clockChecksKey = "clock_checks"
	importsKey     = "imports"

	droppedRecordsKey   = "dropped_records"
	droppedHistoryKey   = "dropped_history"
	droppedSummariesKey = "dropped_summaries"
	lostKey             = "lost_records"
)

func bucketNamed(name string) (bucket, bool) {
	i := slices.Index(bucketNames[:], name)
	return bucket(i), i >= 0
}

// fits reports whether a key has the form of the bucket's. The checksum alone would
// take an entry for another bucket's if a certain bit of the key's first byte has flipped.
func (b bucket) fits(key []byte) bool {
	switch b {
	case outboxBucket, labelsBucket, logBucket:
		return len(key) == 8 && key[0] == 0
	case historyBucket:
		return len(key) > 8 && !slices.Contains(key[8:], 0)
	case pendingBucket, gapsBucket, summariesBucket:
		return len(key) > 9 && slices.Index(key, 0) == len(key)-9
	}
	return !slices.Contains(key, 0)
}

// numberIn undoes numberKey; anything else is zero.
func numberIn(value []byte) uint64 {
	if len(value) != 8 {
		return 0
	}
	return binary.BigEndian.Uint64(value)
}

func numberKey[N Slot | Seq | uint64](n N) []byte {
	return binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(n))
}

func roomSlotKey(room Room, slot Slot) []byte {
	key := append(append(make([]byte, 0, len(room)+9), room...), 0)
	return binary.BigEndian.AppendUint64(key, uint64(slot))
}

// slotInKey undoes roomSlotKey, if the key is of this room.
func slotInKey(key []byte, room Room) (Slot, bool) {
	if len(key) != len(room)+9 || Room(key[:len(room)]) != room || key[len(room)] != 0 {
		return 0, false
	}
	return Slot(binary.BigEndian.Uint64(key[len(room)+1:])), true
}

func historyKey(room Room, slot Slot) []byte {
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, 8+len(room)), uint64(slot)), room...)
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum covers the bucket and the key too, so that a value cannot turn up
// in another place, and one found on a stray page tells where it belongs.
func (b bucket) checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Update(uint32(b)+1, castagnoli, key), castagnoli, value)
}

// sealable returns a copy, never nil, that seal need not copy again.
func sealable(value []byte) []byte { return append(make([]byte, 0, len(value)+crc32.Size), value...) }

// seal appends the checksum.
func (b bucket) seal(key, value []byte) []byte {
	return binary.BigEndian.AppendUint32(value, b.checksum(key, value))
}

func (b bucket) unseal(key, sealed []byte) ([]byte, bool) {
	end := len(sealed) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(sealed[end:]) != b.checksum(key, sealed[:end]) {
		return nil, false
	}
	return sealed[:end], true
}
