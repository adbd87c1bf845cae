// Package probe scans for, reads and calibrates sensors. If the daemon runs,
// the work is done there, on its own buses and devices and in turn with its
// polls, so that the two never fight.
package probe

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"roomgate/gateway/internal/cli"
	"roomgate/gateway/internal/clock"
	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/control"
	"roomgate/gateway/internal/pipeline"
	"roomgate/gateway/internal/sensors"
	"roomgate/gateway/record"
)

// Job is one kind of work on sensors.
type Job[Request, Item any] struct {
	method control.Method[Request, Item]
	work   func(ctx context.Context, b bench, request Request, send func(Item) error) error
}

// The jobs.
var (
	Scan      = Job[ScanRequest, ScanNews]{"scan", scan}
	Read      = Job[ReadRequest, Readout]{"read", read}
	Calibrate = Job[CalibrateRequest, CalibrateNews]{"calibrate", calibrate}
)

// bench is the sensors to work on.
type bench struct {
	*sensors.Set
	// alone is the configuration if no daemon runs the sensors, and else nil.
	alone *config.Config
}

// Serve has the daemon take the jobs.
func Serve(server *control.Server, current func() *sensors.Set) {
	Scan.serve(server, current)
	Read.serve(server, current)
	Calibrate.serve(server, current)
}

func (j Job[Request, Item]) serve(server *control.Server, current func() *sensors.Set) {
	j.method.Handle(server, func(ctx context.Context, request Request, send func(Item) error) error {
		return j.work(ctx, bench{Set: current()}, request, send)
	})
}

// Do has the daemon of stateDir do the job. If none runs, it does the job
// itself, with the configuration that load returns.
func (j Job[Request, Item]) Do(ctx context.Context, stateDir string, load func() (*config.Config, error), request Request, receive func(Item) error) error {
	if err := j.method.Call(ctx, stateDir, request, receive); !errors.Is(err, control.ErrNotRunning) {
		return err
	}
	cfg, err := load()
	if err != nil {
		return err
	}
	// A device that speaks on its slots finds one just about to come.
	slot := time.Now().Truncate(time.Hour)
	set := sensors.New(cfg, nowhere{clock.Fast(slot.Add(-200*time.Millisecond), 1)}, slog.New(slog.DiscardHandler))
	defer set.Stop()
	return j.work(ctx, bench{set, cfg}, request, receive)
}

// nowhere is the sink of sensors that are only being looked at.
type nowhere struct{ *clock.Clock }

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
		return nil, fmt.Errorf("the running gateway has no sensor %q; `roomgate status` lists its sensors, and `roomgate reload` adds new ones", id)
	}
	return nil, cli.Usagef("%s has no sensor %q", b.alone.File, id)
}
