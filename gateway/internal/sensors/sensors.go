// Package sensors runs the configured devices and turns what they deliver
// into the pipeline's events: in the published unit, and only if plausible.
//
// Each sensor has goroutines of its own, and a call into a driver that hangs
// is abandoned, so no sensor holds up another or the shutdown.
package sensors

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/logs"
	"roomgate/gateway/internal/pipeline"
	"roomgate/gateway/record"
)

// Sink takes the sensors' events, and tells them the time.
type Sink interface {
	drivers.Clock
	Submit(pipeline.Input)
}

// Set is all sensors of a gateway.
type Set struct {
	sensors []*Sensor
	sink    Sink
}

// Sensor is one configured device at work.
type Sensor struct {
	config.Sensor
	sink Sink
	log  *slog.Logger
	// intervals holds that of each of its rooms.
	intervals []time.Duration
	ordering  config.Ordering

	// turn is held during a call into a polled device, even an abandoned one.
	turn chan struct{}
	// broken tells the keeper of a polled device to start it again.
	broken chan struct{}

	faults, badInput, badStamps logs.Throttle

	mu    sync.Mutex
	state state
}

// New returns the configuration's sensors, none of them started.
func New(cfg *config.Config, sink Sink, log *slog.Logger) *Set {
	intervals := map[record.ID]time.Duration{}
	for _, room := range cfg.Rooms {
		intervals[room.ID] = room.Interval
	}
	set := &Set{sink: sink}
	for _, sensor := range cfg.Sensors {
		s := &Sensor{
			Sensor: sensor, sink: sink, log: log.With("sensor", sensor.ID), ordering: cfg.Ordering,
			turn: make(chan struct{}, 1), broken: make(chan struct{}, 1),
			state: state{channels: make([]channelState, len(sensor.Reads))},
		}
		if len(sensor.Rooms) == 1 {
			s.log = s.log.With("room", sensor.Rooms[0])
		}
		for _, room := range sensor.Rooms {
			s.intervals = append(s.intervals, intervals[room])
		}
		set.sensors = append(set.sensors, s)
	}
	return set
}

// All returns the sensors in the order of the configuration.
func (set *Set) All() []*Sensor { return set.sensors }

// Find returns the sensor with this id, or nil.
func (set *Set) Find(id record.ID) *Sensor {
	if i := slices.IndexFunc(set.sensors, func(s *Sensor) bool { return s.ID == id }); i >= 0 {
		return set.sensors[i]
	}
	return nil
}

// Run reads the polled and streamed sensors until ctx ends.
func (set *Set) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, s := range set.sensors {
		switch device := s.Device.(type) {
		case drivers.Polled:
			running.Go(func() { s.keep(ctx, device) })
			running.Go(func() { s.poll(ctx, device) })
		case drivers.Streamed:
			running.Go(func() { s.stream(ctx, device) })
		}
	}
	running.Wait()
}

// backoff paces the attempts to start a device.
type backoff struct{ pause time.Duration }

const (
	shortestPause = 250 * time.Millisecond
	longestPause  = time.Minute
)

// wait pauses twice as long as last time, or briefly if the device has worked
// since. It never pauses for more than a few slots.
func (b *backoff) wait(ctx context.Context, s *Sensor) error {
	if s.takeWorked() {
		b.pause = 0
	}
	b.pause = max(min(2*b.pause, longestPause, 5*slices.Min(s.intervals)), shortestPause)
	return s.sink.Sleep(ctx, b.pause)
}
