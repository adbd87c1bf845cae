package replay

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"time"

	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/config"
	"roomgate/gateway/core/history"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/logs"
	"roomgate/gateway/platform/text"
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
	err = history.Joined(ctx, cfg.Gateway.StateDir, history.Query{Room: d.reader.Room, From: from}, logs.New(o.Stderr), func(tx ordering.Transaction) error {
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
	r := &recording{series: slices.SortedFunc(maps.Keys(numbers), trend.Series.Compare), readings: slices.Values(readings), count: len(readings)}
	for i := range readings {
		readings[i].Series, _ = slices.BinarySearchFunc(r.series, series[readings[i].Series], trend.Series.Compare)
	}
	slices.SortStableFunc(readings, func(a, b trend.Reading) int { return a.Arrival.Compare(b.Arrival) })
	fmt.Fprintf(o.Stderr, "The gateway has seen %s since %s.\n", text.Count(r.count, "reading"), readings[0].Time.In(cfg.Gateway.Timezone).Format(time.DateTime))
	d.arrange(o, cfg, r)
	return r, nil
}
