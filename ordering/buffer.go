package ordering

import (
	"cmp"
	"slices"
	"time"
)

// slot is a Waiting that is in memory.
type slot struct {
	Waiting
	room *room
	// stored is set when the temp store has a copy, which may be out of date.
	stored bool
	// Positions, from one, in the room's heap and the buffer's two lists.
	aheadAt, evictableAt, unsavedAt int
}

func (s *slot) deadline() time.Duration { return s.Since + s.room.timeout }

// buffer holds the waiting slots of all rooms: in memory up to a number of
// readings, and beyond that in the temp store. The readings of a slot share its
// deadline, so they move together.
type buffer struct {
	tempStore TempStore
	capacity  int
	// inMemory and onDisk count readings; a slot with a copy in the temp store
	// counts as in memory.
	inMemory, onDisk int
	// evictable holds the weight-0 slots, the one with most time left on top.
	evictable heap[*slot]
	// unsaved holds the slots that differ from their copy in the temp store.
	unsaved []*slot
}

func newBuffer(tempStore TempStore, capacity int) buffer {
	return buffer{tempStore: tempStore, capacity: capacity, evictable: heap[*slot]{
		position: func(s *slot) *int { return &s.evictableAt },
		less: func(a, b *slot) bool {
			if a.deadline() != b.deadline() {
				return a.deadline() > b.deadline()
			}
			return a.Slot > b.Slot
		},
	}}
}

func newAheadHeap() heap[*slot] {
	return heap[*slot]{
		position: func(s *slot) *int { return &s.aheadAt },
		less:     func(a, b *slot) bool { return a.Slot < b.Slot },
	}
}

// open returns the room's slot in memory, fetching it from the temp store or
// starting it with the given wait. Call trim after changing it.
func (b *buffer) open(r *room, at Stamp, since time.Duration) *slot {
	if r.due != nil && r.due.Slot == at {
		return r.due
	}
	if s := r.buffered[at]; s != nil {
		return s
	}
	s := b.fetch(r, at, at)
	if s == nil {
		s = &slot{room: r, Waiting: Waiting{at, since, make([]Value, 0, len(r.sensors))}}
		r.deadlines.add(deadline{at, s.deadline()})
	}
	switch {
	case r.due == nil:
		r.due = s
	case at < r.due.Slot:
		b.putAhead(r.due)
		r.due = s
	default:
		b.putAhead(s)
	}
	return s
}

// fetch swaps back the room's first stored slot between from and to, unless
// that one is in memory anyway.
func (b *buffer) fetch(r *room, from, to Stamp) *slot {
	if r.evicted == 0 {
		return nil
	}
	w, ok := b.tempStore.First(r.id, from)
	if !ok || w.Slot > to || r.buffered[w.Slot] != nil {
		return nil
	}
	r.evicted--
	b.onDisk -= len(w.Values)
	b.inMemory += len(w.Values)
	return &slot{room: r, Waiting: w, stored: true}
}

func (b *buffer) add(s *slot, v Value) {
	s.Values = append(s.Values, v)
	b.inMemory++
	b.markUnsaved(s)
}

// trim moves weight-0 slots to the temp store until the rest fits.
func (b *buffer) trim() {
	for b.inMemory > b.capacity {
		s, ok := b.evictable.top()
		if !ok {
			return
		}
		b.save(s)
		b.removeAhead(s)
		s.room.evicted++
		b.inMemory -= len(s.Values)
		b.onDisk += len(s.Values)
	}
}

// takeDue removes the room's due slot, and brings in the one after it.
func (b *buffer) takeDue(r *room) Waiting {
	taken := r.due
	b.markSaved(taken)
	b.inMemory -= len(taken.Values)
	if taken.stored {
		b.tempStore.Delete(r.id, taken.Slot)
	}
	b.promote(r, taken.Slot+1)
	return taken.Waiting
}

// promote makes the room's earliest waiting slot its due one.
func (b *buffer) promote(r *room, from Stamp) {
	buffered, ok := r.ahead.top()
	to := lastStamp
	if ok {
		to = buffered.Slot
	}
	r.due = b.fetch(r, from, to)
	if r.due == nil && ok {
		b.removeAhead(buffered)
		r.due = buffered
	}
	b.trim()
}

func (b *buffer) putAhead(s *slot) {
	s.room.buffered[s.Slot] = s
	s.room.ahead.put(s)
	b.evictable.put(s)
}

func (b *buffer) removeAhead(s *slot) {
	delete(s.room.buffered, s.Slot)
	s.room.ahead.remove(s)
	b.evictable.remove(s)
}

// saveAll gives the temp store a current copy of every slot in memory.
func (b *buffer) saveAll() {
	// In order, as a temp store that keeps them sorted would have to move all the rest.
	for _, s := range slices.SortedFunc(slices.Values(b.unsaved), func(a, b *slot) int {
		return cmp.Or(cmp.Compare(a.room.id, b.room.id), cmp.Compare(a.Slot, b.Slot))
	}) {
		b.save(s)
	}
}

func (b *buffer) save(s *slot) {
	if s.unsavedAt != 0 {
		b.tempStore.Put(s.room.id, s.Waiting)
		s.stored = true
		b.markSaved(s)
	}
}

func (b *buffer) markUnsaved(s *slot) {
	if s.unsavedAt == 0 {
		b.unsaved = append(b.unsaved, s)
		s.unsavedAt = len(b.unsaved)
	}
}

func (b *buffer) markSaved(s *slot) {
	if s.unsavedAt == 0 {
		return
	}
	last := len(b.unsaved) - 1
	b.unsaved[s.unsavedAt-1], b.unsaved[last].unsavedAt = b.unsaved[last], s.unsavedAt
	b.unsaved[last] = nil
	b.unsaved, s.unsavedAt = b.unsaved[:last], 0
}
