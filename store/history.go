package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	bolt "go.etcd.io/bbolt"
)

// scanStep is how many entries a read transaction covers. One that stayed open
// would block the writer when the file has to grow.
const scanStep = 1000

// Past is a transaction in the history.
type Past struct {
	Room        Room
	Slot        Slot
	Transaction []byte
}

// Remember stores or replaces a transaction. With afterGap, Recall also finds
// it from the empty slots before it.
func (w *Writer) Remember(past Past, afterGap bool) {
	w.change(change{historyBucket, putValue, historyKey(past.Room, past.Slot), past.Transaction}, nil)
	if afterGap {
		w.put(gapsBucket, roomSlotKey(past.Room, past.Slot), nil)
	}
}

// leaveSlack has pages split in the middle while the past is being filled in. A
// split that left one full would repeat at each insert, and strew tiny pages.
func (w *Writer) leaveSlack(history *bolt.Bucket, key []byte) {
	if last, _ := history.Cursor().Last(); len(last) >= 8 && bytes.Compare(key[:8], last[:8]) < 0 {
		w.backfill++
	} else {
		w.backfill--
	}
	history.FillPercent = 1
	if w.backfill > 0 {
		history.FillPercent = bolt.DefaultFillPercent
	}
}

// Recall returns the slot's transaction or, if it had none, the room's next
// one after a gap. It reports false when that is not known any more.
func (w *Writer) Recall(room Room, slot Slot) (Past, bool) {
	if transaction, exists, intact := w.get(historyBucket, historyKey(room, slot)); exists {
		return Past{room, slot, transaction}, intact
	}
	if uint64(slot) < w.number(metaBucket, forgottenKey) {
		return Past{}, false
	}
	for key := range w.scan(gapsBucket, roomSlotKey(room, slot)) {
		if next, ok := slotInKey(key, room); ok {
			transaction, _, intact := w.get(historyBucket, historyKey(room, next))
			return Past{room, next, transaction}, intact
		}
		break
	}
	return Past{}, false
}

// Forget deletes the oldest transactions, up to limit, for as long as expired
// agrees, and returns how many.
func (w *Writer) Forget(limit int, expired func(Past) bool) int {
	return w.forget(limit, func(key, value []byte) bool { return value == nil || expired(pastOf(key, value)) })
}

// DropHistory deletes and counts the oldest transactions, to free about so much
// space, but spares a number of the newest. It returns how many went.
func (w *Writer) DropHistory(space Bytes, spare int) int {
	in := w.current(historyBucket)
	if in == nil {
		return 0
	}
	cursor := in.Cursor()
	newest, _ := cursor.Last()
	for ; spare > 0 && newest != nil; spare-- {
		newest, _ = cursor.Prev()
	}
	wanted := untilFreed(space)
	dropped := w.forget(math.MaxInt, func(key, value []byte) bool { return bytes.Compare(key, newest) <= 0 && wanted(key, value) })
	w.count(droppedHistoryKey, uint64(dropped))
	return dropped
}

func (w *Writer) forget(limit int, drop func(key, value []byte) bool) int {
	keys := w.dropWhile(historyBucket, limit, drop)
	var forgotten Slot
	for _, key := range keys {
		if len(key) < 8 {
			continue
		}
		past := pastOf(key, nil)
		forgotten = past.Slot + 1
		gap := roomSlotKey(past.Room, past.Slot)
		if _, exists, _ := w.get(gapsBucket, gap); exists {
			w.delete(gapsBucket, gap)
		}
	}
	if forgotten > 0 && uint64(forgotten) > w.number(metaBucket, forgottenKey) {
		w.setNumber(metaBucket, forgottenKey, uint64(forgotten))
	}
	return len(keys)
}

// History calls visit with the committed transactions from one slot up to
// another, by slot and then room, until it returns an error. An empty room
// stands for all.
func (s *Store) History(room Room, from, before Slot, visit func(Past) error) error {
	logged, err := s.loggedHistory(func(p Past) bool { return (room == "" || p.Room == room) && from <= p.Slot && p.Slot < before })
	if err != nil {
		return err
	}
	err = s.appliedHistory(room, from, before, func(past Past) error {
		for ; len(logged) > 0 && logged[0].compare(past) <= 0; logged = logged[1:] {
			if logged[0].compare(past) == 0 {
				past = logged[0]
			} else if err := visit(logged[0]); err != nil {
				return err
			}
		}
		return visit(past)
	})
	for i := 0; err == nil && i < len(logged); i++ {
		err = visit(logged[i])
	}
	return err
}

func (p Past) compare(other Past) int {
	return cmp.Or(cmp.Compare(p.Slot, other.Slot), cmp.Compare(p.Room, other.Room))
}

func (s *Store) appliedHistory(room Room, from, before Slot, visit func(Past) error) error {
	for next := numberKey(from); next != nil; {
		var step []Past
		err := s.view(func(tx *bolt.Tx) {
			entries, seen := s.scan(historyBucket, historyBucket.in(tx), next), 0
			next = nil
			defer unmap(tx)
			for key, value := range entries {
				past := pastOf(key, value)
				if past.Slot >= before {
					break
				}
				seen++
				if seen > scanStep {
					next = bytes.Clone(key)
					break
				}
				if room == "" || past.Room == room {
					past.Transaction = bytes.Clone(value)
					step = append(step, past)
				}
			}
		})
		for i := 0; err == nil && i < len(step); i++ {
			err = visit(step[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func pastOf(key, value []byte) Past {
	return Past{Room(key[8:]), Slot(binary.BigEndian.Uint64(key)), value}
}
