package store

import (
	"cmp"
	"slices"
)

// Extent is how far a room's blocks and recent transactions reach.
type Extent struct {
	Room Room
	Note []byte
	// Oldest is the data of its first block, which may begin before First. In a
	// room without anything, Last lies before First.
	Oldest      []byte
	First, Last Slot
}

// Extents returns that of each key with a committed mark, in order.
func (s *Store) Extents() (extents []Extent, err error) {
	var rooms []Room
	err = s.view(func(v *view) {
		for key := range v.scan(marksBucket, nil) {
			rooms = append(rooms, Room(key))
		}
	})
	for some := range slices.Chunk(rooms, 32) {
		err = cmp.Or(err, s.view(func(v *view) {
			defer unmap(v.tx)
			for _, room := range some {
				extents = append(extents, v.extent(room))
			}
		}))
	}
	return extents, err
}

func (v *view) extent(room Room) Extent {
	mark, _ := v.Mark(room)
	e := Extent{Room: room, Note: mark.Note, First: EndOfTime, Last: -1}
	for _, b := range v.Blocks(room, 0, 0) {
		e.Oldest = b.Data
		e.Last, _ = v.lastBlock(room)
	}
	for slot, transaction := range v.slotsOf(room, mark, mark.From, EndOfTime) {
		if transaction != nil {
			e.First, e.Last = slot, max(e.Last, v.lastSlot(room, mark, slot))
			break
		}
	}
	return e
}

// lastSlot returns a room's newest in the history, given one that it has.
func (v *view) lastSlot(room Room, m Mark, known Slot) Slot {
	for slot := EndOfTime; ; {
		key, _ := v.nearest(historyBucket, numberKey(slot), backward)
		slot = min(slot-1, Slot(numberIn(key[:min(len(key), 8)])))
		if slot -= slot % cmp.Or(m.grid, EndOfTime); slot <= known {
			return known
		} else if _, exists, _ := v.get(historyBucket, historyKey(room, slot)); exists {
			return slot
		}
	}
}
