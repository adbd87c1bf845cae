package planning

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"roomgate/gateway/analysis/planning/queueing"
	"roomgate/gateway/analysis/replay"
	"roomgate/gateway/model/record"
)

// TuneOptions are what Tune takes.
type TuneOptions struct {
	// Target, unless zero, is the share of transactions to make whole.
	Target float64
	// Timeout, if set, is put on the curve too.
	Timeout *time.Duration
	// Estimates also counts the head counts that a revision changes.
	Estimates bool
	// Progress is called as timeouts are tried, and must be set.
	Progress func(done, total int)
}

// Tuning is the JSON of `roomgate tune`: fields may be added, never changed.
type Tuning struct {
	Curve []Point `json:"curve"`
	// Attainable is the share that is whole in the end.
	Attainable float64      `json:"attainable"`
	Sensors    []SensorWait `json:"sensors"`
	// Target is nil if none was set, or no timeout reaches it.
	Target *Advice `json:"target,omitempty"`
}

// Advice is the shortest timeout that reaches the target, and its line for [ordering].
type Advice struct {
	Point
	TOML string `json:"toml"`
}

// SensorWait is how much one sensor keeps its room waiting.
type SensorWait struct {
	Room     record.ID       `json:"room"`
	Quantity record.Quantity `json:"quantity"`
	Sensor   record.ID       `json:"sensor,omitempty"`
	// Last and Absent are the shares of the room's slots in which it came last, or never.
	Last   float64 `json:"last"`
	Absent float64 `json:"absent"`
	// Added is the mean wait, at the room's timeout, that is for it alone.
	Added    queueing.Seconds `json:"added_wait_s"`
	P99Delay queueing.Seconds `json:"p99_delay_s"`
}

// Tune shows how many transactions each timeout makes whole, and at what wait.
// It changes nothing.
func Tune(ctx context.Context, r *replay.Recording, o TuneOptions) (t Tuning, err error) {
	t.Curve, err = completenessCurve(ctx, r, o.Estimates, o.Progress)
	if err != nil {
		return t, err
	}
	t.Attainable = t.Curve[len(t.Curve)-1].eventually
	if o.Target > 0 {
		p, err := shortestFor(ctx, r, t.Curve, o.Target, o.Estimates)
		if err != nil {
			return t, err
		} else if p != nil {
			t.Target = &Advice{*p, fmt.Sprintf("timeout = %q", p.timeout)}
		}
	}
	if o.Timeout != nil && !slices.ContainsFunc(t.Curve, func(p Point) bool { return p.timeout == *o.Timeout }) {
		p, err := try(ctx, r, *o.Timeout, o.Estimates)
		if err != nil {
			return t, err
		}
		t.Curve = slices.SortedFunc(slices.Values(append(t.Curve, p)), func(a, b Point) int { return cmp.Compare(a.timeout, b.timeout) })
	}
	observed, err := observe(ctx, r)
	t.Sensors = []SensorWait{}
	for _, a := range observed {
		for i := range a.sensors {
			t.Sensors = append(t.Sensors, waitFor(r, a, i))
		}
	}
	slices.SortStableFunc(t.Sensors, func(a, b SensorWait) int { return cmp.Compare(b.Added, a.Added) })
	return t, err
}

func waitFor(r *replay.Recording, a roomDelays, sensor int) SensorWait {
	s, slots := a.sensors[sensor], float64(max(len(a.slots), 1))
	c := SensorWait{
		Room: a.room.ID, Quantity: record.Quantity(s.quantity), Absent: float64(len(a.slots)-len(s.delays)) / slots,
		P99Delay: percentile(slices.Sorted(slices.Values(s.delays)), 0.99),
	}
	c.Sensor = r.Series[slices.IndexFunc(r.Series, func(s replay.Series) bool { return s.Room == c.Room && s.Quantity == c.Quantity })].Sensor
	for _, slot := range a.slots {
		own, sorted := slot.delays[sensor], slices.Sorted(slices.Values(slot.delays))
		if n := len(sorted); n > 1 && own > sorted[n-2] {
			deadline := sorted[0] + queueing.Seconds(a.room.Timeout.Seconds())
			c.Added += (min(own, deadline) - min(sorted[n-2], deadline)) / queueing.Seconds(slots)
			if !math.IsInf(float64(own), 1) {
				c.Last += 1 / slots
			}
		}
	}
	return c
}
