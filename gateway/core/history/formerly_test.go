package history

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

// renamed is a store, and what each of its rooms should have: the CO2 by slot, and the labels' counts.
type renamed struct {
	*kept
	now    time.Time
	co2    map[record.ID]map[time.Time]int
	labels map[record.ID][]int
}

func newRenamed(t *testing.T) *renamed {
	return &renamed{newKept(t, forever, forever), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), map[record.ID]map[time.Time]int{}, map[record.ID][]int{}}
}

func roomOf(id record.ID, formerly ...record.ID) record.Room {
	return record.Room{ID: id, Formerly: formerly}
}

func (r *renamed) remember(room record.ID, at time.Time, values ...ordering.Value) {
	tx := ordering.Transaction{Slot: ordering.StampOf(at), Values: values}
	f := Findings{Interval: time.Hour, Estimate: &record.Estimate{Occupancy: record.NewOccupancy(1, 1, record.MassBalance)}}
	r.writer.Remember(store.Past{Room: store.Room(room), Slot: slotOf(at), Transaction: Append(nil, tx, f)}, false)
}

// run has the rooms run for some hours, each with a level of its own.
func (r *renamed) run(hours int, rooms ...record.Room) {
	Rename(r.store, rooms)
	for range hours {
		r.now = r.now.Add(time.Hour)
		for i, room := range rooms {
			if r.co2[room.ID] == nil {
				r.co2[room.ID] = map[time.Time]int{}
			}
			r.co2[room.ID][r.now] = 500 + 100*i + r.now.YearDay()%100
			r.remember(room.ID, r.now, ordering.Value{Quantity: "co2", Number: float64(r.co2[room.ID][r.now])})
		}
	}
	for i, room := range rooms {
		r.writer.SetRoom(store.Room(room.ID), []byte("state"), nil)
		r.labels[room.ID] = append(r.labels[room.ID], 10*r.now.YearDay()+i)
		Stage(r.writer, Label{Room: room.ID, Start: r.now, End: r.now, People: 10*r.now.YearDay() + i})
	}
	for r.Tend(r.now, 0, func(store.Past) bool { return false }) {
		r.commit()
	}
	r.commit()
}

// follows says that all of one id is to be found under another from now on.
func (r *renamed) follows(former, id record.ID) {
	if r.co2[id] == nil {
		r.co2[id] = map[time.Time]int{}
	}
	maps.Copy(r.co2[id], r.co2[former])
	r.labels[id] = append(r.labels[id], r.labels[former]...)
	delete(r.co2, former)
	delete(r.labels, former)
}

func (r *renamed) expectAll(st *store.Store) {
	r.Helper()
	extents, err := NewReader(st).Extents(r.Context())
	r.check(err)
	labels, err := Labels(st)
	r.check(err)
	if len(extents) != len(r.co2) {
		r.Fatalf("the store has %d rooms, want %v", len(extents), slices.Sorted(maps.Keys(r.co2)))
	}
	for _, e := range extents {
		var want, summaries, own, ofAll []string
		times := slices.SortedFunc(maps.Keys(r.co2[e.Room]), time.Time.Compare)
		for _, at := range times {
			want = append(want, fmt.Sprint(at.Unix(), r.co2[e.Room][at]))
		}
		r.check(NewReader(st).Summaries(r.Context(), e.Room, time.Time{}, time.Time{}, func(batch []record.Summary) error {
			for _, s := range batch {
				summaries = append(summaries, fmt.Sprint(s.Time.Unix(), s.CO2))
			}
			return nil
		}))
		for room, got := range map[record.ID]*[]string{e.Room: &own, "": &ofAll} {
			r.check(Records(st, room, time.Time{}, time.Time{}, func(rec *record.Transaction) error {
				if rec.Room == e.Room {
					*got = append(*got, fmt.Sprint(rec.Time.Unix(), rec.Values[0].Number))
				}
				return nil
			}))
		}
		if !slices.Equal(summaries, want) || !slices.Equal(own, want) || !slices.Equal(ofAll, want) || !e.First.Equal(times[0]) || !e.Last.Equal(times[len(times)-1]) {
			r.Fatalf("%s has %d summaries, and %d or %d transactions, from %v to %v; want %d", e.Room, len(summaries), len(own), len(ofAll), e.First, e.Last, len(want))
		}
		var counts []int
		for _, label := range labels {
			if label.Room == e.Room {
				counts = append(counts, label.People)
			}
		}
		slices.Sort(counts)
		if !slices.Equal(counts, slices.Sorted(slices.Values(r.labels[e.Room]))) {
			r.Fatalf("%s has the labels %v, want %v", e.Room, counts, r.labels[e.Room])
		}
	}
}

