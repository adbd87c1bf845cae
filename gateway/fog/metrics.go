package fog

import (
	"context"

	"roomgate/gateway/fog/internal/collector"
	"roomgate/gateway/internal/web"
	"roomgate/gateway/internal/wire"
)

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
	m.Flag("roomgate_fog_gateway_online", "Whether a gateway's status is online.", g.Presence == wire.Online, id)
	m.Counter("roomgate_fog_records_total", "Records written to the sinks.", g.Counters.Records, id)
	m.Counter("roomgate_fog_repeats_total", "Repeats that were dropped.", g.Counters.Repeats, id)
	m.Counter("roomgate_fog_refused_total", "Messages that were refused.", g.Counters.Refused, id)
	m.Gauge("roomgate_fog_records_missing", "Records that may still come.", float64(g.Missing), id)
	m.Gauge("roomgate_fog_records_lost", "Records that never will.", float64(g.Lost), id)
}
