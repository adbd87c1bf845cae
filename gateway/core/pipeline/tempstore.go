package pipeline

import (
	"roomgate/ordering"
	"roomgate/store"
)

// tempStore lends the store to the ordering machine.
type tempStore struct {
	writer  *store.Writer
	past    past
	scratch []byte
}

func (s *tempStore) Put(room ordering.RoomID, w ordering.Waiting) {
	s.scratch = appendWaiting(s.scratch[:0], w)
	s.writer.SetPending(store.Room(room), store.Slot(w.Slot), s.scratch)
}

func (s *tempStore) Delete(room ordering.RoomID, slot ordering.Stamp) {
	s.writer.DeletePending(store.Room(room), store.Slot(slot))
}

func (s *tempStore) First(room ordering.RoomID, from ordering.Stamp) (ordering.Waiting, bool) {
	slot, data, ok := s.writer.Pending(store.Room(room), store.Slot(from))
	if !ok {
		return ordering.Waiting{}, false
	}
	return decodeWaiting(ordering.Stamp(slot), data)
}

func (s *tempStore) Sent(room ordering.RoomID, slot ordering.Stamp) (ordering.Transaction, bool) {
	tx, _, ok := recall(s.past, room, slot)
	return tx, ok
}
