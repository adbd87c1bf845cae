package gateway

import (
	"context"
	"log/slog"
	"slices"

	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/ingest"
	"roomgate/gateway/internal/pipeline"
	"roomgate/gateway/internal/sensors"
	"roomgate/gateway/internal/uplink"
)

// parts are what runs around the pipeline under one configuration.
type parts struct {
	config  *config.Config
	sensors *sensors.Set
	ingests []runningIngest
	uplinks []runningUplink
}

type runningIngest struct {
	*ingest.Ingest
	task
	config config.Ingest
}

type runningUplink struct {
	*uplink.Uplink
	task
	config config.Uplink
	outbox *pipeline.Outbox
}

// task is a goroutine that can be told to end.
type task struct {
	cancel context.CancelFunc
	done   chan struct{}
}

func launch(run func(context.Context)) task {
	ctx, cancel := context.WithCancel(context.Background())
	t := task{cancel, make(chan struct{})}
	go func() {
		defer close(t.done)
		run(ctx)
	}()
	return t
}

// end stops tasks side by side, and waits for them all.
func end(tasks ...task) {
	for _, t := range tasks {
		t.cancel()
	}
	for _, t := range tasks {
		<-t.done
	}
}

// start takes over those of the paused ingests whose connection would be the
// same, and ends the others.
func (p *parts) start(pipe *pipeline.Pipeline, paused []runningIngest, log *slog.Logger) {
	p.sensors.Start()
	for _, in := range paused {
		if !slices.ContainsFunc(p.config.Ingests, in.serves) {
			in.Drop()
			end(in.task)
		}
	}
	for _, cfg := range p.config.Ingests {
		subscribers := p.sensors.On(cfg.Name)
		if i := slices.IndexFunc(paused, func(in runningIngest) bool { return in.serves(cfg) }); i >= 0 {
			paused[i].Resume(subscribers.Filters, subscribers.Deliver)
			p.ingests = append(p.ingests, paused[i])
		} else {
			in := ingest.New(cfg, subscribers.Filters, subscribers.Deliver, log)
			p.ingests = append(p.ingests, runningIngest{in, launch(in.Run), cfg})
		}
	}
	for _, cfg := range p.config.Uplinks {
		outbox := pipe.Outbox(cfg.Name)
		up := uplink.New(cfg, outbox, outbox.Place(), log)
		p.uplinks = append(p.uplinks, runningUplink{up, launch(up.Run), cfg, outbox})
	}
}

func (in runningIngest) serves(cfg config.Ingest) bool {
	return in.config.Name == cfg.Name && in.config.Broker == cfg.Broker && in.config.Login.Equal(cfg.Login)
}

func (p *parts) uplinkTasks() (tasks []task) {
	for _, up := range p.uplinks {
		tasks = append(tasks, up.task)
	}
	return tasks
}

func (p *parts) stop() {
	tasks := p.uplinkTasks()
	for _, in := range p.ingests {
		tasks = append(tasks, in.task)
	}
	end(tasks...)
	p.sensors.Stop()
}
