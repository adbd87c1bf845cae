package history

import (
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/clock"
	"roomgate/ordering"
	"roomgate/store"
)

const (
	day = 24 * time.Hour
	// TendEvery is the pause after a call of Tend that leaves nothing to do. It spares
	// most commits the pages at the history's old end.
	TendEvery = 10 * time.Minute
	// settleFor is how long after a day its revisions are awaited, to write its summaries once.
	settleFor = time.Hour
	// stepWork is about how many transactions a call reads, as records wait meanwhile.
	stepWork = 8000
	// Spared is the newest transactions, which revisions need however full the store is.
	Spared = 1000
)

// Keeper builds the summaries, and lets no transaction go before it is in them.
// It belongs to the writer's goroutine, and works in short steps of which any
// may be the last before a power cut.
type Keeper struct {
	writer             *store.Writer
	history, summaries time.Duration
	// work is what is left of this step, and changed is how many rooms' blocks it has written.
	work, changed int
	// tended is the last room that the present round is through with.
	tended store.Room
	// expired is where the summaries began after the last round, and expiring where they will after this.
	expired, expiring store.Slot
}

// NewKeeper takes how long each is kept. With no time for summaries, it builds none.
func NewKeeper(w *store.Writer, history, summaries time.Duration) *Keeper {
	return &Keeper{writer: w, history: history, summaries: summaries}
}

// Note keeps the descriptors of the rooms that have any slot, for when they are no longer
// configured. It also gives the interval for transactions that do not tell theirs.
func (k *Keeper) Note(rooms ...record.Room) {
	for _, room := range rooms {
		key := k.writer.Key(store.Room(room.ID))
		if mark, exists := k.writer.Mark(key); exists {
			mark.Interval, mark.Note = room.Interval, protocol.Marshal(protocol.DescribeRoom(room, ""))
			k.writer.SetMark(key, mark)
		}
	}
}

// Tend takes a step in forgetting the transactions that expired picks, in
// summarising the days that are over, and in forgetting old summaries. uptime is
// the running time over the store's life. It reports whether more is to do.
func (k *Keeper) Tend(now time.Time, uptime time.Duration, expired func(store.Past) bool) (more bool) {
	const mostForgotten = 4000
	k.work, k.changed = stepWork, 0
	if k.writer.Forget(mostForgotten, func(past store.Past) bool { return expired(past) && k.secure(past) }) == mostForgotten {
		return true
	}
	over := slotOf(now.Add(-settleFor).Truncate(day))
	for {
		room, ok := k.writer.NextMarked(k.tended)
		if !ok {
			k.tended, k.expired = "", k.expiring
			return false
		}
		if k.isSpent() {
			return true
		}
		if k.tended == "" {
			k.expiring = k.oldestWanted(now, uptime)
		}
		if mark, _ := k.writer.Mark(room); k.summaries > 0 && mark.From < over {
			k.summarise(room, over)
		} else if k.expiring == k.expired || k.expire(room) {
			k.tended = room
		}
	}
}

// isSpent lets a step do something, however short of space the store is.
func (k *Keeper) isSpent() bool { return k.work <= 0 || k.changed >= 8 && k.writer.IsFull() }

// DropHistory frees about so much space, and reports whether any history was left to go.
func (k *Keeper) DropHistory(space store.Bytes) bool {
	k.work, k.changed = stepWork, 0
	return k.writer.DropHistory(space, Spared, k.secure) > 0 || k.work < stepWork
}

// DropSummaries is the same for summaries.
func (k *Keeper) DropSummaries(space store.Bytes) bool { return k.writer.DropSummaries(space, slotsIn) }

// ShorterHistory is the advice to shorten the history, such that following it costs no summaries.
func (k *Keeper) ShorterHistory() string {
	if k.summaries > min(k.history, record.DefaultHistory) {
		return "shorten history and set summaries, which are otherwise cut with it"
	}
	return "shorten history"
}

// secure reports whether a transaction is in the summaries, or is now.
func (k *Keeper) secure(past store.Past) bool {
	for {
		if mark, _ := k.writer.Mark(past.Room); k.summaries == 0 || past.Slot < mark.From {
			return true
		} else if k.isSpent() {
			return false
		}
		k.summarise(past.Room, store.EndOfTime)
	}
}

// summarise moves a room's mark on, but not beyond a slot.
func (k *Keeper) summarise(room store.Room, before store.Slot) {
	st := k.writer.Unsummarised(room, before)
	if len(st.Recent) > 0 {
		var all slots
		all.addStretch(st)
		k.writer.ReplaceBlocks(room, st.Blocks, all.blocks(store.BlockSize(room)))
		k.changed++
	}
	st.Mark.From, k.work = st.Before, k.work-max(st.Work, 1)
	k.writer.SetMark(room, st.Mark)
}

// expire forgets some of a room's old summaries, and reports whether those were all.
func (k *Keeper) expire(room store.Room) (done bool) {
	const blockWork = 20
	old := k.writer.Blocks(room, 0, k.expiring)
	k.work -= blockWork * max(len(old), 1)
	if len(old) == 0 {
		if rest := k.writer.Unsummarised(room, store.EndOfTime); len(rest.Recent) == 0 && rest.Before == store.EndOfTime {
			k.writer.DeleteMark(room)
		}
		return true
	}
	var last slots
	last.addBlock(old[len(old)-1].Data)
	kept := last.between(k.expiring, store.EndOfTime)
	k.writer.ReplaceBlocks(room, old, kept.blocks(store.BlockSize(room)))
	k.changed++
	return len(kept.list) > 0
}

// oldestWanted returns where the summaries are to begin. It moves by whole days
// or hours, as each move writes a block of every room.
func (k *Keeper) oldestWanted(now time.Time, uptime time.Duration) store.Slot {
	age := max(k.summaries, k.history)
	oldest := steadyTime(k.writer, now, uptime).Add(-age)
	if first := k.writer.OldestSlot(); first != store.EndOfTime {
		// Whatever keeps the history from ageing keeps the summaries too.
		oldest = clock.Earlier(oldest, ordering.Stamp(first).Time().Add(k.history-age))
	}
	if age < 7*day || age == k.history { // Those that are not to outlast the history go within the hour.
		return slotOf(oldest.Truncate(time.Hour))
	}
	return slotOf(oldest.Truncate(day))
}
