// Package commission scans for, reads and calibrates sensors. If the daemon
// runs, the work is done there, on its own buses and devices and in turn with
// its polls, so that the two never compete.
//
// It knows no driver by name, and prints nothing. What it reads never becomes a reading.
package commission

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/config"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/input/sensors"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/clock"
	"roomgate/gateway/platform/socket"
)

// Gateway is the gateway whose sensors are worked on, whether or not it runs.
type Gateway struct {
	// ConfigPath is empty for the default.
	ConfigPath string
	Drivers    []drivers.Driver
}

func (g Gateway) load() (*config.Config, error) { return config.Load(g.ConfigPath, g.Drivers) }

// job is one kind of work on sensors.
type job[Options, Item any] struct {
	method socket.Method[Options, answer[Item]]
	work   func(s session, ctx context.Context, options Options, send func(Item) error) error
}

// answer is an item, or else the wrong usage that ended the job, which would
// reach the caller as a plain failure if it were sent as an error.
type answer[Item any] struct {
	Item  Item
	Usage string
}

var (
	scanJob      = job[ScanOptions, scanUpdate]{"scan", session.scan}
	readJob      = job[ReadOptions, Readout]{"read", session.read}
	calibrateJob = job[CalibrateOptions, CalibrateUpdate]{"calibrate", session.calibrate}
)

// session is the sensors that a job works on.
type session struct {
	*sensors.Set
	// standalone is set if no daemon runs them.
	standalone bool
	// replaced reports whether the daemon has gone on to other sensors.
	replaced func() bool
}

// Serve has the daemon take the jobs.
func Serve(server *socket.Server, current func() *sensors.Set) {
	scanJob.serve(server, current)
	readJob.serve(server, current)
	calibrateJob.serve(server, current)
}

func (j job[Options, Item]) serve(server *socket.Server, current func() *sensors.Set) {
	j.method.Handle(server, func(ctx context.Context, options Options, send func(answer[Item]) error) error {
		set := current()
		s := session{Set: set, replaced: func() bool { return current() != set }}
		err := j.work(s, ctx, options, func(item Item) error { return send(answer[Item]{Item: item}) })
		if cli.IsUsage(err) {
			return send(answer[Item]{Usage: err.Error()})
		}
		return err
	})
}

// run has the daemon of stateDir do the job. If none runs, it does the job
// itself, with the configuration that load returns.
func (j job[Options, Item]) run(ctx context.Context, stateDir string, load func() (*config.Config, error), options Options, receive func(Item) error) error {
	err := j.method.Call(ctx, stateDir, options, func(a answer[Item]) error {
		if a.Usage != "" {
			return cli.Usagef("%s", a.Usage)
		}
		return receive(a.Item)
	})
	if !errors.Is(err, socket.ErrNotRunning) {
		return err
	}
	cfg, err := load()
	if err != nil {
		return err
	}
	// A device that sends on its slots finds one just about to come.
	set := sensors.New(cfg, discardSink{clock.Fast(commonSlot(cfg.Rooms).Add(-200*time.Millisecond), 1)}, slog.New(slog.DiscardHandler))
	defer set.Stop()
	return j.work(session{set, true, func() bool { return false }}, ctx, options, receive)
}

// commonSlot returns the latest time that was a slot of all rooms, leaving out
// any that would put it more than a week back.
func commonSlot(rooms []record.Room) time.Time {
	const week = 7 * 24 * time.Hour
	period := time.Millisecond
	for _, room := range rooms {
		if factor := int64(room.Interval / clock.GCD(period, room.Interval)); factor <= int64(week/period) {
			period *= time.Duration(factor)
		}
	}
	now := time.Now()
	return now.Add(-time.Duration(now.UnixNano()) % period)
}

// discardSink is the sink of sensors that are only being looked at.
type discardSink struct{ *clock.Clock }

func (discardSink) Holds(record.ID, []record.ID) []time.Duration { return nil }
func (discardSink) Trusted() bool                                { return false }
func (discardSink) Poll(read func())                             { read() }
func (discardSink) Submit(pipeline.Input)                        {}

func (s session) find(id record.ID) (*sensors.Sensor, error) {
	if sensor := s.Find(id); sensor != nil {
		return sensor, nil
	}
	if !s.standalone {
		return nil, cli.Usagef("the running gateway has no sensor %q; `roomgate status` lists its sensors, and `roomgate reload` adds new ones", id)
	}
	return nil, cli.Usagef("%s has no sensor %q; `roomgate read` without a name shows all that it has", s.Config.File, id)
}
