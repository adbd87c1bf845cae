package replay

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"roomgate/gateway/analysis/planning/queueing"
	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
)

// TuneOptions are what Tune takes.
type TuneOptions struct {
	Options
	delayOptions
	// Model is the path of a model whose estimates are compared too.
	Model string
	// Target is a share of whole transactions, such as "99%", or empty.
	Target string
	// SVG, unless empty, is the file for the chart.
	SVG string
}

// tuning is the JSON of `roomgate tune`: fields may be added, never changed.
type tuning struct {
	Curve []point `json:"curve"`
	// Attainable is the share that is whole in the end.
	Attainable float64   `json:"attainable"`
	Sensors    []culprit `json:"sensors"`
	Target     *advice   `json:"target,omitempty"`
}

type advice struct {
	point
	TOML string `json:"toml"`
}

// culprit is how much one sensor keeps its room waiting.
type culprit struct {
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
func Tune(ctx context.Context, o TuneOptions) error {
	target, err := parseTarget(o.Target)
	if err != nil {
		return err
	}
	cfg, err := o.settings(o.Options, len(o.Files) == 0)
	if err != nil {
		return err
	}
	model, err := o.loadModel(o.Model)
	if err != nil {
		return err
	}
	r, err := o.load(ctx, o.Options, cfg)
	if err != nil {
		return err
	}
	r.useModel(o.Options, model)
	t, err := r.tune(ctx, o, target)
	if err != nil {
		return err
	}
	for _, room := range cfg.Rooms {
		if t.Target != nil && room.Timeout != cfg.DefaultRoom.Timeout && room.Timeout != room.Interval {
			fmt.Fprintf(o.Stderr, "note: room %s has a timeout of its own, which overrules that of [ordering]\n", room.ID)
		}
	}
	if err := present(o.Options, o.SVG, t, t.chart(), t.writeText); err != nil || target == 0 || t.Target != nil {
		return err
	}
	return fmt.Errorf("no timeout makes %s whole, as some readings never come; the most is %s", formatPercent(target), formatPercent(t.Curve[len(t.Curve)-1].Complete))
}

func parseTarget(text string) (float64, error) {
	if text == "" {
		return 0, nil
	}
	digits, percent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if percent || share > 1 {
		share /= 100
	}
	if err != nil || !(0 < share && share <= 1) {
		return 0, cli.Usagef("--target %q is no share of the transactions; write it as 99%%", text)
	}
	return share, nil
}

func (r *recording) tune(ctx context.Context, o TuneOptions, target float64) (t tuning, err error) {
	withEstimates := o.Model != ""
	if t.Curve, err = r.curve(ctx, withEstimates, cli.Progress(o.Stderr, "Replaying")); err != nil {
		return t, err
	}
	t.Attainable = t.Curve[len(t.Curve)-1].eventually
	if target > 0 {
		p, err := r.shortestFor(ctx, t.Curve, target, withEstimates)
		if err != nil {
			return t, err
		} else if p != nil {
			t.Target = &advice{*p, fmt.Sprintf("timeout = %q", p.timeout)}
		}
	}
	if o.timeout != nil && !slices.ContainsFunc(t.Curve, func(p point) bool { return p.timeout == *o.timeout }) {
		p, err := r.try(ctx, *o.timeout, withEstimates)
		if err != nil {
			return t, err
		}
		t.Curve = slices.SortedFunc(slices.Values(append(t.Curve, p)), func(a, b point) int { return cmp.Compare(a.timeout, b.timeout) })
	}
	observed, err := r.observe(ctx)
	t.Sensors = []culprit{}
	for _, a := range observed {
		for i := range a.sensors {
			t.Sensors = append(t.Sensors, r.blame(a, i))
		}
	}
	slices.SortStableFunc(t.Sensors, func(a, b culprit) int { return cmp.Compare(b.Added, a.Added) })
	return t, err
}

func (r *recording) blame(a arrivals, sensor int) culprit {
	s, slots := a.sensors[sensor], float64(max(len(a.slots), 1))
	c := culprit{
		Room: a.room.ID, Quantity: record.Quantity(s.quantity), Absent: float64(len(a.slots)-len(s.delays)) / slots,
		P99Delay: percentile(slices.Sorted(slices.Values(s.delays)), 0.99),
	}
	c.Sensor = r.sources[slices.Index(r.series, trend.Series{Room: c.Room, Quantity: c.Quantity})].sensor
	for _, slot := range a.slots {
		own, sorted := slot.came[sensor], slices.Sorted(slices.Values(slot.came))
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
