package pipeline

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/clock"
	"roomgate/ordering"
	"roomgate/store"
)

// usualPipeline has four sensors a room, and the default history and quota for each 15 rooms.
func usualPipeline(tb testing.TB, rooms int, mode store.Mode) *Pipeline {
	var ids []record.ID
	for i := range rooms {
		ids = append(ids, record.ID(fmt.Sprint("room-", i)))
	}
	config := testConfig(ids...)
	config.Quota, config.History = int64(rooms)*256<<20/15, 60*24*time.Hour
	config.Summaries = record.DefaultSummaries(config.History)
	for i := range config.Rooms {
		config.Rooms[i].AddSource(record.Source{Quantity: "humidity"})
		config.Rooms[i].AddSource(record.Source{Quantity: "air_flow"})
	}
	st, err := store.Open(filepath.Join(tb.TempDir(), "db"), mode, func(err error) { tb.Error(err) })
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { st.Close() })
	p, err := Open(config, st)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

// outage fills the outbox with 30 days of four sensors a room, drains it, and
// returns the most heap that was in use.
func outage(tb testing.TB, rooms int) (heap uint64) {
	const slots = int(30 * 24 * time.Hour / interval)
	p := usualPipeline(tb, rooms, store.Scratch)
	sample := func(step, of int) {
		if step%(of/20) == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heap = max(heap, stats.HeapAlloc)
		}
	}
	start := time.Now().UTC().Truncate(interval).AddDate(0, 0, -30)
	err := p.Replay(tb.Context(), func(yield func(time.Time, Event) bool) {
		for slot := range slots {
			sample(slot, slots)
			for _, room := range p.config.Rooms {
				for _, q := range room.Quantities {
					at := start.Add(time.Duration(slot) * interval)
					if !yield(at, Event{Room: room.ID, Quantity: q, Stamp: at, Number: float64(500 + slot%97)}) {
						return
					}
				}
			}
		}
	})
	if err != nil {
		tb.Fatal(err)
	}

	ctx, stop := context.WithCancel(tb.Context())
	ended := make(chan error)
	go func() { err := NewLive(p, clock.System(true)).Run(ctx); stop(); ended <- err }()
	for outbox, n := p.Outbox("fog"), 0; n < slots*rooms && !tb.Failed(); {
		records, err := outbox.Read(ctx, uint64(outbox.Place().Sent), 64)
		if err != nil {
			tb.Error(err)
		}
		for _, rec := range records {
			stamp := start.Add(time.Duration(n/rooms) * interval).Format(time.RFC3339)
			if text := string(rec.JSON); rec.Seq != uint64(n+1) || rec.Room != p.config.Rooms[n%rooms].ID || !strings.Contains(text, stamp) || strings.Contains(text, "missing") {
				tb.Errorf("record %d is %s", n+1, text)
			}
			sample(n, slots*rooms)
			deliver(outbox, rec.Seq)
			n++
		}
	}
	stop()
	if <-ended != nil {
		tb.Error("the pipeline failed")
	}
	return heap
}

func TestMonthOfOutageDrainsWholeAndInOrder(t *testing.T) {
	t.Parallel()
	outage(t, 15)
}

func BenchmarkOutage(b *testing.B) {
	for _, rooms := range []int{15, 150} {
		b.Run(fmt.Sprint("sensors=", 4*rooms), func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(outage(b, rooms))/(1<<20), "heap-MiB")
			}
		})
	}
}

// BenchmarkWear runs a usual gateway until its history is full, and counts what ten more
// days write. Polled sensors share a commit, and each message has its own.
func BenchmarkWear(b *testing.B) {
	const rooms, days, slotsADay = 15, 10, int(clock.Day / interval)
	for _, polled := range []bool{true, false} {
		b.Run(fmt.Sprint("polled=", polled), func(b *testing.B) {
			p, dice := usualPipeline(b, rooms, store.Durable), rand.New(rand.NewPCG(1, 1))
			now := ordering.Now{Trusted: true, Wall: ordering.StampOf(time.Now().Truncate(clock.Day))}
			commit := func() {
				if _, err := p.advance(now); err != nil || p.commit(now) != nil {
					b.Fatal("the store has failed")
				}
				deliver(p.Outbox("fog"), p.outbox.Last())
			}
			run := func(days int, polled bool) {
				for range days * slotsADay {
					now.Wall, now.Uptime = now.Wall+ordering.Stamp(interval), now.Uptime+interval
					for _, room := range p.config.Rooms {
						for _, q := range room.Quantities {
							p.apply(now, Event{Room: room.ID, Quantity: q, Number: float64(4000+dice.IntN(4000)) / 10})
							if !polled {
								commit()
							}
						}
					}
					commit()
				}
			}
			run(61, true)
			before := p.writer.Written()
			for b.Loop() {
				run(days, polled)
			}
			b.ReportMetric(float64(p.writer.Written()-before)/1e6/float64(b.N*days), "MB/day")
		})
	}
}
