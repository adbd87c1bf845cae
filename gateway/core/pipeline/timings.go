package pipeline

import (
	"slices"
	"time"

	"roomgate/gateway/model/record"
)

// keptTimings is how many transactions' timings are kept. One that waits in a
// longer backlog gets no response time.
const keptTimings = 256

// LatencyBounds are the upper ends, in seconds, of a Histogram's counts.
var LatencyBounds = [...]float64{0.001, 0.005, 0.025, 0.1, 0.5, 2, 10, 60, 300, 900, 3600}

// Histogram counts durations; the last count is of those above all bounds.
type Histogram struct {
	Counts [len(LatencyBounds) + 1]uint64
	Sum    time.Duration
}

func (h *Histogram) observe(d time.Duration) {
	i, _ := slices.BinarySearch(LatencyBounds[:], d.Seconds())
	h.Counts[i]++
	h.Sum += d
}

// Timing is where one transaction's time went.
type Timing struct {
	Room record.ID
	Slot time.Time
	// Wait is for its readings, Service from its release until it was on disk,
	// and Response all of that until the first uplink had delivered it.
	Wait, Service, Response time.Duration

	seq      uint64
	released time.Time
}

// Latencies are the timings of all first versions in this run.
type Latencies struct{ Wait, Service, Response Histogram }

type timings struct {
	Latencies
	recent []Timing
	// The records up to these seqs have their service and response times.
	stored, delivered uint64
}

func (t *timings) released(rec *record.Transaction, wait time.Duration, virtual bool) {
	if virtual || rec.Rev > 0 || rec.Late {
		return
	}
	t.Wait.observe(wait)
	if len(t.recent) >= 2*keptTimings && t.recent[keptTimings].seq <= t.stored {
		t.recent = slices.Delete(t.recent, 0, keptTimings)
	}
	t.recent = append(t.recent, Timing{Room: rec.Room, Slot: rec.Time, Wait: wait, seq: rec.Seq, released: time.Now()})
}

// reach notes how far records are on disk, and how far delivered.
func (t *timings) reach(stored, delivered uint64) {
	for i := len(t.recent) - 1; i >= 0 && t.recent[i].seq > t.stored; i-- {
		if r := &t.recent[i]; r.seq <= stored {
			r.Service = time.Since(r.released)
			t.Service.observe(r.Service)
		}
	}
	for i := len(t.recent) - 1; i >= 0 && delivered > t.delivered && t.recent[i].seq > t.delivered; i-- {
		if r := &t.recent[i]; r.seq <= delivered {
			r.Response = r.Wait + time.Since(r.released)
			t.Response.observe(r.Response)
		}
	}
	t.stored, t.delivered = max(t.stored, stored), max(t.delivered, delivered)
}
