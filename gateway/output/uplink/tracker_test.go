package uplink

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/core/outbox"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/store"
)

// harness works a tracker as a sender does, in virtual time, with a broker that
// acknowledges at once.
type harness struct {
	tracker
	now     time.Time
	records []outbox.Queued
	timings timings
	publish func(e *entry, probe bool)
}

func newHarness(confirm protocol.Confirm, publish func(*entry, bool)) *harness {
	d := &harness{now: time.Unix(1, 0), timings: timingsFor(confirm), publish: publish}
	d.tracker = newTracker(confirm, store.Place{}, d.now)
	return d
}

func (d *harness) make(epoch rune, seq uint64) {
	d.records = append(d.records, outbox.Queued{Seq: seq, JSON: fmt.Appendf(nil, `{"epoch":"%c"}`, epoch)})
}

func (d *harness) reread(after uint64, most int) ([]outbox.Queued, error) {
	i, _ := slices.BinarySearchFunc(d.records, after+1, func(r outbox.Queued, seq uint64) int { return int(r.Seq) - int(seq) })
	return d.records[i:min(i+most, len(d.records))], nil
}

func (d *harness) work() {
	if by := d.due(d.timings); !by.IsZero() && !d.now.Before(by) {
		if seq := d.recoverMissed(d.sent, d.now); seq > 0 {
			if probe, _ := d.probe(seq, d.reread); probe != nil {
				d.publish(probe, true)
			}
		}
	}
	for {
		_ = d.repeat(d.reread, d.now)
		if next, _ := d.reread(d.read, 1); len(next) > 0 && d.hasRoom() {
			d.add(next[0], d.now)
		}
		if len(d.entries) == 0 {
			return
		}
		for e := d.first(due); e != nil; e = d.first(due) {
			d.publish(e, false)
			d.acknowledge(e)
		}
	}
}

func TestReceipts(t *testing.T) {
	// "+a1" makes seq 1 of epoch a, and "-1" drops it. "a1-2" is a receipt, "{}" an
	// empty one, "!" a restart. "." takes two seconds, and "M" a minute.
	// What leaves is a seq, a gap, or "?" and a probe's seq.
	const auto, receipt, puback = protocol.Auto, protocol.ByReceipt, protocol.ByPuback
	for _, tc := range []struct {
		name         string
		confirm      protocol.Confirm
		events, want string
	}{
		{"in order", receipt, "+a1 +a2 a1-2", "1 2 delivered:2"},
		{"a later range first", receipt, "+a1 +a2 +a3 a2-3 a1-1", "1 2 3 delivered:3"},
		{"another store's epoch", receipt, "+b1 +b2 a1-2", "1 2"},
		{"across a restart", receipt, "+a1 +b2 b1-2 a1-1", "1 2 delivered:2"},
		{"records yet to be made", receipt, "+a1 a1-9 +a2", "1 delivered:1 2"},
		{"no collector", receipt, "+a1 +a2 . . . . . .", "1 2 ?2 ?2 ?2"},
		{"one answers the probe", receipt, "+a1 +a2 +a3 . . a3-3 . .", "1 2 3 ?3 1 2"},
		{"a slow one", receipt, "+a1 +a2 +a3 . a1-1 . a2-2 . a3-3", "1 2 3 delivered:1 delivered:2 delivered:3"},
		{"a hole", receipt, "+a1 +a2 +a3 a1-1 a3-3 . .", "1 2 3 delivered:1 2"},
		{"a gap waits for a listener", receipt, "+a4 . . a4-4 . .", "gap:1-3 4 ?4 gap:1-3 delivered:4"},
		{"a restart sends all again", receipt, "+a1 +a2 !", "1 2 1 2"},

		{"nobody ever answers", auto, "+a1 +a2 . . M M M", "1 delivered:1 2 delivered:2"},
		{"the first receipt shows a hole", auto, "+a1 +a2 +a3 a1-1 a3-3 . . a2-2", "1 delivered:1 2 delivered:2 3 delivered:3 delivered:1 2 delivered:3"},
		{"a collector that comes days later", auto, "+a1 M M +a2 {} a2-2 . .", "1 delivered:1 2 delivered:2 delivered:1 delivered:2"},
		{"one that is away", auto, "{} +a1 +a2 +a3 . . . . . . M M {} M a3-3 . . a1-2", "1 2 3 ?3 ?3 ?3 ?3 ?3 1 2 delivered:3"},
		{"a restart remembers it", auto, "{} +a1 +a2 ! +a3 a3-3 . . a1-2", "1 2 3 1 2 delivered:3"},
		{"what it missed has given way", auto, "{} +a1 +a2 +a3 +a4 -1 -2 a4-4 . . a3-3", "1 2 3 4 gap:1-2 3 delivered:2 delivered:4"},

		{"receipts mean nothing", puback, "{} +a1 +a2 a2-2 . . M", "1 delivered:1 2 delivered:2"},
	} {
		var got []string
		d := newHarness(tc.confirm, func(e *entry, probe bool) {
			switch {
			case probe:
				got = append(got, fmt.Sprint("?", e.Seq))
			case e.gap != "":
				got = append(got, fmt.Sprintf("gap:%d-%d", e.First, e.Last))
			default:
				got = append(got, fmt.Sprint(e.Seq))
			}
		})
		for event := range strings.FieldsSeq(tc.events) {
			var epoch rune
			var r protocol.Range
			before := d.place().Delivered()
			d.now = d.now.Add(map[string]time.Duration{".": 2 * time.Second, "M": time.Minute}[event])
			if _, err := fmt.Sscanf(event, "+%c%d", &epoch, &r.First); err == nil {
				d.make(epoch, r.First)
			} else if _, err := fmt.Sscanf(event, "-%d", &r.First); err == nil {
				d.records = slices.DeleteFunc(d.records, func(q outbox.Queued) bool { return q.Seq == r.First })
			} else if _, err := fmt.Sscanf(event, "%c%d-%d", &epoch, &r.First, &r.Last); err == nil {
				d.receive(protocol.Receipt{Epoch: record.Epoch(epoch), Ranges: []protocol.Range{r}}, d.now)
			} else if event == "{}" && d.usesReceipts() {
				d.receive(protocol.Receipt{}, d.now)
			} else if event == "!" {
				d.tracker = newTracker(tc.confirm, d.place(), d.now)
			}
			d.work()
			if d.place().Delivered() != before {
				got = append(got, fmt.Sprint("delivered:", d.place().Delivered()))
			}
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("%s, %s: got %q, want %q", tc.confirm, tc.name, strings.Join(got, " "), tc.want)
		}
	}
}

