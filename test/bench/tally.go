package main

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// tally notes when each reading of a job leaves, and when it first arrives
// with its value. It is safe for concurrent use.
type tally struct {
	job    job
	layout layout

	mu            sync.Mutex
	sent, arrived []time.Time
	count         int
	last          time.Time
}

// layout is where a program's JSON has the room, the time and the values.
type layout struct{ room, time, values string }

func newTally(j job, l layout) *tally {
	return &tally{job: j, layout: l, sent: make([]time.Time, j.readings()), arrived: make([]time.Time, j.readings())}
}

func (t *tally) send(r reading, at time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sent[t.job.index(r)] = at
}

// receive passes over what is not of the job.
func (t *tally) receive(payload []byte, at time.Time) {
	message := gjson.ParseBytes(payload)
	stamp := message.Get(t.layout.time)
	slot := stamp.Time()
	if stamp.Type == gjson.Number {
		slot = time.UnixMilli(stamp.Int())
	}
	room, err := strconv.Atoi(strings.TrimPrefix(message.Get(t.layout.room).Str, "room-"))
	r := reading{slot: int(slot.Sub(t.job.first) / t.job.interval), room: room}
	if err != nil || room < 0 || room >= t.job.rooms || r.slot < 0 || r.slot >= t.job.slots || !t.job.time(r.slot).Equal(slot) {
		return
	}
	values := message.Get(t.layout.values)
	t.mu.Lock()
	defer t.mu.Unlock()
	for r.quantity = range quantities {
		if i := t.job.index(r); t.arrived[i].IsZero() && values.Get(r.name()).Num == r.value() {
			t.arrived[i], t.last = at, at
			t.count++
		}
	}
}

// missing returns how many readings have yet to arrive, and when the last did.
func (t *tally) missing() (int, time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.arrived) - t.count, t.last
}

// awaitAll returns when the last reading arrived.
func (t *tally) awaitAll() (last time.Time) {
	await("the last readings", 10*time.Millisecond, func() bool {
		var missing int
		missing, last = t.missing()
		return missing == 0
	})
	return last
}

// latencies returns, rising, how long each room's slot took from its last
// reading, or from its time if that is later, until all of it had arrived.
func (t *tally) latencies() (all []time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	latest := func(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
	for i := 0; i < len(t.sent); i += len(quantities) {
		due := latest(latest(t.sent[i:][:len(quantities)]...), t.job.time(t.job.reading(i).slot))
		all = append(all, latest(t.arrived[i:][:len(quantities)]...).Sub(due))
	}
	slices.Sort(all)
	return all
}
