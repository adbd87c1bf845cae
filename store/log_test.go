package store

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"roomgate/store/internal/pages"
)

// contents lists what readers and the writer find, in order.
func (f *fixture) contents(rooms []Room) (lines []string) {
	lines = f.history()
	w := f.Writer()
	for room, state := range w.Rooms() {
		lines = append(lines, fmt.Sprintf("room %s %x", room, state))
	}
	for _, room := range rooms {
		for slot, readings, ok := w.Pending(room, 0); ok; slot, readings, ok = w.Pending(room, slot+1) {
			lines = append(lines, fmt.Sprintf("pending %s %03d %x", room, slot, readings))
		}
	}
	slices.Sort(lines)
	return lines
}

func (f *fixture) history() (lines []string) {
	f.t.Helper()
	if err := f.History("", 0, math.MaxInt64, func(past Past) error {
		lines = append(lines, fmt.Sprintf("history %03d %s %x", past.Slot, past.Room, past.Transaction))
		return nil
	}); err != nil {
		f.t.Fatal(err)
	}
	return lines
}

func listed(model map[string][]byte, prefix string) (lines []string) {
	for key, value := range model {
		if bytes.HasPrefix([]byte(key), []byte(prefix)) {
			lines = append(lines, fmt.Sprintf("%s %x", key, value))
		}
	}
	slices.Sort(lines)
	return lines
}

func keysOf(entries iter.Seq2[[]byte, []byte]) (keys []string) {
	for key := range entries {
		keys = append(keys, string(key))
	}
	return keys
}

func TestLogIsInvisible(t *testing.T) {
	rooms := []Room{"hall", "lab", "lab-2"}
	for seed := range uint64(5) {
		f, dice := newFixture(t), rand.New(rand.NewPCG(seed, 0))
		model, committed := map[string][]byte{}, map[string][]byte{}
		for step := range 400 {
			w, room, slot := f.Writer(), rooms[dice.IntN(len(rooms))], Slot(step/20+dice.IntN(4))
			value := make([]byte, 40+dice.IntN(2))
			for range 5 {
				value[dice.IntN(len(value))] = byte(dice.Uint32())
			}
			past, pending := fmt.Sprintf("history %03d %s", slot, room), fmt.Sprintf("pending %s %03d", room, slot)
			switch choice := dice.IntN(42); {
			case choice < 10:
				w.SetRoom(room, value[:1+step%30], value[1+step%30:])
				model["room "+string(room)] = value
			case choice < 16:
				w.SetPending(room, slot, value)
				model[pending] = value
			case choice < 20:
				w.DeletePending(room, slot)
				delete(model, pending)
			case choice < 26:
				w.Remember(Past{room, slot, value}, false)
				model[past] = value
			case choice < 30:
				if got, _ := w.Recall(room, slot); !bytes.Equal(got.Transaction, model[past]) {
					t.Fatalf("seed %d, step %d: recalled %x, want %x", seed, step, got.Transaction, model[past])
				}
			case choice < 38:
				f.commit()
				committed = maps.Clone(model)
			case choice < 39:
				f.commit()
				committed = maps.Clone(model)
				if got, want := f.contents(rooms), listed(model, ""); !slices.Equal(got, want) {
					t.Fatalf("seed %d, step %d: it holds %q, want %q", seed, step, got, want)
				}
			case choice < 40:
				f.checkpoint()
				committed = maps.Clone(model)
			default:
				[]func(){f.reopen, func() { f.crash() }}[choice%2]()
				model = maps.Clone(committed)
			}
			if got, want := f.history(), listed(committed, "history"); !slices.Equal(got, want) {
				t.Fatalf("seed %d, step %d: a reader sees %q, want %q", seed, step, got, want)
			}
			from := historyKey(room, slot)
			want := slices.DeleteFunc(keysOf(f.Writer().entries(historyBucket, nil, forward)), func(key string) bool { return key > string(from) })
			slices.Reverse(want)
			if got := keysOf(f.Writer().entries(historyBucket, from, backward)); !slices.Equal(got, want) || f.Salvaged() != nil {
				t.Fatalf("seed %d, step %d: backward it has %q, want %q; %+v", seed, step, got, want, f.Salvaged())
			}
		}
	}
}

// release changes what a room's record does. Its state keeps its length.
func release(w *Writer, room Room, slot Slot) {
	w.SetRoom(room, stateAt(slot), nil)
	w.DeletePending(room, slot)
	w.SetPending(room, slot+1, []byte("waiting"))
	w.Remember(Past{room, slot, bytes.Repeat([]byte("past"), 25)}, false)
}

