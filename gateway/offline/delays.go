package offline

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"roomgate/gateway/internal/archive"
	"roomgate/gateway/internal/cli"
	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/logs"
	"roomgate/gateway/internal/pipeline"
	"roomgate/gateway/internal/queueing"
	"roomgate/gateway/internal/trend"
	"roomgate/gateway/record"
	"roomgate/ordering"
)

// mostSeen bounds the memory and time that a gateway's own delays take.
const mostSeen = 200_000

var errNoDelays = errors.New("the gateway has seen no readings in that time; let it run a while, or give --from")

// delayOptions is readings with their times of arrival. Without files, they are
// those that the gateway has seen.
type delayOptions struct {
	sourceOptions

	from string
}

// Flags registers those of the source, and the start of the gateway's own delays.
func (d *delayOptions) Flags(flags *flag.FlagSet) {
	d.sourceOptions.Flags(flags)
	flags.StringVar(&d.from, "from", "7d", "without a file, take the gateway's delays from this `time` on")
}

func (d *delayOptions) load(ctx context.Context, o Options, cfg *config.Config) (*recording, error) {
	if len(d.Files) == 0 {
		return d.seen(ctx, o, cfg)
	}
	r, err := d.read(o, cfg)
	if err == nil && !r.hasArrival {
		err = cli.Usagef("the readings have no arrival column, so they say nothing of delays; name it with --map arrival=COLUMN")
	}
	return r, err
}

// seen returns the latest readings of the gateway's history.
func (d *delayOptions) seen(ctx context.Context, o Options, cfg *config.Config) (*recording, error) {
	from, err := parseTime("--from", d.from, cfg.Gateway.Timezone)
	if err != nil {
		return nil, err
	}
	var readings []trend.Reading
	var series []trend.Series
	numbers := map[trend.Series]int{}
	err = archive.Joined(ctx, cfg.Gateway.StateDir, archive.Query{Room: d.reader.Room, From: from}, logs.New(o.Stderr), func(tx ordering.Transaction) error {
		if len(readings) > mostSeen {
			readings = slices.Delete(readings, 0, mostSeen/10)
		}
		for _, v := range slices.DeleteFunc(tx.Values, func(v ordering.Value) bool { return v.Held }) {
			s := trend.Series{Room: record.ID(tx.Room), Quantity: record.Quantity(v.Quantity)}
			if _, known := numbers[s]; !known {
				numbers[s], series = len(series), append(series, s)
			}
			readings = append(readings, trend.Reading{Series: numbers[s], Time: v.Stamp.Time(), Arrival: v.Stamp.Time().Add(v.Delay), Value: v.Number})
		}
		return nil
	})
	if err != nil || len(readings) == 0 {
		return nil, cmp.Or(err, errNoDelays)
	}
	r := &recording{series: slices.SortedFunc(maps.Keys(numbers), compareSeries), readings: slices.Values(readings), count: len(readings)}
	for i := range readings {
		readings[i].Series, _ = slices.BinarySearchFunc(r.series, series[readings[i].Series], compareSeries)
	}
	slices.SortStableFunc(readings, func(a, b trend.Reading) int { return a.Arrival.Compare(b.Arrival) })
	fmt.Fprintf(o.Stderr, "The gateway has seen %s since %s.\n", cli.Count(r.count, "reading"), readings[0].Time.In(cfg.Gateway.Timezone).Format(time.DateTime))
	d.arrange(o, cfg, r)
	return r, nil
}

func compareSeries(a, b trend.Series) int {
	return cmp.Or(cmp.Compare(a.Room, b.Room), cmp.Compare(a.Quantity, b.Quantity))
}

// longestDelay is a timeout within which every reading comes.
func (r *recording) longestDelay() (longest time.Duration) {
	for reading := range r.readings {
		longest = max(longest, reading.Arrival.Sub(reading.Time))
	}
	return longest + slices.MaxFunc(r.setup.Rooms, func(a, b pipeline.Room) int { return cmp.Compare(a.Interval, b.Interval) }).Interval
}

