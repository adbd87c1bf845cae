package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"roomgate/gateway/config"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/input/sensors"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/socket"
)

const reloadMethod socket.Method[struct{}, reloaded] = "reload"

type reloaded struct {
	Warnings []string
	// Refusal is the problems of a configuration that was not applied.
	Refusal string
	Size    string
}

// Reload has the running daemon read its configuration again, and waits for that.
func Reload(ctx context.Context, o Options) error {
	return ask(ctx, o, reloadMethod, func(r reloaded) error {
		if r.Refusal != "" {
			return cli.Usagef("%s\nThe gateway runs on with its old configuration.", r.Refusal)
		}
		for _, warning := range r.Warnings {
			fmt.Fprintln(o.Stderr, "warning:", warning)
		}
		_, err := fmt.Fprintf(o.Stdout, "Reloaded: %s.\n", r.Size)
		return err
	})
}

func (d *daemon) answerReload(ctx context.Context, _ struct{}, send func(reloaded) error) error {
	outcome, err := d.reload(ctx)
	if err != nil {
		return err
	}
	return send(outcome)
}

func (d *daemon) reloadOnHangup(ctx context.Context) {
	for {
		select {
		case <-d.hangups:
			notify(systemd.SdNotifyReloading + "\n" + systemd.SdNotifyMonotonicUsec())
			_, _ = d.reload(ctx) // It logs a refusal, and any other failure ends the daemon.
			notify(systemd.SdNotifyReady)
		case <-ctx.Done():
			return
		}
	}
}

func (d *daemon) reload(ctx context.Context) (reloaded, error) {
	d.changing.Lock()
	defer d.changing.Unlock()
	cfg, err := d.load()
	if err == nil && cfg.Gateway.StateDir != d.current().config.Gateway.StateDir {
		err = config.Problems{{Place: config.Place{File: cfg.File, Table: "[gateway]", Key: "state_dir"},
			Message: "cannot change while the gateway runs; stop it, move the folder, and start it again"}}
	}
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			d.log.Error("refused to reload, and runs on as before", "error", errors.New(strings.TrimSpace(line)))
		}
		return reloaded{Refusal: err.Error()}, nil
	}
	setup, warnings := d.prepare(cfg)
	if err := d.apply(ctx, cfg, setup); err != nil {
		return reloaded{}, err
	}
	d.log.Info("reloaded the configuration: " + size(cfg))
	return reloaded{Warnings: warnings, Size: size(cfg)}, nil
}

// apply goes on with another configuration, and needs d.changing held. It
// leaves nothing half done, even if ctx ends.
func (d *daemon) apply(ctx context.Context, cfg *config.Config, setup pipeline.Config) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.assistants.watch(cfg, &setup)
	old := d.parts
	end(old.uplinkTasks()...)
	for _, in := range old.ingests {
		in.Pause()
	}
	next := parts{config: cfg, sensors: sensors.New(cfg, d.live, d.log), posts: old.posts, commands: d.desk.Handle}
	next.sensors.Succeed(old.sensors)
	pipe, err := d.live.Reconfigure(context.WithoutCancel(ctx), setup)
	if err != nil {
		for _, in := range old.ingests {
			in.Drop()
		}
		d.parts.sensors = next.sensors
		return err
	}
	next.start(d.live, pipe, old.ingests, d.log)
	d.parts = next
	d.page.serve(cfg.HTTP)
	d.restartAssistants(cfg, setup.Rooms)
	return nil
}
