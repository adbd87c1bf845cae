package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"roomgate/gateway/config"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/disk"
)

// change saves what derive makes of the running configuration, and then applies
// it. If either fails, the changes on disk are as they were.
func (x *Executor) change(ctx context.Context, derive func(*config.Config) (*config.Config, error)) (warnings []string, err error) {
	var replaced *config.Config
	warnings, err = x.gateway.Change(ctx, func(running *config.Config) (*config.Config, error) {
		next, err := derive(running)
		if err != nil {
			return nil, err
		}
		replaced = running
		return next, save(next)
	})
	if err != nil && replaced != nil {
		if undoErr := save(replaced); undoErr != nil && undoErr.Error() != err.Error() {
			err = errors.Join(err, undoErr)
		}
	}
	return warnings, err
}

func save(cfg *config.Config) error {
	if err := disk.Replace(cfg.Gateway.ChangesFile(), cfg.Changes.Encode()); err != nil {
		return fmt.Errorf("the change cannot be saved: %w; check the gateway's disk with `df` and `dmesg`", err)
	}
	return nil
}

func (x *Executor) deploy(ctx context.Context, toml string) (r result, err error) {
	r.Warnings, err = x.change(ctx, func(running *config.Config) (next *config.Config, err error) {
		next, r.Sensor, err = running.WithSensor(toml)
		return next, err
	})
	return r, err
}

func (x *Executor) remove(ctx context.Context, id record.ID) (result, error) {
	warnings, err := x.change(ctx, func(running *config.Config) (*config.Config, error) {
		switch {
		case running.Changes.Deploys(id):
			return running.WithoutSensor(id)
		case running.HasSensor(id):
			return nil, fmt.Errorf("sensor %q was not deployed but is in the gateway's configuration; send pause_sensor, or take it out of %s or conf.d and reload", id, running.File)
		}
		return nil, noSuchSensor(id)
	})
	return result{Sensor: id, Warnings: warnings}, err
}

func (x *Executor) pause(ctx context.Context, id record.ID, paused bool) (result, error) {
	warnings, err := x.change(ctx, func(running *config.Config) (*config.Config, error) {
		// The pause of a sensor that has left the files can still be lifted.
		if !running.HasSensor(id) && !slices.Contains(running.Changes.Paused, id) {
			return nil, noSuchSensor(id)
		}
		return running.With(running.Changes.WithPause(id, paused))
	})
	return result{Sensor: id, Warnings: warnings}, err
}

func noSuchSensor(id record.ID) error {
	return fmt.Errorf("the gateway runs no sensor %q; the command describe lists its sensors", id)
}
