package gateway

import (
	"context"
	"slices"
	"time"

	"roomgate/gateway/config"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/model/record"
)

// commandTarget is the daemon as commands see it.
type commandTarget struct{ *daemon }

func (d commandTarget) Time() (now time.Time, trusted bool) {
	return d.live.Now(), d.clock.Read().Trusted
}

func (d commandTarget) Config() *config.Config { return d.current().config }

func (d commandTarget) PlanResend(ctx context.Context, room record.ID, from, before time.Time) (*pipeline.Resend, error) {
	return d.live.PlanResend(ctx, room, from, before)
}

// SetOutput keeps a reload from closing the bus under it.
func (d commandTarget) SetOutput(ctx context.Context, output record.ID, value float64) error {
	d.changing.Lock()
	defer d.changing.Unlock()
	return d.current().sensors.SetOutput(ctx, output, value)
}

// Change does not log again the warnings that the old configuration had.
func (d commandTarget) Change(ctx context.Context, derive func(*config.Config) (*config.Config, error)) (warnings []string, err error) {
	d.changing.Lock()
	defer d.changing.Unlock()
	old := d.Config()
	cfg, err := derive(old)
	if err != nil {
		return nil, err
	}
	for _, warning := range cfg.Warnings {
		if !slices.Contains(old.Warnings, warning) {
			warnings = append(warnings, warning.String())
		}
	}
	setup, badModels := pipeline.Configure(cfg.Site(), d.log)
	for _, bad := range badModels {
		warnings = append(warnings, cfg.ModelAt[bad.Room].Problem("%v", bad.Err).String()+standIn)
	}
	return warnings, d.apply(ctx, cfg, setup)
}
