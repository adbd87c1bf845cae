package commission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/input/ingest"
	"roomgate/gateway/input/sensors"
	"roomgate/gateway/model/record"
)

const (
	// watchEvery is the pause between two reads of a watched sensor.
	watchEvery = 2 * time.Second
	// burstTime lets the rest arrive from a sensor that sends each value by itself.
	burstTime = 200 * time.Millisecond
)

var errReloaded = errors.New("the gateway has loaded a new configuration; run the command again")

// ReadRequest asks for the values of one sensor, or of all.
type ReadRequest struct {
	Sensor record.ID
	Trace  bool
	// Watch goes on until the caller stops.
	Watch bool
	// Wait is how long to wait for a sensor that is not ready or has not spoken.
	Wait time.Duration
}

func read(parent context.Context, b bench, request ReadRequest, send func(Readout) error) error {
	chosen := b.All()
	if request.Sensor != "" {
		s, err := b.find(request.Sensor)
		if err != nil {
			return err
		}
		chosen = []*sensors.Sensor{s}
	}
	if len(chosen) == 0 {
		return errors.New("no sensor is configured; `roomgate scan` finds wired ones")
	}
	ctx, cancel := context.WithCancelCause(parent)
	var listeners, readers sync.WaitGroup
	defer listeners.Wait()
	defer cancel(nil)
	listeners.Go(func() { // Replaced sensors would keep silent, or fail, for ever.
		for pause(ctx, time.Second) {
			if b.replaced() {
				cancel(errReloaded)
			}
		}
	})
	r := reading{request: request, alone: b.alone != nil, visitors: map[record.ID]*ingest.Ingest{}}
	for _, listen := range r.listeners(b, chosen) {
		listeners.Go(func() { listen(ctx) })
	}
	readouts := make(chan Readout)
	for _, s := range chosen {
		readers.Go(func() { r.follow(ctx, s, readouts) })
	}
	go func() { readers.Wait(); close(readouts) }()
	for readout := range readouts {
		if ctx.Err() != nil {
			continue
		}
		if err := send(readout); err != nil {
			cancel(err)
		}
	}
	return cmp.Or(parent.Err(), context.Cause(ctx))
}

// reading is one read job under way.
type reading struct {
	request  ReadRequest
	alone    bool
	visitors map[record.ID]*ingest.Ingest
}

// listeners returns what has to run to hear the sensors without a daemon.
func (r reading) listeners(b bench, chosen []*sensors.Sensor) (listeners []func(context.Context)) {
	if !r.alone {
		return nil
	}
	for _, s := range chosen {
		listeners = append(listeners, s.Listen)
	}
	for _, cfg := range b.alone.Ingests {
		if slices.ContainsFunc(chosen, func(s *sensors.Sensor) bool { return s.Ingest == cfg.Name }) {
			subscribers := b.On(cfg.Name)
			r.visitors[cfg.Name] = ingest.NewVisitor(cfg, subscribers.Filters, subscribers.Deliver, slog.New(slog.DiscardHandler))
			listeners = append(listeners, r.visitors[cfg.Name].Run)
		}
	}
	return listeners
}

func (r reading) follow(ctx context.Context, s *sensors.Sensor, readouts chan<- Readout) {
	_, polled := s.Device.(drivers.Polled)
	if !polled && !r.request.Trace && !r.request.Watch && !s.Status().Last.IsZero() {
		readouts <- lastHeard(s)
		return
	}
	for first := true; ctx.Err() == nil && (first || r.request.Watch); first = false {
		var trace tracer
		var onBytes drivers.Tracer
		if r.request.Trace {
			onBytes = trace.add
		}
		var readout Readout
		if polled {
			readout = r.ask(ctx, s, onBytes)
		} else {
			readout = r.hear(ctx, s, onBytes, first)
		}
		readout.Trace = trace.transfers()
		if readouts <- readout; polled && r.request.Watch {
			pause(ctx, watchEvery)
		}
	}
}

// ask reads a polled sensor.
func (r reading) ask(ctx context.Context, s *sensors.Sensor, onBytes drivers.Tracer) Readout {
	waiting, cancel := context.WithTimeout(ctx, r.request.Wait)
	defer cancel()
	measured, err := s.Sample(ctx, onBytes)
	for errors.Is(err, drivers.ErrNotReady) && pause(waiting, time.Second) {
		measured, err = s.Sample(ctx, onBytes)
	}
	return r.describe(s, measured, err)
}

// hear waits for a sensor that speaks when it likes. Its silence is news only
// the first time.
func (r reading) hear(ctx context.Context, s *sensors.Sensor, onBytes drivers.Tracer, first bool) Readout {
	waiting := ctx
	if first {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, r.request.Wait)
		defer cancel()
	}
	measured, err := s.Sample(waiting, onBytes)
	switch silent := errors.Is(err, context.DeadlineExceeded) && waiting.Err() != nil; {
	case silent && !s.Status().Last.IsZero():
		return lastHeard(s)
	case silent:
		return r.describe(s, nil, errors.New(r.whyNothing(s)))
	case err == nil && len(measured) < len(s.Reads):
		pause(ctx, burstTime)
		measured = withLatest(s, measured)
	}
	return r.describe(s, measured, err)
}

// withLatest adds the last known value of each quantity that measured lacks.
func withLatest(s *sensors.Sensor, measured []sensors.Measurement) (whole []sensors.Measurement) {
	latest := s.Status().Values
	for i, read := range s.Reads {
		if j := slices.IndexFunc(measured, func(m sensors.Measurement) bool { return m.Read == i }); j >= 0 {
			whole = append(whole, measured[j])
		} else if number, ok := latest.Get(read.Quantity); ok {
			whole = append(whole, sensors.Measurement{Read: i, Number: number})
		}
	}
	return whole
}

func (r reading) whyNothing(s *sensors.Sensor) string {
	if visitor := r.visitors[s.Ingest]; visitor != nil && visitor.Status().Problem != "" {
		return visitor.Status().Problem
	}
	var advice string
	switch device, subscribed := s.Device.(drivers.Subscribed); {
	case subscribed && r.alone:
		advice = fmt.Sprintf("check that it publishes on %q, or ", device.Topic())
	case subscribed:
		advice = fmt.Sprintf("check that it publishes on %q and that `roomgate status` shows the ingest as connected, or ", device.Topic())
	case s.Wired:
		advice = "check its wiring and baud, or "
	}
	return cmp.Or(s.Status().Problem, fmt.Sprintf("nothing came within %v; %swait longer with --wait or --watch", r.request.Wait, advice))
}

// pause reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
