package history

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/socket"
	"roomgate/ordering"
	"roomgate/store"
)

const forever = 100 * 365 * day

// kept is a store with its keeper, and what its summaries should be.
type kept struct {
	testing.TB
	*Keeper
	dir    string
	store  *store.Store
	uptime time.Duration
	want   map[record.ID]map[time.Time]record.Summary
	revs   map[string]int
}

func newKept(t testing.TB, history, summaries time.Duration) *kept {
	k := &kept{TB: t, dir: t.TempDir(), Keeper: &Keeper{history: history, summaries: summaries}, want: map[record.ID]map[time.Time]record.Summary{}, revs: map[string]int{}}
	k.open()
	t.Cleanup(func() { _ = k.store.Close() })
	return k
}

func (k *kept) check(err error) {
	k.Helper()
	if err != nil {
		k.Fatal(err)
	}
}

func (k *kept) open() {
	var err error
	k.store, err = OpenStore(k.dir, store.Scratch, quiet)
	k.check(err)
	k.Keeper = NewKeeper(k.store.Writer(), k.history, k.summaries)
}

// reopen loses what has not been committed, as a power cut would.
func (k *kept) reopen() {
	k.check(k.store.Close())
	k.open()
}

func (k *kept) commit() { k.check(k.writer.Commit()) }

// put stores the next revision of a slot.
func (k *kept) put(room record.ID, s record.Summary) {
	id := fmt.Sprint(room, s.Time)
	slot := ordering.StampOf(s.Time)
	tx, f := ordering.Transaction{Slot: slot, Rev: k.revs[id]}, Findings{Interval: s.Length}
	if s.HasAirFlow {
		tx.Values = append(tx.Values, ordering.Value{Quantity: "air_flow", Stamp: slot, Number: float64(s.AirFlow) + 0.3})
	}
	if s.HasCO2 {
		tx.Values = append(tx.Values, ordering.Value{Quantity: "co2", Stamp: slot, Number: float64(s.CO2) - 0.3})
	}
	if s.Model != "" {
		f.Estimate = &record.Estimate{Occupancy: record.NewOccupancy(s.People, 0.5, s.Model).Between(s.Low, s.High)}
	}
	k.writer.Remember(store.Past{Room: store.Room(room), Slot: store.Slot(slot), Transaction: Append(nil, tx, f)}, false)
	if k.want[room] == nil {
		k.want[room] = map[time.Time]record.Summary{}
	}
	k.want[room][s.Time], k.revs[id] = s, tx.Rev+1
}

// fill gives rooms every slot from one time up to another.
func (k *kept) fill(from, before time.Time, interval time.Duration, rooms ...record.ID) {
	random := rand.New(rand.NewPCG(1, 1))
	for at := from; at.Before(before); at = at.Add(interval) {
		for _, room := range rooms {
			k.put(room, usualSummary(random, at, interval))
		}
	}
	k.commit()
}

func (k *kept) step(now time.Time) (more bool) {
	return k.Tend(now, k.uptime, func(past store.Past) bool { return past.Slot < slotOf(now.Add(-k.history)) })
}

func (k *kept) tend(now time.Time) {
	for more := true; more; k.commit() {
		more = k.step(now)
	}
}