func TestARoomsPastFollowsThroughAnyChanges(t *testing.T) {
	for seed := range uint64(12) {
		r, random := newRenamed(t), rand.New(rand.NewPCG(seed, 0))
		rooms, ids := []record.Room{roomOf("a"), roomOf("b")}, []record.ID{"a", "b", "c", "d", "e"}
		for range 10 {
			r.run(1+random.IntN(40), rooms...)
			r.expectAll(r.store)
			room, id := &rooms[random.IntN(2)], ids[random.IntN(len(ids))]
			if id == rooms[0].ID || id == rooms[1].ID {
				room.Formerly = nil
				continue
			}
			for i := range rooms {
				rooms[i].Formerly = slices.DeleteFunc(rooms[i].Formerly, func(former record.ID) bool { return former == id })
			}
			former := room.ID
			if room.ID = id; random.IntN(3) == 0 { // The line is added only later.
				r.run(30, rooms...)
				r.expectAll(r.store)
			}
			room.Formerly = append(room.Formerly, former)
			Rename(r.store, rooms)
			r.reopen() // A kill before the commit.
			r.expectAll(r.store)
			r.follows(former, id)

			r.check(r.store.Close())
			r.check(withStore(storePath(r.dir), store.ReadOnly, quiet, func(st *store.Store) error { r.expectAll(st); return nil }, rooms...))
			r.open()
		}
	}
}

func TestALongPastIsJoinedInOrderAndNotCopied(t *testing.T) {
	r := newRenamed(t)
	r.run(9000, roomOf("a"), roomOf("other"))
	r.run(5000, roomOf("b"), roomOf("other"))
	r.run(1, roomOf("b"), roomOf("other"))
	Rename(r.store, []record.Room{roomOf("b", "a"), roomOf("other")})
	if changes := r.writer.Changes(); changes > 10 {
		t.Errorf("renaming takes %d changes", changes)
	}
	r.commit()
	r.follows("a", "b")
	r.expectAll(r.store)
}

func TestAnOldClaimLeavesANewRoomItsOwn(t *testing.T) {
	r := newRenamed(t)
	r.run(5, roomOf("a"))
	r.follows("a", "b")
	r.run(5, roomOf("b", "a"))
	r.run(5, roomOf("b"), roomOf("a"))
	r.run(5, roomOf("b", "a"))
	r.expectAll(r.store)
}

func TestASalvageKeepsTheNames(t *testing.T) {
	r := newRenamed(t)
	r.run(5, roomOf("a"))
	r.follows("a", "b")
	r.run(5, roomOf("b", "a"))
	r.run(5, roomOf("b"), roomOf("a"))
	r.writer.Enqueue(1, []byte("to be damaged"))
	r.commit()
	r.check(r.store.Close())
	file, err := os.ReadFile(storePath(r.dir))
	r.check(err)
	r.check(os.WriteFile(storePath(r.dir), bytes.ReplaceAll(file, []byte("to be damaged"), []byte("is now broken")), 0o600))
	r.open()
	if r.store.Salvaged() == nil {
		t.Fatal("nothing was salvaged")
	}
	r.expectAll(r.store)
}

