package gateway

import (
	"slices"

	"roomgate/gateway/config"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/output/homeassistant"
)

// assistants are the publishers to Home Assistant.
type assistants struct {
	latest  homeassistant.Latest
	running []task
}

// watch has the pipeline show its records, if any uplink wants them.
func (a *assistants) watch(cfg *config.Config, setup *pipeline.Config) {
	if slices.ContainsFunc(cfg.Uplinks, func(up config.Uplink) bool { return up.HomeAssistant != "" }) {
		setup.OnRecord = a.latest.Note
	}
}

func (d *daemon) restartAssistants(cfg *config.Config) {
	d.assistants.stop()
	for _, up := range cfg.Uplinks {
		if up.HomeAssistant != "" {
			p := &homeassistant.Publisher{
				Uplink: up, Gateway: cfg.Gateway.ID, Version: d.version, Rooms: cfg.Rooms, Latest: &d.assistants.latest, Now: d.live.Now, Log: d.log,
			}
			d.assistants.running = append(d.assistants.running, launch(p.Run))
		}
	}
}

func (a *assistants) stop() {
	end(a.running...)
	a.running = nil
}
