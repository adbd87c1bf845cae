package store

import (
	"bytes"
	"cmp"
	"slices"

	"roomgate/store/internal/pages"
)

// stretchBlocks is the most blocks in a Stretch.
const stretchBlocks = 16

// Block holds summaries of one room, up to its Last slot. A room's blocks follow
// each other, but may overlap after a salvage.
type Block struct {
	Last Slot
	Data []byte
}

// BlockSize returns the most data in a room's block. Two then fill a page, and
// two is what bbolt leaves on a page when it splits one that has grown at its end.
func BlockSize(room Room) int {
	const pageHead = 16
	return (pages.Size-pageHead)/2 - 1 - int(entrySize(roomSlotKey(room, 0), []byte{}))
}

// Stretch is all that is known of a room from some slot up to Before. Its blocks
// may reach further, in both directions.
type Stretch struct {
	Mark   Mark
	Blocks []Block
	// Recent are the transactions from the mark on, which overrule the blocks.
	Recent []Past
	Before Slot
	// Work is about how many slots of the history were looked up.
	Work int
}

// Summaries returns the committed stretch that begins at from, and reaches before
// or as far as is quickly read.
func (s *Store) Summaries(room Room, from, before Slot) (st Stretch, err error) {
	err = s.view(func(v *view) {
		defer unmap(v.tx)
		st = v.stretch(room, from, before)
	})
	return st, err
}

func (v *view) lastBlock(room Room) (Slot, bool) {
	key, _ := v.nearest(summariesBucket, roomSlotKey(room, EndOfTime), backward)
	return slotInKey(key, room)
}

func (v *view) stretch(room Room, from, before Slot) Stretch {
	mark, exists := v.Mark(room)
	if !exists {
		return Stretch{Before: before}
	}
	st := Stretch{Mark: mark, Blocks: v.Blocks(room, from, before), Before: before}
	if len(st.Blocks) == stretchBlocks {
		st.Before = min(before-1, st.Blocks[stretchBlocks-1].Last) + 1
	}
	var next []byte
	st.Recent, next = v.stepOf(room, mark, max(from, mark.From), st.Before)
	st.Work = len(st.Recent) + 1
	if next != nil {
		st.Before, st.Work = Slot(numberIn(next)), scanStep
	}
	if i := slices.IndexFunc(st.Blocks, func(b Block) bool { return b.Last >= st.Before-1 }); i >= 0 {
		st.Blocks = st.Blocks[:i+1]
	}
	return st
}

// Blocks returns the first few of a room's that may hold a slot from one up to another.
func (v *view) Blocks(room Room, from, before Slot) (blocks []Block) {
	for key, data := range v.scan(summariesBucket, roomSlotKey(room, from)) {
		last, ok := slotInKey(key, room)
		if ok {
			blocks = append(blocks, Block{last, bytes.Clone(data)})
		}
		if !ok || last >= before-1 || len(blocks) == stretchBlocks {
			break
		}
	}
	return blocks
}

// Unsummarised returns the stretch that begins at a room's mark. If that lies
// behind all blocks, it has the last one, which may have space left.
func (w *Writer) Unsummarised(room Room, before Slot) Stretch {
	mark, _ := w.Mark(room)
	st := w.stretch(room, mark.From, before)
	if last, ok := w.lastBlock(room); ok && len(st.Blocks) == 0 {
		st.Blocks = w.Blocks(room, last, last)
	}
	return st
}

// ReplaceBlocks puts blocks in the place of others, and writes only those that differ.
func (w *Writer) ReplaceBlocks(room Room, old, blocks []Block) {
	for _, b := range old {
		if !slices.ContainsFunc(blocks, func(other Block) bool { return other.Last == b.Last }) {
			w.delete(summariesBucket, roomSlotKey(room, b.Last))
		}
	}
	for _, b := range blocks {
		if !slices.ContainsFunc(old, func(other Block) bool { return other.Last == b.Last && bytes.Equal(other.Data, b.Data) }) {
			w.put(summariesBucket, roomSlotKey(room, b.Last), b.Data)
		}
	}
}

// DropSummaries deletes the oldest blocks of all rooms, to free about so much
// space. It counts the slots in them, and reports whether there were any.
func (w *Writer) DropSummaries(space Bytes, slotsIn func(Block) int) (dropped bool) {
	type head struct {
		room Room
		last Slot
	}
	var heads []head // Each room's first block, the oldest last.
	newerFirst := func(a, b head) int { return cmp.Compare(b.last, a.last) }
	for room, ok := w.NextMarked(""); ok; room, ok = w.NextMarked(room) {
		for _, b := range w.Blocks(room, 0, 0) {
			heads = append(heads, head{room, b.Last})
		}
	}
	slices.SortFunc(heads, newerFirst)
	var slots int
	for space > 0 && len(heads) > 0 && (!dropped || !w.IsFull()) {
		room := heads[len(heads)-1].room
		heads, dropped = heads[:len(heads)-1], true
		for _, b := range w.Blocks(room, 0, 0) {
			key := roomSlotKey(room, b.Last)
			w.delete(summariesBucket, key)
			space, slots = space-entrySize(key, b.Data), slots+slotsIn(b)
		}
		for _, b := range w.Blocks(room, 0, 0) {
			at, _ := slices.BinarySearchFunc(heads, head{room, b.Last}, newerFirst)
			heads = slices.Insert(heads, at, head{room, b.Last})
		}
	}
	w.count(droppedSummariesKey, uint64(slots))
	return dropped
}
