package planning

import (
	"context"
	"math"
	"slices"
	"time"

	"roomgate/gateway/analysis/replay"
	"roomgate/gateway/model/record"
)

// Point is the outcome of one timeout.
type Point struct {
	Timeout float64 `json:"timeout_s"`
	// Complete is the share that is whole at rev 0.
	Complete float64 `json:"complete"`
	MeanWait float64 `json:"mean_wait_s"`
	P99Wait  float64 `json:"p99_wait_s"`
	// Changed is the share whose first head count is not the final one.
	Changed *float64 `json:"estimate_changed,omitempty"`

	timeout time.Duration
	// eventually is the share that is whole after all revisions.
	eventually float64
}

// try runs the readings through the ordering with one timeout.
func try(ctx context.Context, r *replay.Recording, timeout time.Duration, withEstimates bool) (Point, error) {
	type key struct {
		room record.ID
		slot time.Time
	}
	var waits []float64
	var whole, eventually, waited float64
	first, changed := map[key]int{}, map[key]bool{}
	trial := withTimeout(r, timeout)
	trial.Setup.OnRecord = func(rec *record.Transaction) {
		count := -1
		if rec.Occupancy != nil {
			count = rec.Occupancy.Count
		}
		if len(rec.Missing) == 0 {
			eventually++
		}
		switch k := (key{rec.Room, rec.Time}); {
		case rec.Rev > 0:
			changed[k] = true
			if count == first[k] {
				delete(changed, k)
			}
			return
		case len(rec.Missing) == 0:
			whole++
		default:
			first[k] = count
		}
		waits = append(waits, float64(rec.WaitMS)/1000)
		waited += waits[len(waits)-1]
	}
	if _, err := trial.Run(ctx); err != nil || len(waits) == 0 {
		return Point{timeout: timeout, Timeout: timeout.Seconds()}, err
	}
	slices.Sort(waits)
	n := float64(len(waits))
	p := Point{timeout.Seconds(), whole / n, waited / n, percentile(waits, 0.99), nil, timeout, eventually / n}
	if withEstimates {
		p.Changed = new(float64(len(changed)) / n)
	}
	return p, nil
}

// roundTimeouts rise from zero to the first that is as long as asked.
func roundTimeouts(longest time.Duration) []time.Duration {
	timeouts := []time.Duration{0}
	extend := func(unit time.Duration, steps ...int) {
		for _, step := range steps {
			if timeouts[len(timeouts)-1] < longest {
				timeouts = append(timeouts, time.Duration(step)*unit)
			}
		}
	}
	extend(time.Millisecond, 1, 2, 5, 10, 20, 30, 50, 70, 100, 150, 200, 300, 500, 700)
	extend(time.Second, 1, 2, 3, 5, 10, 20, 30)
	extend(time.Minute, 1, 2, 3, 5, 10, 15, 30)
	extend(time.Hour, 1, 2, 6, 12, 24)
	return timeouts
}

// completenessCurve leaves out the timeouts at either end that change nothing.
func completenessCurve(ctx context.Context, r *replay.Recording, withEstimates bool, progress func(done, total int)) (curve []Point, err error) {
	defer progress(1, 1)
	timeouts := roundTimeouts(longestDelay(r))
	for i, timeout := range timeouts {
		progress(i, len(timeouts))
		p, err := try(ctx, r, timeout, withEstimates)
		if err != nil {
			return nil, err
		}
		curve = append(curve, p)
		if p.Complete >= p.eventually {
			break
		}
	}
	for len(curve) > 1 && curve[len(curve)-1].Complete <= curve[len(curve)-2].Complete {
		curve = curve[:len(curve)-1]
	}
	for len(curve) > 2 && curve[2].Complete <= curve[0].Complete {
		curve = slices.Delete(curve, 1, 2)
	}
	return curve, nil
}

// minAdvisedTimeout allows for readings of one instant, which reach a real gateway
// one after another.
const minAdvisedTimeout = 10 * time.Millisecond

// shortestFor returns the shortest timeout of two digits that reaches the
// target, or nil if none on the curve does.
func shortestFor(ctx context.Context, r *replay.Recording, curve []Point, target float64, withEstimates bool) (*Point, error) {
	i := slices.IndexFunc(curve, func(p Point) bool { return p.Complete >= target-1e-12 })
	if i < 0 {
		return nil, nil
	}
	short, enough := max(curve[max(i-1, 0)].timeout, minAdvisedTimeout), curve[i]
	if enough.timeout < minAdvisedTimeout {
		p, err := try(ctx, r, minAdvisedTimeout, withEstimates)
		return &p, err
	}
	for {
		middle := twoDigits((short + enough.timeout) / 2)
		if middle <= short || middle >= enough.timeout {
			return &enough, nil
		}
		p, err := try(ctx, r, middle, withEstimates)
		if err != nil {
			return nil, err
		} else if p.Complete >= target-1e-12 {
			enough = p
		} else {
			short = middle
		}
	}
}

func twoDigits(d time.Duration) time.Duration {
	return d.Round(max(time.Duration(math.Pow(10, math.Floor(math.Log10(float64(d)))-1)), time.Millisecond))
}

// percentile returns the least of the sorted numbers that this share is at or below.
func percentile[N ~float64](sorted []N, share float64) N {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[max(int(math.Ceil(share*float64(len(sorted))))-1, 0)]
}
