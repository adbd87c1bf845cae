package fog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"roomgate/gateway/fog/internal/collector"
	"roomgate/gateway/fog/internal/sink"
	"roomgate/gateway/fog/internal/view"
	"roomgate/gateway/internal/web"
	"roomgate/gateway/record"
)

const (
	// mostCharted bounds the rooms whose day is held in memory.
	mostCharted = 2000
	keptTimings = 20
)

// webPage shows the collector. Its charts begin at the start of the process.
type webPage struct {
	daemon  *daemon
	version string

	mu      sync.Mutex
	rooms   map[view.Key]*chartedRoom
	timings []web.Timing
}

type chartedRoom struct {
	day     web.Day
	newest  time.Time
	queries record.Queries
}

// note takes a batch once the sinks have it.
func (p *webPage) note(records []sink.Record, service time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range records {
		rec := &records[i].Transaction
		if rec.Rev == 0 && !rec.Late {
			p.timings = append(p.timings[max(len(p.timings)+1-keptTimings, 0):], web.Timing{
				Room: rec.Room, Time: rec.Time, Wait: float64(rec.WaitMS) / 1000, Service: service.Seconds(), Response: max(time.Since(rec.Time), 0).Seconds(),
			})
		}
		key := view.Key{Gateway: rec.Gateway, Room: rec.Room}
		if p.rooms[key] == nil && len(p.rooms) < mostCharted {
			p.rooms[key] = &chartedRoom{}
		}
		// A record from a wrong clock must not push the day out.
		if room := p.rooms[key]; room != nil && time.Until(rec.Time) < p.daemon.StaleAfter {
			if room.day.Add(web.PointOf(rec)); !rec.Time.Before(room.newest) {
				room.newest, room.queries = rec.Time, rec.Queries
			}
		}
	}
}

func (p *webPage) Day(_ context.Context, gateway, room record.ID) ([]web.Point, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	charted := cmp.Or(p.rooms[view.Key{Gateway: gateway, Room: room}], &chartedRoom{})
	return slices.DeleteFunc(slices.Clone(charted.day.Points), func(p web.Point) bool { return time.Since(p.Time) > 24*time.Hour }), nil
}

func (p *webPage) Health(context.Context) error {
	if problem := p.daemon.collector.Status().Problem; problem != "" {
		return errors.New(problem)
	}
	return nil
}

func (p *webPage) Overview(context.Context) (web.Overview, error) {
	s := p.daemon.report()
	host, _ := os.Hostname() // The page does without a name.
	o := web.Overview{Program: "roomgate-fog", Name: host, Version: p.version, Time: time.Now().UTC()}
	if s.Problem != "" {
		o.Problems = append(o.Problems, s.Problem)
	}
	state := map[bool]string{true: "ok", false: "failing"}
	works := s.Broker.Connected && s.Broker.Problem == ""
	o.Links = append(o.Links, web.Part{Name: s.Broker.URL, Kind: "broker", State: state[works], OK: works, Detail: s.Broker.Problem})
	for _, sink := range s.Sinks {
		o.Links = append(o.Links, web.Part{Name: sink.Name, Kind: "sink", State: state[sink.Problem == ""], OK: sink.Problem == "", Detail: sink.Problem})
	}
	for _, g := range s.Gateways {
		o.Backlog += g.Missing
		o.Links = append(o.Links, web.Part{
			Name: string(g.ID), Kind: "gateway", State: string(g.Presence), OK: g.Presence == "online",
			Detail: fmt.Sprintf("%d records, %d missing, %d lost", g.Counters.Records, g.Missing, g.Lost),
		})
		for _, sensor := range g.Sensors {
			o.Sensors = append(o.Sensors, web.Part{
				Name: string(sensor.ID), Kind: sensor.Driver, State: sensor.Health, OK: sensor.Health == "ok", Detail: cmp.Or(sensor.Problem, "on "+string(g.ID)),
			})
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	o.Rooms, o.Timings = p.roomsOf(s.Site), slices.Clone(p.timings)
	return o, nil
}

func (p *webPage) roomsOf(site view.Site) (rooms []web.Room) {
	for _, building := range site.Buildings {
		for _, floor := range building.Floors {
			for _, r := range floor.RoomList {
				rooms = append(rooms, web.Room{
					Gateway: r.Gateway, Building: building.ID, Floor: floor.ID, ID: r.ID, Time: r.Time, Stale: r.Stale, Values: r.Values, Occupancy: r.Occupancy,
					Queries: cmp.Or(p.rooms[view.Key{Gateway: r.Gateway, Room: r.ID}], &chartedRoom{}).queries,
				})
			}
		}
	}
	return rooms
}

// Metrics' names and labels are a promise, like the fields of a record.
func (p *webPage) Metrics(_ context.Context, m *web.Metrics) error {
	s := p.daemon.report()
	m.Gauge("roomgate_fog_build_info", "The collector's version.", 1, web.Label{Name: "version", Value: p.version})
	m.Flag("roomgate_fog_broker_connected", "Whether the broker is connected.", s.Broker.Connected)
	for _, sink := range s.Sinks {
		m.Flag("roomgate_fog_sink_up", "Whether a sink takes records.", sink.Problem == "", web.Label{Name: "sink", Value: sink.Name})
	}
	m.Gauge("roomgate_fog_rooms", "Rooms in the view.", float64(s.Site.Rooms))
	m.Gauge("roomgate_fog_rooms_stale", "Those whose newest record is old.", float64(s.Site.StaleRooms))
	m.Gauge("roomgate_fog_people", "The estimated people in the rooms that are not.", float64(s.Site.People-s.Site.StalePeople))
	for _, g := range s.Gateways {
		gatewayMetrics(m, g)
	}
	return nil
}

func gatewayMetrics(m *web.Metrics, g collector.GatewayStatus) {
	id := web.Label{Name: "gateway", Value: string(g.ID)}
	m.Flag("roomgate_fog_gateway_online", "Whether a gateway's status is online.", g.Presence == "online", id)
	m.Counter("roomgate_fog_records_total", "Records written to the sinks.", g.Counters.Records, id)
	m.Counter("roomgate_fog_repeats_total", "Repeats that were dropped.", g.Counters.Repeats, id)
	m.Counter("roomgate_fog_refused_total", "Messages that were refused.", g.Counters.Refused, id)
	m.Gauge("roomgate_fog_records_missing", "Records that may still come.", float64(g.Missing), id)
	m.Gauge("roomgate_fog_records_lost", "Records that never will.", float64(g.Lost), id)
}