func stateAt(slot Slot) []byte { return fmt.Appendf(nil, "%0500d", slot) }

func TestACommitTakesLittleMoreThanAPage(t *testing.T) {
	f := newFixture(t)
	w, dice := f.Writer(), rand.New(rand.NewPCG(1, 1))
	w.SetQuota(256 << 20)
	const rooms, slots, perCommit = 250, 50, 10
	for slot := range Slot(slots) {
		for i, room := range dice.Perm(rooms) {
			release(w, Room(fmt.Sprint("room-", room)), slot)
			if (i+1)%perCommit == 0 {
				f.commit()
			}
			if w.IsShrinkDue() {
				t.Fatalf("slot %d: %+v", slot, w.Space())
			}
		}
	}
	f.checkpoint()
	if each := w.Written() / (rooms * slots / perCommit); each > pages.Size*3/2 {
		t.Errorf("a commit wrote %d bytes", each)
	}
}

func TestARecordThatIsDeliveredInTimeStaysOutOfTheFile(t *testing.T) {
	f := newFixture(t)
	f.checkpoint()
	f.Writer().Enqueue(1, []byte("delivered"))
	f.Writer().Enqueue(2, []byte("undelivered record"))
	f.commit()
	f.Writer().Dequeue(1)
	f.checkpoint()
	if got := bytes.Count(read(t, f.path), []byte("delivered")); got != 1 {
		t.Errorf("the file has %d records", got)
	}
}

func TestNothingWaitsForACheckpointThatIsDue(t *testing.T) {
	f := newFixture(t)
	f.checkpoint()
	w := f.Writer()
	first := w.log.checkpoint
	for w.log.checkpoint == first {
		seq := w.LastSeq() + 1
		w.Enqueue(seq, []byte("record"))
		var seen []Seq
		var after uint64
		if err := w.CommitThen(func() { seen, after = f.seqs(), w.log.checkpoint }); err != nil || len(seen) != int(seq) || after != first {
			t.Fatalf("commit %d was done with %d records, after %d checkpoints: %v", seq, len(seen), after-first, err)
		}
	}
}

func TestSameStateIsNoChange(t *testing.T) {
	f := newFixture(t)
	for round := range 3 {
		f.Writer().SetRoom("lab", []byte("state"), nil)
		if got := f.Writer().Changes(); got != 0 && round > 0 {
			t.Errorf("round %d: %d changes", round, got)
		}
		f.commit()
		if round == 1 {
			f.reopen()
		}
	}
}

func TestBothFilesStayWithinTheQuota(t *testing.T) {
	const quota, rooms = 4 << 20, 3000
	f := newFixture(t)
	w := f.Writer()
	w.SetQuota(quota)
	f.db.NoSync = true
	for slot := range Slot(6) {
		for room := range rooms {
			release(w, Room(fmt.Sprint(room*7919%rooms)), slot)
			if w.IsFull() || room%20 == 0 {
				f.commit()
			}
			if excess := w.Space().Excess(); excess > 0 {
				w.DropHistory(excess, 0, func(Past) bool { return true })
				f.commit()
			}
		}
	}
	size := len(read(t, f.path)) + len(read(t, f.path+LogSuffix))
	if size > quota || w.Space().File != Bytes(size) || w.Counts().DroppedHistory == 0 {
		t.Errorf("the files have %d bytes, with %+v and %+v", size, w.Space(), w.Counts())
	}
}

func TestTheLogFollowsTheQuota(t *testing.T) {
	f := newFixture(t)
	for i, tc := range []struct{ quota, log Bytes }{{4 << 20, 128 << 10}, {1 << 30, mostLog}, {1 << 20, leastLog}} {
		f.Writer().SetQuota(tc.quota)
		f.checkpoint()
		f.enqueue(1)
		f.crash()
		if got := Bytes(len(read(t, f.path+LogSuffix))); got != tc.log || len(f.outbox(0)) != i+1 || f.Salvaged() != nil {
			t.Errorf("within %v the log has %v, with records %s; %+v", tc.quota, got, f.outbox(0), f.Salvaged())
		}
	}
}

// enqueue commits so many records, one by one.
func (f *fixture) enqueue(records int) {
	for range records {
		seq := f.Writer().LastSeq() + 1
		f.Writer().Enqueue(seq, fmt.Appendf(nil, "record %d", seq))
		f.commit()
	}
}

