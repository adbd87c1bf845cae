package pipeline

import (
	"slices"

	"roomgate/gateway/core/history"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

// past is where the transactions that have gone out are kept.
type past interface {
	Remember(past store.Past, afterGap bool)
	Recall(store.Room, store.Slot) (store.Past, bool)
}

// pastFor spares a punctual replay the store. Its readings are never for a slot
// before their room's last, but a held value may still revise one.
func pastFor(config Config, w *store.Writer) past {
	holds := func(room record.Room) bool { return len(room.Holds) > 0 }
	if config.Punctual && !slices.ContainsFunc(config.Rooms, holds) {
		return latest{}
	}
	return w
}

// latest keeps only each room's last one.
type latest map[store.Room]store.Past

func (l latest) Remember(past store.Past, _ bool) {
	past.Transaction = append(l[past.Room].Transaction[:0], past.Transaction...)
	l[past.Room] = past
}

func (l latest) Recall(room store.Room, slot store.Slot) (store.Past, bool) {
	last, ok := l[room]
	return last, ok && last.Slot == slot
}

func recall(from past, room ordering.RoomID, slot ordering.Stamp) (ordering.Transaction, history.Findings, bool) {
	past, ok := from.Recall(store.Room(room), store.Slot(slot))
	if !ok {
		return ordering.Transaction{}, history.Findings{}, false
	}
	return history.Decode(past)
}
