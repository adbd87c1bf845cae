package probe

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
	"roomgate/gateway/internal/ingest"
	"roomgate/gateway/internal/sensors"
	"roomgate/gateway/record"
)

// The most transfers, and bytes of each, in one trace.
const (
	maxTransfers     = 200
	maxTransferBytes = 1024
)

// ReadRequest asks for the values of one sensor, or of all.
type ReadRequest struct {
	Sensor record.ID
	Trace  bool
	// Watch goes on until the caller stops.
	Watch bool
	// Wait is how long to wait for a sensor that is not ready or has not spoken.
	Wait time.Duration
}

// Readout is what one sensor gave. It is the JSON of `roomgate read`: fields
// may be added, never changed.
type Readout struct {
	Sensor record.ID     `json:"sensor"`
	Driver string        `json:"driver"`
	Time   time.Time     `json:"time"`
	Values record.Values `json:"values,omitempty"`
	Errors []string      `json:"errors,omitempty"`
	Note   string        `json:"note,omitempty"`
	Trace  []Transfer    `json:"trace,omitempty"`
}

// Transfer is bytes on a bus.
type Transfer struct {
	Direction drivers.Direction `json:"direction"`
	Hex       string            `json:"hex"`
	// Text is set if the bytes are all printable.
	Text string `json:"text,omitempty"`
}

func read(ctx context.Context, b bench, request ReadRequest, send func(Readout) error) error {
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
	ctx, cancel := context.WithCancel(ctx)
	var listeners, readers sync.WaitGroup
	defer listeners.Wait()
	defer cancel()
	r := reading{request: request, alone: b.alone != nil, visitors: map[record.ID]*ingest.Ingest{}}
	for _, listen := range r.listeners(b, chosen) {
		listeners.Go(func() { listen(ctx) })
	}
	readouts := make(chan Readout)
	for _, s := range chosen {
		readers.Go(func() { r.follow(ctx, s, readouts) })
	}
	go func() { readers.Wait(); close(readouts) }()
	var failed error
	for readout := range readouts {
		if failed == nil && ctx.Err() == nil {
			failed = send(readout)
		}
		if failed != nil {
			cancel()
		}
	}
	return cmp.Or(failed, ctx.Err())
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
	if last := s.Status(); !polled && !r.request.Trace && !r.request.Watch && !last.Last.IsZero() {
		readouts <- lastHeard(s)
		return
	}
	for {
		if readouts <- r.sample(ctx, s, polled); !r.request.Watch || polled && !pause(ctx, 2*time.Second) || ctx.Err() != nil {
			return
		}
	}
}

func lastHeard(s *sensors.Sensor) Readout {
	last := s.Status()
	readout := Readout{Sensor: s.ID, Driver: s.Driver, Time: last.Last.UTC(), Values: last.Values, Note: last.Problem}
	if age := time.Since(last.Last).Round(time.Second); age > 0 && last.Problem == "" {
		readout.Note = fmt.Sprintf("heard %v ago", age)
	}
	return readout
}

func (r reading) sample(ctx context.Context, s *sensors.Sensor, polled bool) Readout {
	var trace tracer
	var onBytes drivers.Tracer
	if r.request.Trace {
		onBytes = trace.add
	}
	waiting, cancel := context.WithTimeout(ctx, r.request.Wait)
	defer cancel()
	if !polled && !r.request.Watch {
		ctx = waiting
	}
	measured, err := s.Sample(ctx, onBytes)
	for errors.Is(err, drivers.ErrNotReady) && pause(waiting, time.Second) {
		measured, err = s.Sample(ctx, onBytes)
	}
	readout := Readout{Sensor: s.ID, Driver: s.Driver, Time: time.Now().UTC()}
	switch last := s.Status(); {
	case !polled && errors.Is(err, context.DeadlineExceeded) && !last.Last.IsZero():
		readout = lastHeard(s)
	case !polled && errors.Is(err, context.DeadlineExceeded):
		readout.Errors = []string{r.whyNothing(s)}
	case err != nil:
		readout.Errors = []string{err.Error()}
	default:
		r.describe(&readout, s, measured)
	}
	readout.Trace = trace.transfers()
	return readout
}

func (r reading) describe(readout *Readout, s *sensors.Sensor, measured []sensors.Measurement) {
	for _, m := range measured {
		if q := s.Reads[m.Read].Quantity; m.Err != nil {
			readout.Errors = append(readout.Errors, fmt.Sprintf("%s: %v", q, m.Err))
		} else {
			readout.Values = append(readout.Values, record.Value{Quantity: q, Number: m.Number})
		}
	}
	if left := s.WarmupLeft().Round(time.Second); left > 0 && r.alone {
		readout.Note = fmt.Sprintf("not real within %v of power-on", s.Warmup)
	} else if left > 0 {
		readout.Note = fmt.Sprintf("warming up: ignored for another %v", left)
	}
}

func (r reading) whyNothing(s *sensors.Sensor) string {
	if visitor := r.visitors[s.Ingest]; visitor != nil && visitor.Status().Problem != "" {
		return visitor.Status().Problem
	}
	return cmp.Or(s.Status().Problem, fmt.Sprintf("nothing came within %v; wait longer with --wait or --watch", r.request.Wait))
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

// tracer collects transfers from any goroutine.
type tracer struct {
	mu   sync.Mutex
	list []Transfer
}

func (t *tracer) add(direction drivers.Direction, data []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if data = data[:min(len(data), maxTransferBytes)]; len(t.list) < maxTransfers {
		transfer := Transfer{Direction: direction, Hex: fmt.Sprintf("% X", data)}
		if len(data) > 3 && !slices.ContainsFunc(data, func(b byte) bool { return b > '~' || b < ' ' && b != '\r' && b != '\n' }) {
			transfer.Text = string(data)
		}
		t.list = append(t.list, transfer)
	}
}

func (t *tracer) transfers() []Transfer {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.list)
}