func (f *fixture) seqs() (seqs []Seq) {
	records, _ := f.Outbox(0, 100)
	for _, r := range records {
		seqs = append(seqs, r.Seq)
	}
	return seqs
}

// Record 1 is in the file, and 2 to 4 are in the log.
func TestWhatACrashLeaves(t *testing.T) {
	zeroed := func(data []byte, page int) []byte {
		clear(data[page*pages.Size:][:pages.Size])
		return data
	}
	type files struct {
		file, log []byte
		// newer is the header page of the last checkpoint.
		newer int
	}
	for name, tc := range map[string]struct {
		spoil    func(*files)
		want     string
		salvaged bool
	}{
		"nothing":                {func(*files) {}, "[1 2 3 4] 0 lost", false},
		"a torn tail":            {func(f *files) { f.log[4*pages.Size+frameHead+1]++ }, "[1 2 3] 0 lost", false},
		"the log's opening":      {func(f *files) { zeroed(zeroed(f.log, 0), 1) }, "[1 2 3 4] 0 lost", false},
		"a torn next checkpoint": {func(f *files) { zeroed(f.file, 1-f.newer) }, "[1 2 3 4] 0 lost", false},
		"a commit amid others":   {func(f *files) { zeroed(f.log, 3) }, "[1 2 4] 1 lost", true},
		"the first commit":       {func(f *files) { zeroed(f.log, 2) }, "[1 3 4] 1 lost", true},
		"the log cut short":      {func(f *files) { f.log = f.log[:4*pages.Size] }, "[1 2 3] 0 lost", true},
		"the log emptied":        {func(f *files) { f.log = nil }, "[1] 0 lost", true},
		"the last checkpoint":    {func(f *files) { zeroed(f.file, f.newer) }, "[1 2 3 4] 0 lost", true},
		"both headers":           {func(f *files) { zeroed(zeroed(f.file, 0), 1) }, "[1 2 3 4] 0 lost", true},
		"the whole file":         {func(f *files) { clear(f.file) }, "[2 3 4] 1 lost", true},
	} {
		f := newFixture(t)
		f.checkpoint()
		f.enqueue(1)
		f.checkpoint()
		f.enqueue(3)
		left := files{read(t, f.path), read(t, f.path+LogSuffix), f.writer.tx.ID() % 2}
		tc.spoil(&left)
		f.crash(func() { write(t, f.path, left.file); write(t, f.path+LogSuffix, left.log) })
		if got := fmt.Sprint(f.seqs(), f.Writer().Counts().LostRecords, " lost"); got != tc.want || (f.Salvaged() != nil) != tc.salvaged {
			t.Errorf("%s: %s, want %s; %+v", name, got, tc.want, f.Salvaged())
		} else if tc.salvaged && !bytes.Equal(read(t, f.Salvaged().SetAside+LogSuffix), left.log) {
			t.Errorf("%s: the log was not set aside as it was", name)
		}
		f.enqueue(2)
		want := f.seqs()
		f.crash()
		if !slices.Equal(f.seqs(), want) || f.Salvaged() != nil {
			t.Errorf("%s: it goes on with %d, want %d; %+v", name, f.seqs(), want, f.Salvaged())
		}
	}
}

func TestACrashBeforeTheLogKnowsOfACheckpoint(t *testing.T) {
	f := newFixture(t)
	f.enqueue(3)
	log := read(t, f.path+LogSuffix)
	f.Writer().Dequeue(2)
	f.checkpoint()
	f.crash(func() { write(t, f.path+LogSuffix, log) })
	f.enqueue(1)
	f.crash()
	if !slices.Equal(f.seqs(), []Seq{3, 4}) || f.Salvaged() != nil {
		t.Errorf("records %d; %+v", f.seqs(), f.Salvaged())
	}
}

func TestAClosedFileNeedsNoLog(t *testing.T) {
	f := newFixture(t)
	f.enqueue(2)
	f.close()
	closed := read(t, f.path)
	for range 3 { // The log gets ahead of that copy.
		f.open()
		f.enqueue(3)
		f.crash()
		f.close()
	}
	for _, tidy := range []func(){func() {}, func() { _ = os.Remove(f.path + LogSuffix) }} {
		write(t, f.path, closed)
		tidy()
		f.open()
		f.enqueue(2)
		f.crash()
		if !slices.Equal(f.seqs(), []Seq{1, 2, 3, 4}) || f.Salvaged() != nil {
			t.Errorf("records %d; %+v", f.seqs(), f.Salvaged())
		}
		f.close()
	}
}

