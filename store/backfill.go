package store

import (
	"bytes"
	"slices"

	"roomgate/store/internal/pages"
)

// This file is for changes to the middle of the past, as an import makes them. All in it but Lookup goes by key.

// Imports returns what SetImports stored.
func (w *Writer) Imports() []byte {
	value, _, _ := w.get(metaBucket, []byte(importsKey))
	return value
}

// SetImports stores where imported slots may lie.
func (w *Writer) SetImports(value []byte) { w.put(metaBucket, []byte(importsKey), value) }

// SpaceWithin is Space for a store that may have no quota set, or is only read.
// The latter counts its free pages as used.
func (w *Writer) SpaceWithin(quota Bytes) Space {
	if w.space.quota == 0 {
		w.space.limit = quota - (&space{quota: quota}).headroom()
	}
	return w.Space()
}

// Lookup returns the committed transaction, or nil, in the place of each of
// these, under any of its room's keys.
func (s *Store) Lookup(places []Past) ([][]byte, error) {
	found := make([][]byte, len(places))
	return found, s.view(func(v *view) {
		defer unmap(v.tx)
		for i, place := range places {
			for _, place.Room = range slices.Backward(s.Keys(place.Room)) {
				if value, exists, _ := v.get(historyBucket, historyKey(place.Room, place.Slot)); exists {
					found[i] = bytes.Clone(value)
				}
			}
		}
	})
}

// Backfill stores the last of these transactions, as many as surely fit into
// some space, and returns how many. They are in order. Unlike Remember, it
// leaves their summaries to the caller.
func (w *Writer) Backfill(pasts []Past, space Bytes) int {
	if len(pasts) == 0 {
		return 0
	}
	var size Bytes
	for _, past := range pasts {
		size += past.Size()
	}
	first, last := pasts[0], pasts[len(pasts)-1]
	next, _ := w.nearest(historyBucket, historyKey(first.Room, first.Slot), forward)
	if apart := next == nil || bytes.Compare(next, historyKey(last.Room, last.Slot)) > 0; !apart || size+pages.Size > space { // Each may split a page.
		pasts = pasts[len(pasts)-min(len(pasts), int(max(space, 0)/pages.Size)):]
	}
	if len(pasts) > 0 {
		w.log.next = 0 // A checkpoint writes them once, and tells the space that is left.
	}
	for _, past := range pasts {
		w.put(historyBucket, historyKey(past.Room, past.Slot), past.Transaction)
		m, _ := w.Mark(past.Room)
		m.grid = gcd(m.grid, past.Slot)
		w.SetMark(past.Room, m)
	}
	return len(pasts)
}

// Erase deletes one transaction, which follows no gap.
func (w *Writer) Erase(room Room, slot Slot) {
	w.delete(historyBucket, historyKey(room, slot))
}

// EraseAmong erases the transactions that picks wants, from one slot up to
// another, as far as suits one commit. It returns how many, and where to go on.
func (w *Writer) EraseAmong(from, before Slot, picks func(Past) bool) (erased int, next Slot) {
	var picked []Past
	most, seen := int(min(max(w.space.spare()/pages.Size, 32), maxChanges/2)), 0
	next = before
	for key, value := range w.scan(historyBucket, numberKey(from)) {
		past := pastOf(key, value)
		if past.Slot >= before || past.Slot > from && (len(picked) >= most || seen >= 16*scanStep) {
			next = min(past.Slot, before)
			break
		}
		if picks(past) {
			picked = append(picked, past)
		}
		from, seen = past.Slot, seen+1
	}
	for _, past := range picked {
		w.Erase(past.Room, past.Slot)
	}
	return len(picked), next
}

// CountDropped adds to the counts of what gave way for lack of space.
func (w *Writer) CountDropped(history, summaries int) {
	w.count(droppedHistoryKey, uint64(history))
	w.count(droppedSummariesKey, uint64(summaries))
}

// BlocksAround returns a room's committed blocks, from the last that ends before
// one slot to the first that reaches another.
func (s *Store) BlocksAround(room Room, from, to Slot) (blocks []Block, err error) {
	err = s.view(func(v *view) {
		key, _ := v.nearest(summariesBucket, roomSlotKey(room, max(from-1, 0)), backward)
		if last, ok := slotInKey(key, room); ok {
			from = last
		}
		for {
			some := v.Blocks(room, from, to+1)
			blocks = append(blocks, some...)
			if len(some) < stretchBlocks || some[len(some)-1].Last >= to {
				return
			}
			from = some[len(some)-1].Last + 1
		}
	})
	return blocks, err
}
