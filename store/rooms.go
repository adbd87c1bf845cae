package store

import (
	"bytes"
	"iter"
	"slices"
)

// SetRoom stores a room's state, which is not empty. Its rest changes less
// often, and is read back behind it. The same again is no change.
func (w *Writer) SetRoom(room Room, state, rest []byte) {
	key := []byte(w.Key(room))
	w.update(roomsBucket, key, state)
	w.update(restsBucket, key, rest)
	for closed := range w.FormerStates(room) {
		w.delete(roomsBucket, []byte(closed))
		w.delete(restsBucket, []byte(closed))
	}
}

// update is put for a value that mostly stays as it is.
func (w *Writer) update(b bucket, key, value []byte) {
	if stored, _, _ := w.get(b, key); len(value) > 2*len(stored) {
		w.put(b, key, value)
	} else if !bytes.Equal(stored, value) {
		w.patch = appendPatch(w.patch[:0], stored, value)
		w.changeAs(change{b, putValue, key, value}, change{b, patchValue, key, w.patch})
	}
}

func (w *Writer) withRest(key, state []byte) []byte {
	rest, _, _ := w.get(restsBucket, key)
	return slices.Concat(state, rest)
}

// Rooms yields the state of every room that has one.
func (w *Writer) Rooms() iter.Seq2[Room, []byte] {
	return func(yield func(Room, []byte) bool) {
		for key, state := range w.scan(roomsBucket, nil) {
			if n := w.store.names.Load(); !n.holders[Room(key)].Closed && !yield(n.roomOf(Room(key)), w.withRest(key, state)) {
				return
			}
		}
	}
}

// FormerStates yields, by key, the states of the rooms that have been joined
// with this one since its own was last set.
func (w *Writer) FormerStates(room Room) iter.Seq2[Room, []byte] {
	return func(yield func(Room, []byte) bool) {
		for i, key := range w.store.names.Load().keys[room] {
			if i == 0 {
				continue
			}
			if state, exists, _ := w.get(roomsBucket, []byte(key)); exists && !yield(key, w.withRest([]byte(key), state)) {
				return
			}
		}
	}
}

// SetPending stores the readings that wait in a slot.
func (w *Writer) SetPending(room Room, slot Slot, readings []byte) {
	w.put(pendingBucket, roomSlotKey(w.Key(room), slot), readings)
}

// DeletePending removes a slot that no longer waits.
func (w *Writer) DeletePending(room Room, slot Slot) {
	w.delete(pendingBucket, roomSlotKey(w.Key(room), slot))
}

// Pending returns the room's first waiting slot at or after from. It deletes
// damaged ones on its way, as no release ever would.
func (w *Writer) Pending(room Room, from Slot) (Slot, []byte, bool) {
	for {
		key, readings := w.nearest(pendingBucket, roomSlotKey(w.Key(room), from), forward)
		slot, ok := slotInKey(key, w.Key(room))
		if !ok {
			return 0, nil, false
		} else if readings != nil || w.report(pendingBucket, key) {
			return slot, readings, true
		}
		w.DeletePending(room, slot)
		from = slot + 1
	}
}