func TestALogThatIsDeletedWhileOpenIsMadeAgain(t *testing.T) {
	for more := 1; more <= 3; more++ {
		f := newFixture(t)
		f.enqueue(3)
		if err := os.Remove(f.path + LogSuffix); err != nil {
			t.Fatal(err)
		}
		f.enqueue(more)
		isLogged := f.writer.log.next > firstFrame
		f.crash()
		if len(f.seqs()) != 3+more || f.Salvaged() != nil || isLogged != (more == 3) {
			t.Errorf("%d commits later: records %d, in the log %t; %+v", more, f.seqs(), isLogged, f.Salvaged())
		}
	}
}

func TestAReaderSeesTheLogAndLeavesIt(t *testing.T) {
	f := newFixture(t)
	f.enqueue(3)
	f.crash(func() {
		before := append(read(t, f.path), read(t, f.path+LogSuffix)...)
		for range 2 {
			s, err := Open(f.path, ReadOnly, nil)
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			if records, err := s.Outbox(0, 10); len(records) != 3 {
				t.Errorf("it sees %v, %v", records, err)
			}
		}
		if !bytes.Equal(before, append(read(t, f.path), read(t, f.path+LogSuffix)...)) {
			t.Error("the files have changed")
		}
	})
}

// Under sudo, the link's target would be emptied and given to the daemon's user.
func TestALinkIsNotTakenForTheLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	write(t, path+"-other", []byte("precious"))
	if err := os.Symlink(path+"-other", path+LogSuffix); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path, Durable, nil); err == nil || string(read(t, path+"-other")) != "precious" {
		t.Errorf("it gave %v, and left %q", err, read(t, path+"-other"))
	}
}

func FuzzLog(f *testing.F) {
	changes := change{outboxBucket, putValue, numberKey[Seq](1), []byte("record")}.appendTo(nil)
	f.Add(changes, uint16(0), []byte{})
	f.Add(change{roomsBucket, patchValue, []byte("lab"), appendPatch(nil, []byte("the state"), []byte("THE state"))}.appendTo(changes), uint16(firstFrame+19), []byte{3})
	f.Fuzz(func(t *testing.T, changes []byte, at uint16, scribble []byte) {
		log := frame{checkpoint: 1, changes: changes}.appendTo(make([]byte, firstFrame))
		copy(log[int(at)%len(log):], scribble)
		w := &Writer{}
		w.apply(change{roomsBucket, putValue, []byte("lab"), []byte("the state")})
		for c := range (logged{log: io.NewSectionReader(bytes.NewReader(log), 0, int64(len(log))), checkpoint: 1}).changes() {
			w.apply(c)
		}
		again := &Writer{}
		for c := range changesIn(w.recent.appendTo(nil)) {
			again.apply(c)
		}
		if !bytes.Equal(again.recent.appendTo(nil), w.recent.appendTo(nil)) {
			t.Error("a copy of the changes differs")
		}
		patch := change{action: patchValue, value: appendPatch(nil, changes, scribble)}
		if got, ok := patch.after(changes); len(scribble) <= 2*len(changes) && (!ok || !bytes.Equal(got, scribble)) {
			t.Errorf("%x patched to %x, want %x", changes, got, scribble)
		}
	})
}

// Users' files hold such entries.
func TestFormatOfTheLog(t *testing.T) {
	var entry []byte
	for _, c := range []change{
		{historyBucket, putValue, historyKey("a", 1), []byte("past")},
		{pendingBucket, deleteKey, []byte("key"), nil},
		{roomsBucket, patchValue, []byte("a"), appendPatch(nil, []byte("23406780"), []byte("123456789"))},
	} {
		entry = c.appendTo(entry)
	}
	const want = "\x05\x00\x09\x00\x00\x00\x00\x00\x00\x00\x01a\x04past" + "\x02\x01\x03key\x00" +
		"\x01\x03\x01a\x0f\x09\x00" + "\xe3\x06\x92\x83" + "\x00\x011" + "\x03\x015" + "\x03\x019"
	if string(entry) != want {
		t.Errorf("the entry is %q, want %q", entry, want)
	}
	got := frame{7, 1 << 20, entry}.appendTo(nil)
	if head := "\x54\xc1\xa6\xda" + "\x00\x00\x00\x00\x00\x00\x00\x07" + "\x00\x10\x00\x00" + "\x00\x00\x00\x2c"; string(bytes.TrimRight(got, "\x00")) != head+want || len(got) != pages.Size {
		t.Errorf("the frame is %q", bytes.TrimRight(got, "\x00"))
	}
}
