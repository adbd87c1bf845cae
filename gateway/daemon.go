// Package gateway is the daemon. It only wires together the parts in the
// folders below it, and replaces them at a reload without losing a reading.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"roomgate/drivers/all"
	"roomgate/gateway/config"
	"roomgate/gateway/core/history"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/input/commission"
	"roomgate/gateway/input/sensors"
	"roomgate/gateway/output/remote"
	"roomgate/gateway/platform/clock"
	"roomgate/gateway/platform/logs"
	"roomgate/gateway/platform/retry"
	"roomgate/gateway/platform/service"
	"roomgate/gateway/platform/socket"
	"roomgate/gateway/platform/text"
	"roomgate/gateway/platform/tomlfile"
	"roomgate/gateway/status"
	"roomgate/store"
)

// Run runs the gateway until ctx ends, and commits before it returns. SIGHUP
// has it read its configuration again.
func Run(ctx context.Context, o Options) error {
	tuneRuntime()
	hangups := service.CatchHangups()
	defer hangups.Stop()
	d := &daemon{
		version: o.Version, clock: clock.System(false), log: logs.New(o.Stderr), hangups: hangups,
		load: func() (*config.Config, error) { return config.Load(o.Config, all.Drivers()) },
	}
	return d.runUntilStopped(ctx)
}

// runUntilStopped starts over from the last commit when the store fails or the
// pipeline panics. What was not acknowledged comes again, and a damaged file is
// salvaged.
func (d *daemon) runUntilStopped(ctx context.Context) error {
	var failures logs.Throttle
	var reported string
	backoff := retry.Backoff{First: time.Second / 4, Longest: 15 * time.Second}
	for {
		err := d.run(ctx)
		bug, isBug := errors.AsType[*store.Bug](err)
		switch {
		case isBug && bug.Site == reported:
			failures.Warn(d.log, "goes back to its last commit", bug)
		case isBug:
			d.log.Error("goes back to its last commit", "error", bug)
			for line := range strings.Lines(bug.Stack) {
				d.log.Error("  " + strings.TrimSpace(line))
			}
			reported = bug.Site
		case errors.Is(err, store.ErrFailed) && ctx.Err() == nil:
			failures.Warn(d.log, "goes back to its last commit; check the disk with `df` and `dmesg`", err)
		default:
			return err
		}
		backoff.Wait(ctx)
		if ctx.Err() != nil {
			return err
		}
	}
}

type daemon struct {
	version string
	clock   *clock.Clock
	log     *slog.Logger
	load    func() (*config.Config, error)
	hangups service.Hangups

	live     *pipeline.Live
	executor *remote.Executor
	page     *status.Page

	homeAssistant homeAssistant
	past          history.Reader
	// unclaimed has the warnings that logUnclaimed has given.
	unclaimed sync.Map

	// changing is held for a whole reload, and by a command that must not meet
	// one. It is taken before mu.
	changing sync.Mutex
	// mu is held while the parts are replaced or stopped.
	mu    sync.Mutex
	parts parts
}

