package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"roomgate/gateway/internal/archive"
	"roomgate/gateway/internal/cli"
	"roomgate/gateway/internal/clock"
	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/control"
	"roomgate/gateway/internal/ingest"
	"roomgate/gateway/internal/logs"
	"roomgate/gateway/internal/pipeline"
	"roomgate/gateway/internal/sensors"
	"roomgate/gateway/internal/uplink"
	"roomgate/store"
)

// Run runs the gateway until ctx ends, and commits before it returns.
func Run(ctx context.Context, o Options) error {
	cfg, err := cli.LoadConfig(o.Config)
	if err != nil {
		return err
	}
	return serve(ctx, cfg, clock.System(cfg.Gateway.TrustClock), o.Version, logs.Text(o.Stderr))
}

type daemon struct {
	config  *config.Config
	version string
	clock   *clock.Clock
	log     *slog.Logger

	pipeline *pipeline.Pipeline
	live     *pipeline.Live
	sensors  *sensors.Set
	// ingests and uplinks are in the order of the configuration.
	ingests []*ingest.Ingest
	uplinks []*uplink.Uplink
}

func serve(ctx context.Context, cfg *config.Config, c *clock.Clock, version string, log *slog.Logger) (err error) {
	st, err := openStore(cfg.Gateway.StateDir, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	defer cfg.Buses.Close()

	d := &daemon{config: cfg, version: version, clock: c, log: log}
	if err := d.assemble(st); err != nil {
		return err
	}
	server, err := control.Listen(cfg.Gateway.StateDir)
	if err != nil {
		return err
	}
	statusMethod.Handle(server, d.answerStatus)
	archive.Serve(server, st, d.live)
	return d.run(ctx, server)
}

func openStore(stateDir string, log *slog.Logger) (*store.Store, error) {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; set state_dir under [gateway] to a folder that this user can write", err)
	}
	st, err := archive.OpenStore(stateDir, store.Durable, log)
	if errors.Is(err, store.ErrLocked) {
		err = fmt.Errorf("%w; stop the gateway that runs, or give this one a state_dir of its own", err)
	}
	return st, err
}

func (d *daemon) assemble(st *store.Store) (err error) {
	for _, warning := range d.config.Warnings {
		d.log.Warn(warning.String())
	}
	setup, badModels := pipeline.Configure(d.config, d.log)
	for _, problem := range badModels {
		d.log.Error(problem.String() + "; the untrained estimator stands in")
	}
	if d.pipeline, err = pipeline.Open(setup, st); err != nil {
		return err
	}
	d.live = pipeline.NewLive(d.pipeline, d.clock)
	d.sensors = sensors.New(d.config, d.live, d.log)
	for _, cfg := range d.config.Ingests {
		subscribers := d.sensors.On(cfg.Name)
		d.ingests = append(d.ingests, ingest.New(cfg, subscribers.Filters, subscribers.Deliver, d.log))
	}
	for _, cfg := range d.config.Uplinks {
		outbox := d.pipeline.Outbox(cfg.Name)
		d.uplinks = append(d.uplinks, uplink.New(cfg, outbox, outbox.Place(), d.log))
	}
	return nil
}

// run stops the pipeline before the rest, so that its last acknowledgements
// still find their connections open.
func (d *daemon) run(ctx context.Context, server *control.Server) error {
	d.log.Info(fmt.Sprintf("roomgate %s runs as %s with %s and %s", d.version, d.config.Gateway.ID,
		cli.Count(len(d.config.Rooms), "room"), cli.Count(len(d.config.Sensors), "sensor")))
	if !d.clock.Read().Trusted {
		d.log.Warn(`the clock is not synchronised, so records that the gateway stamps say "clock":"unsynced" until it is; ` +
			"enable NTP, or set trust_clock = true under [gateway] if it has a real-time clock")
	}

	partsCtx, stopParts := context.WithCancel(context.WithoutCancel(ctx))
	var parts sync.WaitGroup
	parts.Go(func() { server.Serve(partsCtx) })
	parts.Go(func() { d.sensors.Run(partsCtx) })
	for _, in := range d.ingests {
		parts.Go(func() { in.Run(partsCtx) })
	}
	for _, up := range d.uplinks {
		parts.Go(func() { up.Run(partsCtx) })
	}

	err := d.live.Run(ctx)
	stopParts()
	parts.Wait()
	if err != nil {
		return err
	}
	defer d.log.Info("stopped")
	return d.live.Close()
}
