package pipeline

import (
	"roomgate/ordering"
	"roomgate/store"
)

// shelf lends the store to the ordering machine.
type shelf struct {
	writer  *store.Writer
	scratch []byte
}

func (s *shelf) Shelve(room ordering.RoomID, w ordering.Waiting) {
	s.scratch = appendWaiting(s.scratch[:0], w)
	s.writer.SetPending(store.Room(room), store.Slot(w.Slot), s.scratch)
}

func (s *shelf) Unshelve(room ordering.RoomID, slot ordering.Stamp) {
	s.writer.DeletePending(store.Room(room), store.Slot(slot))
}

func (s *shelf) Shelved(room ordering.RoomID, from ordering.Stamp) (ordering.Waiting, bool) {
	slot, data, ok := s.writer.Pending(store.Room(room), store.Slot(from))
	if !ok {
		return ordering.Waiting{}, false
	}
	return decodeWaiting(ordering.Stamp(slot), data)
}

func (s *shelf) Sent(room ordering.RoomID, slot ordering.Stamp) (ordering.Transaction, bool) {
	tx, _, ok := recall(s.writer, room, slot)
	return tx, ok
}

func recall(w *store.Writer, room ordering.RoomID, slot ordering.Stamp) (ordering.Transaction, findings, bool) {
	past, ok := w.Recall(store.Room(room), store.Slot(slot))
	if !ok {
		return ordering.Transaction{}, findings{}, false
	}
	return decodePast(past)
}