func (d *daemon) run(ctx context.Context) (err error) {
	cfg, err := d.load()
	if err != nil {
		return err
	}
	st, err := openStore(cfg.Gateway.StateDir, d.log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	d.past = history.NewReader(st)
	setup, _ := d.prepare(ctx, cfg)
	d.homeAssistant.watch(cfg, &setup)
	var p *pipeline.Pipeline
	if err := store.Guard(func() (err error) { p, err = pipeline.Open(setup, st); return err }); err != nil {
		return err
	}
	server, err := socket.Listen(cfg.Gateway.StateDir)
	if err != nil {
		return err
	}
	d.live = pipeline.NewLive(p, d.clock)
	d.executor = remote.NewExecutor(commandTarget{d}, cfg.Gateway.StateDir, d.log)
	d.serveControl(server)
	history.Serve(server, st, d.live.AddLabel)
	history.ServeImports(server, d.live.Exclusive)
	serveBackups(server, cfg.Gateway.StateDir, st)
	commission.Serve(server, func() *sensors.Set { return d.current().sensors })

	d.logStart(cfg)
	d.parts = parts{config: cfg, sensors: sensors.New(cfg, d.live, d.log), commands: d.executor.Handle}
	cfg.DropSetups()
	d.parts.sensors.Remember(cfg.Gateway.StateDir, d.log)
	d.parts.start(d.live, p, nil, d.log)
	d.parts.device = d.startDevice(cfg)
	d.page = &status.Page{Source: d.source, ReportSource: ReportSource, Store: st, Log: d.log}
	d.page.Serve(cfg.HTTP)
	d.restartHomeAssistant(cfg)
	return d.serve(ctx, server)
}

// serve stops the pipeline before the rest, so that its last acknowledgements
// still find their connections open.
func (d *daemon) serve(ctx context.Context, server *socket.Server) error {
	services, stopServices := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { server.Serve(services) })
	running.Go(func() { d.reloadOnHangup(services) })
	running.Go(func() { d.report(services) })
	running.Go(func() { d.logUnclaimed(services) })
	service.Ready()
	debug.FreeOSMemory() // A small heap would keep for good what the start has left over.

	err := d.live.Run(ctx)
	if ctx.Err() != nil { // After a failure of the store, it goes on.
		service.Stopping()
	}
	stopServices()
	d.executor.Close()
	running.Wait()
	d.page.Serve(tomlfile.Listener{})
	d.homeAssistant.stop()
	d.parts.stop()
	if err != nil {
		return err
	}
	defer d.log.Info("stopped")
	return d.live.Close()
}

func (d *daemon) current() parts {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.parts
}

// prepare logs and returns what is amiss in a configuration that will run.
func (d *daemon) prepare(ctx context.Context, cfg *config.Config) (setup pipeline.Config, warnings []string) {
	d.clock.Trust(cfg.Gateway.TrustClock)
	d.saveRenamedChanges(cfg)
	setup, badModels := pipeline.Configure(cfg.Site(), d.log)
	var stored []history.Extent
	if len(setup.Models) > 0 { // One may have been trained under a former id.
		stored, _ = d.past.Extents(ctx)
	}
	for _, warning := range status.Warnings(cfg, setup, stored) {
		warnings = append(warnings, warning.String())
		d.log.Warn(warning.String())
	}
	for _, bad := range badModels {
		problem := cfg.ModelAt[bad.Room].Problem("%v", bad.Err)
		warnings = append(warnings, problem.String()+standIn)
		d.log.Error("the untrained estimator stands in", "room", bad.Room, "error", problem)
	}
	return setup, warnings
}

const standIn = "; the untrained estimator stands in"

func (d *daemon) source() status.Source {
	parts := d.current()
	source := status.Source{Version: d.version, Clock: d.clock, Config: parts.config, Live: d.live, Sensors: parts.sensors, Device: parts.device.Device}
	for _, in := range parts.ingests {
		source.Ingests = append(source.Ingests, in.Ingest)
	}
	for _, up := range parts.uplinks {
		source.Uplinks = append(source.Uplinks, status.Uplink{Uplink: up.Uplink, Outbox: up.outbox})
	}
	return source
}

func (d *daemon) logStart(cfg *config.Config) {
	d.log.Info(fmt.Sprintf("roomgate %s runs as %s with %s", d.version, cfg.Gateway.ID, size(cfg)))
	if len(cfg.Sensors) == 0 {
		d.log.Warn("there is nothing to read yet: add a [[room]] and a [[sensor]] to " + cfg.File +
			" (`roomgate scan` finds wired sensors), then run `roomgate check` and `systemctl reload roomgate`")
	} else if !d.clock.Read().Trusted {
		d.log.Warn(`the clock is not synchronised, so records that the gateway stamps say "clock":"unsynced" until it is; ` +
			"enable NTP, or set trust_clock = true under [gateway] if it has a real-time clock")
	}
}

func size(cfg *config.Config) string {
	return text.Count(len(cfg.Rooms), "room") + " and " + text.Count(len(cfg.Sensors), "sensor")
}

// Options are what Run and Demo take.
type Options struct {
	// Config is the configuration's path; empty is the default.
	Config string
	// Version is that of the program.
	Version string
	// Logs go to Stderr.
	Stderr io.Writer
}

// tuneRuntime sets what suits a small daemon, unless the environment says otherwise.
func tuneRuntime() {
	// A message passes several goroutines, and waking a thread for each costs
	// more than their work.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(25)
	}
}