func TestShiftedIDsTellSinceWhen(t *testing.T) {
	r := newRenamed(t)
	r.run(5, roomOf("101"), roomOf("102"))
	before := r.now
	r.follows("102", "103")
	r.follows("101", "102")
	Rename(r.store, []record.Room{roomOf("was-101", "101"), roomOf("was-102", "102")})
	r.commit()
	r.run(5, roomOf("102", "was-101"), roomOf("103", "was-102"))
	r.reopen()
	r.run(5, roomOf("102"), roomOf("103"))
	r.expectAll(r.store)
	room := WithPast(r.store, roomOf("102"))
	if !slices.Equal(room.Formerly, []record.ID{"101", "was-101"}) || len(room.Since) != 1 || !room.Since["102"].Equal(before.Add(time.Millisecond)) {
		t.Errorf("got %+v", room)
	}
	if then, now := IDAt(r.store, "102", before), IDAt(r.store, "102", r.now); then != "101" || now != "102" {
		t.Errorf("its slots go out as %s and %s", then, now)
	}
}

func TestASlotUnderBothIDsHasTheValuesOfBoth(t *testing.T) {
	r := newRenamed(t)
	r.remember("a", r.now, ordering.Value{Quantity: "co2", Number: 500}, ordering.Value{Quantity: "humidity", Number: 40})
	r.remember("b", r.now, ordering.Value{Quantity: "humidity", Number: 41})
	r.writer.SetRoom("b", []byte("state"), nil)
	r.commit()
	Rename(r.store, []record.Room{roomOf("b", "a")})
	var got []string
	r.check(Records(r.store, "b", time.Time{}, time.Time{}, func(rec *record.Transaction) error {
		got = append(got, fmt.Sprint(rec.Values))
		return nil
	}))
	if !slices.Equal(got, []string{"[{co2 500} {humidity 41}]"}) {
		t.Errorf("got %q", got)
	}
}

func TestAnImportRenewsOneUnderAnotherID(t *testing.T) {
	r, random := newRenamed(t), rand.New(rand.NewPCG(1, 19))
	file := func(length time.Duration) (summaries []record.Summary) {
		for at := r.now; at.Before(r.now.Add(day)); at = at.Add(length) {
			summaries = append(summaries, usualSummary(random, at, length))
		}
		return summaries
	}
	first, second := file(5*time.Minute), file(15*time.Minute)
	r.bring("a", first, 100)
	r.writer.SetRoom("b", []byte("state"), nil)
	r.commit()
	Rename(r.store, []record.Room{roomOf("b", "a")})
	r.commit()
	written := r.writer.Written()
	if got := r.bring("b", first, 100).Tally; got != (Tally{Unchanged: len(first)}) || r.writer.Written() != written {
		t.Errorf("a repeat gives %+v, and writes %v", got, r.writer.Written()-written)
	}
	if got := r.bring("b", second, 40).Tally; got != (Tally{Replaced: len(second)}) || !slices.Equal(r.all("b"), second) {
		t.Errorf("another file gives %+v, and leaves %d slots", got, len(r.all("b")))
	}
	stored := 0
	r.check(r.store.History("b", 0, store.EndOfTime, func(store.Past) error { stored++; return nil }))
	if stored != len(second) {
		t.Errorf("the history has %d slots", stored)
	}
}

func TestAFormerIDsPastAgesLikeAnyOther(t *testing.T) {
	k, now := newKept(t, 2*day, 10*day), nine.Truncate(day)
	run := func(days int, room record.ID) {
		for range 4 * days {
			k.fill(now, now.Add(6*time.Hour), time.Hour, room, "other")
			k.writer.SetRoom(store.Room(room), []byte("state"), nil)
			k.tend(now)
			now, k.uptime = now.Add(6*time.Hour), k.uptime+6*time.Hour
		}
	}
	run(6, "a")
	run(1, "b")
	Rename(k.store, []record.Room{roomOf("b", "a")})
	for range 12 {
		run(1, "b")
		if got, want := len(k.all("b")), len(k.all("other")); got != want {
			t.Fatalf("on %v it has %d summaries, and another room %d", now, got, want)
		}
	}
	if keys, _ := k.store.Extents(); len(keys) != 2 {
		t.Errorf("the store still has %d keys", len(keys))
	}
}