// The broker's queue is short, the collector slow and often away, receipts get
// lost, the gateway restarts, and its quota takes the oldest records.
func TestCollectorGetsEveryRecordOrItsGap(t *testing.T) {
	type message struct {
		run
		probe bool
	}
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		confirm := []protocol.Confirm{protocol.Auto, protocol.ByReceipt}[seed%2]
		var queue []message
		var made, dropped, copies uint64
		away, has := false, map[uint64]bool{}
		d := newHarness(confirm, func(e *entry, probe bool) {
			copies++
			if len(queue) < 1000 && (!probe || !away) {
				queue = append(queue, message{e.run, probe})
			}
		})
		d.receive(protocol.Receipt{}, d.now)
		const troubled = 300
		for second := 0; second < troubled || uint64(d.place().Delivered()) < made; second++ {
			d.now = d.now.Add(time.Second)
			if second > 2*troubled {
				t.Fatalf("seed %d: stuck at %+v of %d", seed, d.place(), made)
			}
			trouble := func(oneIn int) bool { return second < troubled && random.IntN(oneIn) == 0 }
			if trouble(20) {
				for range random.IntN(1500) + 1 {
					made++
					d.make('a', made)
				}
			}
			if trouble(100) {
				d.tracker = newTracker(confirm, d.place(), d.now)
			}
			if trouble(100) && len(d.records) > 1 {
				d.records = d.records[random.IntN(len(d.records)-1):]
				dropped = d.records[0].Seq - 1
			}
			away = (away != trouble(30)) && second < troubled
			if trouble(100) {
				queue = nil
			}
			d.work()
			var receipt protocol.Receipt
			for ; !away && len(queue) > 0 && len(receipt.Ranges) < 400; queue = queue[1:] {
				m := queue[0]
				for seq := m.First; seq <= m.Last; seq++ {
					has[seq] = true
					if m.gap != "" && seq > dropped {
						t.Fatalf("seed %d: record %d is in a gap, and in the outbox", seed, seq)
					}
				}
				if m.gap == "" {
					receipt.Epoch, receipt.Ranges = m.epoch, append(receipt.Ranges, m.Range)
				}
			}
			if len(receipt.Ranges) > 0 && !trouble(10) {
				d.receive(receipt, d.now)
			}
		}
		for seq := dropped + 1; seq <= made; seq++ {
			if !has[seq] {
				t.Fatalf("seed %d: record %d of %d never arrived", seed, seq, made)
			}
		}
		if copies > 3*made {
			t.Errorf("seed %d: %d messages for %d records", seed, copies, made)
		}
	}
}

func TestHolesTakeBoundedMemory(t *testing.T) {
	d := newHarness(protocol.Auto, func(*entry, bool) {})
	const records = 4 * maxRuns
	for seq := range uint64(records) {
		d.make('a', seq+1)
	}
	d.work()
	for seq := uint64(2); seq <= records; seq += 2 {
		d.receive(protocol.Receipt{Epoch: "a", Ranges: []protocol.Range{{First: seq, Last: seq}}}, d.now)
	}
	if len(d.unconfirmed) > maxRuns {
		t.Errorf("%d runs", len(d.unconfirmed))
	}
	for seq := uint64(1); seq < records; seq += 2 {
		if n, _ := d.unconfirmed.count(protocol.Range{First: seq, Last: seq}); n != 1 {
			t.Fatalf("record %d is no longer owed", seq)
		}
	}
}