func read(t testing.TB, r Reader, room record.ID, from, before time.Time) (all []record.Summary) {
	t.Helper()
	if err := r.Summaries(t.Context(), room, from, before, func(batch []record.Summary) error {
		all = append(all, batch...)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return all
}

func (k *kept) all(room record.ID) []record.Summary {
	return read(k, NewReader(k.store), room, time.Time{}, time.Time{})
}

// expect holds that a reader has all that was put from one time up to another.
func (k *kept) expect(r Reader, from, before time.Time) {
	k.Helper()
	extents, err := r.Extents(k.Context())
	if err != nil || len(extents) != len(k.want) {
		k.Fatalf("extents %v, %v", extents, err)
	}
	for _, e := range extents {
		want := slices.SortedFunc(maps.Values(k.want[e.Room]), func(a, b record.Summary) int { return a.Time.Compare(b.Time) })
		if !e.First.Equal(want[0].Time) || !e.Last.Equal(want[len(want)-1].Time) {
			k.Fatalf("%v, want %v to %v", e, want[0].Time, want[len(want)-1].Time)
		}
		want = slices.DeleteFunc(want, func(s record.Summary) bool { return s.Time.Before(from) || !before.IsZero() && !s.Time.Before(before) })
		if got := read(k, r, e.Room, from, before); !slices.Equal(got, want) {
			i := 0
			for i < min(len(got), len(want)) && got[i] == want[i] {
				i++
			}
			k.Fatalf("%s has %d slots of %d; from %d on %+v, want %+v", e.Room, len(got), len(want), i, got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
		}
	}
}

func (k *kept) expectAll() {
	k.Helper()
	k.expect(NewReader(k.store), time.Time{}, time.Time{})
}

// usualSummary is of a room that is in use by day, with noisy sensors.
func usualSummary(random *rand.Rand, at time.Time, interval time.Duration) record.Summary {
	s := record.Summary{Time: at, Length: interval, Model: record.MassBalance, CO2: 420 + random.IntN(12), AirFlow: 200 + random.IntN(20), HasCO2: true, HasAirFlow: true}
	if at.Hour() >= 8 && at.Hour() < 18 {
		s.People = 5 + random.IntN(4)
		s.Low, s.High, s.CO2, s.AirFlow = s.People-2, s.People+3, 800+random.IntN(80), 600+random.IntN(100)
	}
	return s
}

func oddSummary(random *rand.Rand, at time.Time, interval time.Duration) record.Summary {
	s := usualSummary(random, at, interval)
	switch random.IntN(12) {
	case 0:
		s.Model, s.People, s.Low, s.High = "", 0, 0, 0
	case 1:
		s.Model, s.CO2, s.HasCO2 = record.PresenceOnly, 0, false
	case 2:
		s.AirFlow, s.HasAirFlow = 0, false
	case 3:
		s.People, s.Low, s.High, s.CO2, s.AirFlow = 1<<31-1, 0, 1<<31-1, 1<<30, 1<<30
	}
	return s
}

func TestSummariesAreWhatTheHistoryWasWhateverHappens(t *testing.T) {
	for seed := range uint64(2) {
		random, k := rand.New(rand.NewPCG(seed, 0)), newKept(t, 2*day, forever)
		intervals := map[record.ID]time.Duration{"lab": 5 * time.Minute, "lab-2": 7 * time.Minute, "l": time.Hour}
		ago := func(now time.Time) time.Time {
			return now.Add(-time.Duration(random.Int64N(int64(now.Sub(nine) + day))))
		}
		onGrid := func(at time.Time, interval time.Duration) time.Time {
			return at.Add(-time.Duration(at.UnixNano()) % interval)
		}
		for now := nine; now.Before(nine.Add(12 * day)); now = now.Add(3 * time.Hour) {
			for _, room := range slices.Sorted(maps.Keys(intervals)) {
				interval := intervals[room]
				for at := onGrid(now, interval); at.Before(now.Add(3 * time.Hour)); at = at.Add(interval) {
					if random.IntN(10) > 0 {
						k.put(room, oddSummary(random, at, interval))
					}
				}
				if random.IntN(3) == 0 { // A revision, or a late record, of any age.
					k.put(room, oddSummary(random, onGrid(ago(now), interval), interval))
				}
			}
			k.commit()
			k.uptime += 3 * time.Hour
			switch random.IntN(12) {
			case 0:
				k.step(now)
				k.reopen()
			case 1:
				k.DropHistory(1 << 20)
			case 2:
				intervals["lab"] = []time.Duration{time.Minute, 150 * time.Second, 1500 * time.Second, 90500 * time.Millisecond}[random.IntN(4)]
			case 3, 4:
				k.expect(NewReader(k.store), ago(now), ago(now))
			default:
				k.step(now)
			}
			k.commit()
		}
		k.expectAll()
		k.tend(nine.Add(20 * day))
		k.expectAll()
		if k.writer.OldestSlot() != store.EndOfTime {
			t.Error("history is left")
		}
	}
}

func TestALowerRevisionLosesEvenOnceTheHistoryHasGone(t *testing.T) {
	k := newKept(t, day, forever)
	first, second := record.Summary{Time: nine, Length: time.Hour, CO2: 500, HasCO2: true}, record.Summary{Time: nine, Length: time.Hour, CO2: 600, HasCO2: true}
	k.put("lab", first)
	k.put("lab", second)
	k.tend(nine.Add(3 * day))
	clear(k.revs)
	k.put("lab", first)
	k.commit()
	k.want["lab"][nine] = second
	k.expectAll()
	k.tend(nine.Add(3 * day))
	k.expectAll()
}

func TestTheDaemonAndTheFileGiveTheSame(t *testing.T) {
	k := newKept(t, day, forever)
	k.fill(nine, nine.Add(50*day), 5*time.Minute, "lab")
	k.tend(nine.Add(50 * day))
	k.put("lab", record.Summary{Time: nine.Add(time.Hour), Length: 5 * time.Minute}) // It stays in the store's log.
	k.commit()
	expect := func(r Reader) error {
		k.expect(r, time.Time{}, time.Time{})
		k.expect(r, nine.Add(time.Hour), nine.Add(49*day+time.Minute))
		return nil
	}
	server, err := socket.Listen(k.dir)
	k.check(err)
	Serve(server, k.store, nil)
	ctx, stop := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { server.Serve(ctx) })
	k.check(Read(ctx, k.dir, quiet, expect))
	stop()
	serving.Wait()
	k.check(errors.Join(k.store.Close(), Read(t.Context(), k.dir, quiet, expect)))
}

func TestAReaderMissesNothingWhileTheHistoryGoes(t *testing.T) {
	k := newKept(t, day, forever)
	k.fill(nine, nine.Add(3*day), time.Minute, "lab")
	slots := 0
	k.check(NewReader(k.store).Summaries(t.Context(), "lab", time.Time{}, time.Time{}, func(batch []record.Summary) error {
		slots += len(batch)
		k.tend(nine.Add(10 * day))
		return nil
	}))
	if slots != 3*24*60 {
		t.Errorf("read %d slots", slots)
	}
}

func TestShortSlotsMakeBoundedBlocksInBoundedSteps(t *testing.T) {
	k := newKept(t, 0, forever)
	k.fill(nine, nine.Add(200*time.Second), 10*time.Millisecond, "lab")
	if more := k.step(nine.Add(day)); !more {
		t.Error("20,000 slots were summarised in one step")
	}
	k.tend(nine.Add(day))
	k.expectAll()
	for _, b := range k.writer.Blocks("lab", 0, store.EndOfTime) {
		if len(b.Data) > store.BlockSize("lab") {
			t.Errorf("a block has %d bytes", len(b.Data))
		}
	}
}

func TestSummariesGoByAgeButNotForALeapOfTheClock(t *testing.T) {
	k, now := newKept(t, 2*day, 10*day), nine.Truncate(day)
	run := func(length time.Duration, clockAhead time.Duration) {
		for end := now.Add(length); now.Before(end); now, k.uptime = now.Add(6*time.Hour), k.uptime+6*time.Hour {
			k.fill(now, now.Add(6*time.Hour), time.Hour, "lab")
			k.tend(now.Add(clockAhead))
		}
	}
	reach := func() time.Duration { return now.Sub(k.all("lab")[0].Time) }
	k.fill(now.Add(-time.Hour), now, time.Hour, "gone")
	run(15*day, 0)
	if rooms, _ := k.store.Extents(); reach() != 11*day || len(rooms) != 1 {
		t.Fatalf("they reach back %v, of the rooms %v", reach(), rooms)
	}
	run(day, 10*365*day)
	k.reopen()
	run(2*day, 0)
	if reach() != 11*day || len(k.all("lab")) != 11*24 {
		t.Fatalf("after a leap they reach back %v, with %d slots", reach(), len(k.all("lab")))
	}
	now = now.Add(365 * day) // The gateway was off.
	run(3*day, 0)
	if reach() != 3*day {
		t.Errorf("a year later they reach back %v", reach())
	}
}

func TestReportsReachAsFarAsTheHistoryWithShorterSummaries(t *testing.T) {
	for _, summaries := range []time.Duration{0, day} {
		k := newKept(t, 10*day, summaries)
		k.fill(nine.Truncate(day), nine.Truncate(day).Add(12*day), time.Hour, "lab")
		k.tend(nine.Truncate(day).Add(12 * day))
		if got := len(k.all("lab")); got != 10*24 {
			t.Errorf("with summaries of %v there are %d slots", summaries, got)
		}
	}
}

func TestOldestSummariesOfAnyRoomGoFirstAndAreCounted(t *testing.T) {
	k := newKept(t, 0, forever)
	k.fill(nine, nine.Add(10*day), 5*time.Minute, "old")
	k.fill(nine.Add(10*day), nine.Add(12*day), 5*time.Minute, "new")
	k.tend(nine.Add(13 * day))
	k.DropSummaries(5000)
	k.commit()
	old, dropped := k.all("old"), int(k.writer.Counts().DroppedSummaries)
	if dropped == 0 || len(old)+dropped != 10*288 || !old[0].Time.Equal(nine.Add(time.Duration(dropped)*5*time.Minute)) || len(k.all("new")) != 2*288 {
		t.Errorf("%d were dropped, and %d and %d are left", dropped, len(old), len(k.all("new")))
	}
}

func TestSummariesSurviveASalvage(t *testing.T) {
	k := newKept(t, day, forever)
	for now := nine; now.Before(nine.Add(9 * day)); now = now.Add(day) { // Each day leaves stale copies of blocks.
		k.fill(now, now.Add(day), 5*time.Minute, "hall", "lab")
		k.tend(now.Add(day))
	}
	k.check(k.store.Close())
	file, err := os.OpenFile(storePath(k.dir), os.O_WRONLY, 0)
	k.check(err)
	_, err = file.WriteAt(make([]byte, 8192), 0) // Without its headers, every entry has to be carved.
	k.check(errors.Join(err, file.Close()))
	k.open()
	if k.store.Salvaged() == nil {
		t.Fatal("it was not salvaged")
	}
	k.expectAll()
	k.tend(nine.Add(20 * day))
	k.expectAll()
}

func TestIntervalsOfOldHistoryNeverSpanAGap(t *testing.T) {
	// A slot is its minute: after a gap with "g", and late or revised with "l".
	for _, tc := range []struct {
		slots    string
		expected time.Duration
		want     string
	}{
		{"0g 15 30 45", 0, "15 15 15 15"},
		{"0g 5 10 60g 120g 180g 185 190", time.Hour, "5 5 5 5 5 5 5 5"},
		{"0g 60g 120g 180g", 0, "5 5 5 5"},
		{"0g 60g 120g 180g", 10 * time.Minute, "10 10 10 10"},
		{"0g 30l 60l 90l", 0, "5 5 5 5"},
		{"0g 15 30 35 40 45 60 75", 0, "15 15 15 5 5 5 15 15"},
		{"0g 15 30 120g 180g 185 190", 0, "15 15 15 5 5 5 5"},
		{"0g 5 10 600 605 610", 0, "5 5 5 5 5 5"}, // A salvage has lost those between.
		{"7g 21g", 0, "1 1"},
	} {
		k := newKept(t, 0, forever)
		for slot := range strings.FieldsSeq(tc.slots) {
			minutes, _ := time.ParseDuration(strings.TrimRight(slot, "gl") + "m")
			tx := ordering.Transaction{Slot: ordering.StampOf(nine.Add(minutes)), AfterGap: strings.HasSuffix(slot, "g"), Late: strings.HasSuffix(slot, "l")}
			k.writer.Remember(store.Past{Room: "lab", Slot: store.Slot(tx.Slot), Transaction: Append(nil, tx, Findings{})}, tx.AfterGap)
		}
		k.Note(record.Room{ID: "lab", Interval: tc.expected})
		for range 2 {
			k.commit()
			var got []string
			for _, s := range k.all("lab") {
				got = append(got, fmt.Sprint(s.Length.Minutes()))
			}
			if strings.Join(got, " ") != tc.want {
				t.Errorf("%s: got %v, want %s", tc.slots, got, tc.want)
			}
			k.tend(nine.Add(2 * day))
		}
	}
}

func TestABlockThatIsCutShortGivesNothing(t *testing.T) {
	var all slots
	for i, random := 0, rand.New(rand.NewPCG(1, 1)); i < 50; i++ {
		all.add(new(oddSummary(random, nine.Add(time.Duration(i*i)*time.Minute), time.Minute)), i%3)
	}
	block := all.blocks(1 << 20)[0].Data
	for size := range block {
		var got slots
		got.addBlock(block[:size])
		if len(got.list) > 0 {
			t.Fatalf("%d of %d bytes gave %d slots", size, len(block), len(got.list))
		}
	}
}

// summarised returns a store with so many days of summaries, written a day at a
// time, and a day of history behind them.
func summarised(t testing.TB, rooms, days int) *kept {
	k, random := newKept(t, day, forever), rand.New(rand.NewPCG(1, 1))
	var ids []record.ID
	for i := range rooms {
		ids = append(ids, record.ID(fmt.Sprint("room-", i)))
	}
	k.writer.SetQuota(store.Bytes(record.MaxQuota))
	end := nine.Add(time.Duration(days) * day)
	k.fill(end, end.Add(day), 5*time.Minute, ids...)
	for start := nine; start.Before(end); start = start.Add(day) {
		for _, id := range ids {
			var all slots
			room := store.Room(id)
			old := k.writer.Unsummarised(room, 0).Blocks
			all.addStretch(store.Stretch{Blocks: old})
			for at := start; at.Before(start.Add(day)); at = at.Add(5 * time.Minute) {
				all.add(new(usualSummary(random, at, 5*time.Minute)), 0)
			}
			k.writer.ReplaceBlocks(room, old, all.blocks(store.BlockSize(room)))
		}
		k.commit()
	}
	return k
}

func TestSummarySizeAgreesWithTheStore(t *testing.T) {
	const rooms, days = 2, 200
	size := float64(summarised(t, rooms, days).writer.Space().Used-summarised(t, rooms, 0).writer.Space().Used) / (rooms * days * 288)
	if size > SummarySize*1.05 || size < SummarySize*0.85 {
		t.Errorf("a slot takes %.2f bytes", size)
	}
}

func BenchmarkReadAYear(b *testing.B) {
	const rooms = 100
	k := summarised(b, rooms, 364)
	run := func(b *testing.B) {
		slots := 0
		for b.Loop() {
			k.check(Read(b.Context(), k.dir, quiet, func(r Reader) error {
				extents, err := r.Extents(b.Context())
				for _, e := range extents {
					err = errors.Join(err, r.Summaries(b.Context(), e.Room, e.First, time.Time{}, func(batch []record.Summary) error {
						slots += len(batch)
						return nil
					}))
				}
				return err
			}))
		}
		if slots != b.N*rooms*365*288 {
			b.Fatalf("read %d slots", slots)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(slots), "ns/slot")
		b.ReportMetric(float64(k.writer.Space().Used)/(1<<20), "store-MiB")
	}
	server, err := socket.Listen(k.dir)
	k.check(err)
	Serve(server, k.store, nil)
	ctx, stop := context.WithCancel(b.Context())
	var serving sync.WaitGroup
	serving.Go(func() { server.Serve(ctx) })
	b.Run("daemon", run)
	stop()
	serving.Wait()
	k.check(k.store.Close())
	b.Run("file", run)
}
