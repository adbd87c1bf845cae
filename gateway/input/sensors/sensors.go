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
	"roomgate/gateway/config"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/logs"
)

// Sink takes the sensors' events, and tells them the time.
type Sink interface {
	drivers.Clock
	Submit(pipeline.Input)
	// Poll runs the read of a polled sensor.
	Poll(read func())
}

// Set is all sensors of a gateway.
type Set struct {
	sensors []*Sensor
	outputs []config.Output
	sink    Sink
	buses   *drivers.Buses
}

// Sensor is one configured device at work.
type Sensor struct {
	config.Sensor
	sink Sink
	log  *slog.Logger
	// intervals holds that of each of its rooms.
	intervals []time.Duration
	ordering  config.Ordering
	zone      string
	// quietAfter is how long it may send nothing before that is a fault.
	quietAfter time.Duration
	// stop is set while it runs.
	stop func()

	// turn is held during a call into a polled device, even an abandoned one.
	turn chan struct{}
	// broken tells the keeper of a polled device to start it again.
	broken chan struct{}
	// tried is closed after the keeper's first attempt.
	tried chan struct{}

	faults, badInput, badStamps logs.Throttle

	mu    sync.Mutex
	state state
}

// New returns the configuration's sensors, none of them started.
func New(cfg *config.Config, sink Sink, log *slog.Logger) *Set {
	rooms := map[record.ID]config.Room{}
	for _, room := range cfg.Rooms {
		rooms[room.ID] = room
	}
	set := &Set{sink: sink, buses: cfg.Buses, outputs: cfg.Outputs}
	for _, sensor := range cfg.Sensors {
		s := &Sensor{
			Sensor: sensor, sink: sink, log: log.With("sensor", sensor.ID),
			ordering: cfg.Ordering, zone: cfg.Gateway.Timezone.String(), quietAfter: shortestQuiet,
			state: state{channels: make([]channelState, len(sensor.Reads))},
		}
		if _, polled := sensor.Device.(drivers.Polled); polled {
			s.turn, s.broken, s.tried = make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{})
		}
		if len(sensor.Rooms) == 1 {
			s.log = s.log.With("room", sensor.Rooms[0])
		}
		for _, id := range sensor.Rooms {
			room := rooms[id]
			s.intervals = append(s.intervals, room.Interval)
			s.quietAfter = max(s.quietAfter, time.Duration(min(cfg.Ordering.SilentAfter, 1000))*room.Interval+room.Timeout)
		}
		for _, read := range sensor.Reads {
			s.quietAfter = max(s.quietAfter, read.Hold)
		}
		set.sensors = append(set.sensors, s)
	}
	return set
}

// Buses returns those that the running devices have borrowed.
func (set *Set) Buses() *drivers.Buses { return set.buses }

// OnChange has changed called whenever a sensor's health does. It must not block.
func (set *Set) OnChange(changed func()) {
	for _, s := range set.sensors {
		s.mu.Lock()
		s.state.changed = changed
		s.mu.Unlock()
	}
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
