package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"slices"
	"time"

	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/config"
	"roomgate/gateway/core/history"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/logs"
	"roomgate/store"
)

// recording is readings with their arrivals, and the pipeline to run them through.
type recording struct {
	series []trend.Series
	// readings are in order of arrival.
	readings iter.Seq[trend.Reading]
	count    int
	// report is empty unless the readings are from files.
	report     trend.Report
	hasArrival bool

	setup pipeline.Config
	// sources is indexed like series.
	sources []source
}

// source is what the configuration says of a series, if it knows it.
type source struct {
	config.Read
	sensor record.ID
}

// read reads the files, and says on Stderr what it took for what.
func (s *sourceOptions) read(o Options, cfg *config.Config) (*recording, error) {
	data, err := trend.Read(s.Files, s.reader)
	if err != nil {
		return nil, err
	}
	r := &recording{series: data.Series, readings: data.All(), count: data.Len(), report: data.Report, hasArrival: data.HasArrival}
	s.arrange(o, cfg, r)
	r.setup.Punctual = !r.hasArrival
	return r, data.Report.WriteText(o.Stderr)
}

// arrange takes rooms and quantities from the readings, and all else from the
// flags and the configuration.
func (s *sourceOptions) arrange(o Options, cfg *config.Config, r *recording) {
	site := record.Site{Gateway: "replay", Ordering: cfg.Ordering}
	site.Ordering.MaxAge = 0
	for i, series := range r.series {
		if i == 0 || r.series[i-1].Room != series.Room {
			room := s.room(cfg, series.Room)
			room.Quantities, room.Holds = nil, nil
			site.Rooms = append(site.Rooms, room)
		}
		r.sources = append(r.sources, sourceOf(cfg, series))
		site.Rooms[len(site.Rooms)-1].AddQuantity(series.Quantity, r.sources[i].Hold)
	}
	var badModels []pipeline.BadModel
	r.setup, badModels = pipeline.Configure(site, logs.New(o.Stderr))
	for _, bad := range badModels {
		fmt.Fprintf(o.Stderr, "warning: %s; the untrained estimator stands in\n", cfg.ModelAt[bad.Room].Problem("%v", bad.Err))
	}
	r.setup.NoOutbox = true
}

func sourceOf(cfg *config.Config, series trend.Series) source {
	for _, sensor := range cfg.Sensors {
		for _, read := range sensor.Reads {
			if read.Quantity == series.Quantity && slices.Contains(sensor.Rooms, series.Room) {
				return source{read, sensor.ID}
			}
		}
	}
	return source{Read: config.Read{Quantity: series.Quantity, Plausible: quantity.Plausible(series.Quantity)}}
}

// epoch is a hash of the input in place of a random number, so that two
// replays can be compared line by line.
func (r *recording) epoch() record.Epoch {
	hash := uint64(14695981039346656037)
	mix := func(n uint64) { hash = (hash ^ n ^ hash>>29) * 1099511628211 }
	for _, room := range r.setup.Rooms {
		mix(uint64(room.Interval))
		mix(uint64(room.Timeout))
	}
	for reading := range r.readings {
		mix(uint64(reading.Time.UnixNano()) + uint64(reading.Series))
		mix(math.Float64bits(reading.Value))
	}
	return record.Epoch(fmt.Sprintf("%08x", uint32(hash^hash>>32)))
}

// withPipeline opens the pipeline on a store that leaves nothing behind.
func (r *recording) withPipeline(use func(*pipeline.Pipeline) error) error {
	dir, err := os.MkdirTemp("", "roomgate-")
	if err != nil {
		return fmt.Errorf("%w; set TMPDIR to a folder with room for the temp store", err)
	}
	st, err := history.OpenStore(dir, store.Scratch, r.setup.Log)
	if err := cmp.Or(err, os.RemoveAll(dir)); err != nil {
		return err
	}
	p, err := pipeline.Open(r.setup, st)
	if err == nil {
		err = use(p)
	}
	return errors.Join(err, st.Close())
}

func (r *recording) play(ctx context.Context, p *pipeline.Pipeline) error {
	return p.Replay(ctx, func(yield func(time.Time, pipeline.Event) bool) {
		for reading := range r.readings {
			series := r.series[reading.Series]
			event := pipeline.Event{Room: series.Room, Quantity: series.Quantity, Stamp: reading.Time, Number: reading.Value}
			if !r.sources[reading.Series].Plausible.Contains(reading.Value) {
				event.Kind = pipeline.Rejected
			}
			if !yield(reading.Arrival, event) {
				return
			}
		}
	})
}

// warnOfRefused names the series that lost readings to their range or their stamps.
func (r *recording) warnOfRefused(o Options, snapshot pipeline.Snapshot) {
	if all := snapshot.Counters(); all.Surplus > all.Used {
		fmt.Fprintf(o.Stderr, "note: most readings share a slot of %v with a nearer one; a shorter --interval would use them\n", r.setup.Rooms[0].Interval)
	}
	for i, series := range r.series {
		counters := snapshot.Rooms[series.Room].Sensors[series.Quantity].Counters
		warn := func(n uint64, why string) {
			if n > 0 {
				fmt.Fprintf(o.Stderr, "warning: %s: %d of the %s readings were left out: %s\n", series.Room, n, series.Quantity, why)
			}
		}
		warn(counters.Invalid, fmt.Sprintf("they are outside the plausible %g to %g%s; if the unit is wrong, name it with --map",
			r.sources[i].Plausible.Min, r.sources[i].Plausible.Max, quantity.Suffix(series.Quantity)))
		warn(counters.Future, fmt.Sprintf("they are stamped over max_ahead (%v) after their arrival; check the zones of the two columns", r.setup.Ordering.MaxAhead))
		warn(counters.TooLate, fmt.Sprintf("they arrive over revise_for (%v) after their slots have gone; raise that with --config", r.setup.Ordering.ReviseFor))
	}
}

// longestDelay is a timeout within which every reading comes.
func (r *recording) longestDelay() (longest time.Duration) {
	for reading := range r.readings {
		longest = max(longest, reading.Arrival.Sub(reading.Time))
	}
	return longest + slices.MaxFunc(r.setup.Rooms, func(a, b record.Room) int { return cmp.Compare(a.Interval, b.Interval) }).Interval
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
