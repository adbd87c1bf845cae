// Package commission scans for, reads and calibrates sensors. If the daemon runs,
// the work is done there, on its own buses and devices and in turn with its
// polls, so that the two never fight.
package commission

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"roomgate/gateway/config"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/input/sensors"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/clock"
	"roomgate/gateway/platform/socket"
)

// Job is one kind of work on sensors.
type Job[Request, Item any] struct {
	method socket.Method[Request, answer[Item]]
	work   func(ctx context.Context, b bench, request Request, send func(Item) error) error
}

// answer is an item, or else the wrong usage that ended the job, which would
// reach the caller as a plain failure if it were sent as an error.
type answer[Item any] struct {
	Item  Item
	Usage string
}

// The jobs.
var (
	Scan      = Job[ScanRequest, ScanNews]{"scan", scanBuses}
	Read      = Job[ReadRequest, Readout]{"read", read}
	Calibrate = Job[CalibrateRequest, CalibrateNews]{"calibrate", calibrate}
)

// bench is the sensors to work on.
type bench struct {
	*sensors.Set
	// alone is the configuration if no daemon runs the sensors, and else nil.
	alone *config.Config
	// replaced reports whether the daemon has gone on to other sensors.
	replaced func() bool
}

// Serve has the daemon take the jobs.
func Serve(server *socket.Server, current func() *sensors.Set) {
	Scan.serve(server, current)
	Read.serve(server, current)
	Calibrate.serve(server, current)
}

func (j Job[Request, Item]) serve(server *socket.Server, current func() *sensors.Set) {
	j.method.Handle(server, func(ctx context.Context, request Request, send func(answer[Item]) error) error {
		set := current()
		b := bench{Set: set, replaced: func() bool { return current() != set }}
		err := j.work(ctx, b, request, func(item Item) error { return send(answer[Item]{Item: item}) })
		if cli.IsUsage(err) {
			return send(answer[Item]{Usage: err.Error()})
		}
		return err
	})
}

// Do has the daemon of stateDir do the job. If none runs, it does the job
// itself, with the configuration that load returns.
func (j Job[Request, Item]) Do(ctx context.Context, stateDir string, load func() (*config.Config, error), request Request, receive func(Item) error) error {
	err := j.method.Call(ctx, stateDir, request, func(a answer[Item]) error {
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
	// A device that speaks on its slots finds one just about to come.
	set := sensors.New(cfg, nowhere{clock.Fast(commonSlot(cfg.Rooms).Add(-200*time.Millisecond), 1)}, slog.New(slog.DiscardHandler))
	defer set.Stop()
	return j.work(ctx, bench{set, cfg, func() bool { return false }}, request, receive)
}

// commonSlot returns the latest time that was a slot of all rooms, leaving out
// any that would put it more than a week back.
func commonSlot(rooms []record.Room) time.Time {
	const week = 7 * 24 * time.Hour
	period := time.Millisecond
	for _, room := range rooms {
		divisor := period
		for rest := room.Interval; rest != 0; {
			divisor, rest = rest, divisor%rest
		}
		if factor := int64(room.Interval / divisor); factor <= int64(week/period) {
			period *= time.Duration(factor)
		}
	}
	now := time.Now()
	return now.Add(-time.Duration(now.UnixNano()) % period)
}

// nowhere is the sink of sensors that are only being looked at.
type nowhere struct{ *clock.Clock }

func (nowhere) Poll(read func()) { read() }

func (nowhere) Submit(input pipeline.Input) {
	if input.Ack != nil {
		input.Ack()
	}
}

func (b bench) find(id record.ID) (*sensors.Sensor, error) {
	if s := b.Find(id); s != nil {
		return s, nil
	}
	if b.alone == nil {
		return nil, cli.Usagef("the running gateway has no sensor %q; `roomgate status` lists its sensors, and `roomgate reload` adds new ones", id)
	}
	return nil, cli.Usagef("%s has no sensor %q; `roomgate read` without a name shows all that it has", b.alone.File, id)
}
