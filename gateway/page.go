package gateway

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"roomgate/gateway/config"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/input/sensors"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/web"
	"roomgate/store"
)

// page shows the daemon on the web, if the configuration asks for that.
type page struct {
	daemon *daemon
	store  *store.Store
	config config.HTTP
	server *web.Server
}

// serve goes on, moves or stops. A port that is taken costs only the page.
func (p *page) serve(cfg config.HTTP) {
	if cfg == p.config && p.server != nil {
		return
	}
	p.server.Close()
	if p.config, p.server = cfg, nil; cfg.Listen == "" {
		return
	}
	var err error
	if p.server, err = web.Start(cfg.Listen, string(cfg.Password), p, p.daemon.log); err != nil {
		p.daemon.log.Error("runs without its status page until the next reload", "error", err)
	}
}

func (p *page) Health(ctx context.Context) error {
	_, err := p.daemon.live.Snapshot(ctx)
	return err
}

func (p *page) Overview(ctx context.Context) (web.Overview, error) {
	s, err := p.daemon.status(ctx)
	o := web.Overview{Program: "roomgate", Name: string(s.Gateway), Version: s.Version, Time: s.Time, Backlog: s.Backlog}
	if err != nil {
		return o, err
	}
	if !s.ClockTrusted {
		o.Problems = append(o.Problems, "The gateway's clock is not synchronised.")
	}
	if s.Store.Problem != "" {
		o.Problems = append(o.Problems, s.Store.Problem)
	}
	for _, room := range s.Rooms {
		o.Rooms = append(o.Rooms, web.Room{
			Gateway: s.Gateway, Building: room.Building, Floor: room.Floor, ID: room.ID, Time: room.Time,
			Stale: room.Stale, Values: room.Values, Occupancy: room.Occupancy, Queries: room.Queries,
		})
	}
	for _, sensor := range s.Sensors {
		o.Sensors = append(o.Sensors, web.Part{
			Name: string(sensor.ID), Kind: sensor.Driver, State: string(sensor.Health), OK: sensor.Health == sensors.OK,
			Detail: cmp.Or(sensor.Problem, cli.FormatValues(sensor.Values)),
		})
	}
	for _, in := range s.Ingests {
		o.Links = append(o.Links, in.part("ingest", ""))
	}
	for _, up := range s.Uplinks {
		o.Links = append(o.Links, up.part("uplink", fmt.Sprint(", backlog ", up.Backlog)))
	}
	for _, t := range s.snapshot.Timings {
		o.Timings = append(o.Timings, web.Timing{Room: t.Room, Time: t.Slot, Wait: t.Wait.Seconds(), Service: t.Service.Seconds(), Response: t.Response.Seconds()})
	}
	return o, nil
}

func (l linkStatus) part(kind, more string) web.Part {
	return web.Part{
		Name: string(l.Name), Kind: kind, State: l.state(), OK: l.Connected && l.Problem == "",
		Detail: strings.TrimSuffix(l.Broker+more+": "+l.Problem, ": "),
	}
}

func (p *page) Day(ctx context.Context, _, room record.ID) ([]web.Point, error) {
	var day web.Day
	now := p.daemon.live.Now()
	err := pipeline.History(p.store, room, now.Add(-24*time.Hour), now.Add(time.Second), func(rec *record.Transaction) error {
		day.Add(web.PointOf(rec))
		return ctx.Err()
	})
	return day.Points, err
}
