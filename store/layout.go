package store

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"

	bolt "go.etcd.io/bbolt"
)

// Room names a room. It holds no zero byte.
type Room string

// Slot is a time in nanoseconds since the Unix epoch, and not negative.
type Slot int64

type bucket int

// The buckets, with their keys. Numbers in keys are big-endian.
const (
	metaBucket    bucket = iota // a name below
	roomsBucket                 // room
	pendingBucket               // room, zero, slot
	outboxBucket                // seq
	cursorsBucket               // the reader's name
	historyBucket               // slot, room: one commit's rooms share a page
	gapsBucket                  // room, zero, slot: the history that follows a gap
	labelsBucket                // a running number
)

var bucketNames = [...]string{"meta", "rooms", "pending", "outbox", "cursors", "history", "gaps", "labels"}

// The keys of metaBucket. Each holds one number.
const (
	formatKey    = "format"
	lastSeqKey   = "seq"
	uptimeKey    = "uptime"
	forgottenKey = "forgotten" // history is unknown before this slot
)

func (b bucket) in(tx *bolt.Tx) *bolt.Bucket { return tx.Bucket([]byte(bucketNames[b])) }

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

// checksum covers the key too, so that a value cannot turn up under another.
func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

// seal returns a copy of value with its checksum.
func seal(key, value []byte) []byte {
	sealed := append(make([]byte, 0, len(value)+crc32.Size), value...)
	return binary.BigEndian.AppendUint32(sealed, checksum(key, value))
}

func unseal(key, sealed []byte) ([]byte, bool) {
	end := len(sealed) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(sealed[end:]) != checksum(key, sealed[:end]) {
		return nil, false
	}
	return sealed[:end], true
}

// verify unseals a value, and reports it if it is damaged.
func (s *Store) verify(b bucket, key, sealed []byte) ([]byte, bool) {
	value, ok := unseal(key, sealed)
	if !ok {
		s.onDamage(fmt.Errorf("%s: the %s entry %q fails its checksum", s.db.Path(), bucketNames[b], key))
	}
	return value, ok
}

// scan yields a bucket's sound entries from a key on. They are valid until the
// bucket changes or its transaction ends.
func (s *Store) scan(b bucket, in *bolt.Bucket, from []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		if in == nil {
			return
		}
		cursor := in.Cursor()
		for key, sealed := cursor.Seek(from); key != nil; key, sealed = cursor.Next() {
			if value, ok := s.verify(b, key, sealed); ok && !yield(key, value) {
				return
			}
		}
	}
}