// withTimeout returns a copy in which every room has this timeout.
func (r *recording) withTimeout(timeout time.Duration) *recording {
	changed := *r
	changed.setup.Rooms = slices.Clone(r.setup.Rooms)
	for i := range changed.setup.Rooms {
		changed.setup.Rooms[i].Timeout, changed.setup.Rooms[i].Queries = timeout, nil
	}
	return &changed
}

func (r *recording) run(ctx context.Context) error {
	return r.withPipeline(func(p *pipeline.Pipeline) error { return r.play(ctx, p) })
}

// arrivals is how long after each of a room's slots its readings came.
type arrivals struct {
	room    pipeline.Room
	sensors []awaited
	slots   []arrival
	last    ordering.Stamp
}

// awaited is a sensor without hold.
type awaited struct {
	quantity ordering.Quantity
	delays   []queueing.Seconds
	// missed is how many slots in a row have lacked it.
	missed int
}

type arrival struct {
	// came is indexed like the sensors. It is infinite for a reading that never
	// came, but that of the first for a sensor that is silent by then.
	came []queueing.Seconds
	// afterGap is set if an empty slot blocks this one until the timeout.
	afterGap bool
}

// observe joins the readings with all the patience that they need.
func (r *recording) observe(ctx context.Context) ([]arrivals, error) {
	final := map[ordering.RoomID]map[ordering.Stamp][]ordering.Value{}
	for _, room := range r.setup.Rooms {
		final[ordering.RoomID(room.ID)] = map[ordering.Stamp][]ordering.Value{}
	}
	patient := r.withTimeout(r.longestDelay())
	patient.setup.OnJoin = func(tx ordering.Transaction) { final[tx.Room][tx.Slot] = tx.Values }
	if err := patient.run(ctx); err != nil {
		return nil, err
	}
	var observed []arrivals
	for _, room := range r.setup.Rooms {
		a := arrivals{room: room}
		for _, sensor := range room.Sensors {
			if sensor.Hold == 0 {
				a.sensors = append(a.sensors, awaited{quantity: sensor.Quantity})
			}
		}
		slots := final[ordering.RoomID(room.ID)]
		for _, slot := range slices.Sorted(maps.Keys(slots)) {
			a.add(slot, slots[slot], r.setup.Ordering.SilentAfter)
		}
		observed = append(observed, a)
	}
	return observed, nil
}

func (a *arrivals) add(slot ordering.Stamp, values []ordering.Value, silentAfter int) {
	never := queueing.Seconds(math.Inf(1))
	came, afterGap := slices.Repeat([]queueing.Seconds{never}, len(a.sensors)), a.last != 0 && time.Duration(slot-a.last) > a.room.Interval
	first := never
	for _, v := range values {
		if i := slices.IndexFunc(a.sensors, func(s awaited) bool { return s.quantity == v.Quantity }); i >= 0 {
			came[i] = queueing.Seconds(max(time.Duration(v.Stamp-slot)+v.Delay, 0).Seconds())
			first = min(first, came[i])
		}
	}
	if a.last = slot; first == never {
		return
	}
	for i := range a.sensors {
		if s := &a.sensors[i]; came[i] != never {
			s.delays, s.missed = append(s.delays, came[i]), 0
		} else if s.missed++; s.missed > silentAfter {
			came[i] = first
		}
	}
	a.slots = append(a.slots, arrival{came, afterGap})
}

// percentile returns the least of the sorted numbers that this share is at or below.
func percentile[N any](sorted []N, share float64) (n N) {
	if len(sorted) == 0 {
		return n
	}
	return sorted[max(int(math.Ceil(share*float64(len(sorted))))-1, 0)]
}

// formatSeconds writes a time to three digits.
func formatSeconds[S ~float64](s S) string {
	switch {
	case math.IsInf(float64(s), 1):
		return "endless"
	case s < 1e-7:
		return "0"
	case s < 0.0009995:
		return fmt.Sprintf("%.3g µs", s*1e6)
	case s < 0.9995:
		return fmt.Sprintf("%.3g ms", s*1000)
	case s < 99.95:
		return fmt.Sprintf("%.3g s", s)
	}
	return time.Duration(s * 1e9).Round(time.Second).String()
}

func formatPercent(share float64) string { return fmt.Sprintf("%.4g %%", share*100) }
