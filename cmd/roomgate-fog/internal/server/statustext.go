package server

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"roomgate/cmd/roomgate-fog/internal/collector"
	"roomgate/cmd/roomgate-fog/internal/site"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/text"
)

// tables aligns each table by itself; an empty row ends one.
type tables struct{ *tabwriter.Writer }

func (t tables) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = text.Printable(fmt.Sprint(cell))
	}
	fmt.Fprintln(t, strings.Join(texts, "\t"))
}

func (s status) text() string {
	var text strings.Builder
	t := tables{tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)}
	state := "connecting"
	if s.Broker.Connected {
		state = "connected"
	}
	t.row("Broker", fmt.Sprintf("%s, shard %s: %s", s.Broker.URL, s.Shard, cmp.Or(s.Broker.Problem, state)))
	for _, sink := range s.Sinks {
		t.row("Sink", sink.Name+": "+cmp.Or(sink.Problem, sink.Explain(), "ok"))
	}
	if s.Problem != "" {
		t.row("State", s.Problem)
	}
	t.row("This run", fmt.Sprintf("records %d, repeats %d, refused %d, waiting %d", s.Counters.Records, s.Counters.Repeats, s.Counters.Refused, s.Waiting))
	t.queue(s.Broker.Queue)
	t.places(s.Site)
	t.gateways(s.Gateways)
	t.sensors(s.Gateways)
	t.Flush()
	return text.String()
}

func (t tables) places(all site.Site) {
	sum := func(name record.ID, s site.Sum) {
		people, occupied := "-", "-"
		if s.People != nil {
			people, occupied = fmt.Sprint(*s.People), fmt.Sprintf("%d of %d", s.Occupied, s.Rooms-s.StaleRooms)
		}
		t.row(name, people, occupied, leftOut(s))
	}
	t.row()
	t.row("PLACE", "PEOPLE", "OCCUPIED", "LEFT OUT")
	sum("all", all.Sum)
	for _, building := range all.Buildings {
		sum(building.ID, building.Sum)
		for _, floor := range building.Floors {
			sum("  floor "+floor.ID, floor.Sum)
			for _, room := range floor.RoomList {
				t.room(room)
			}
		}
	}
}

func leftOut(s site.Sum) string {
	var counts []string
	if s.StaleRooms > 0 {
		counts = append(counts, fmt.Sprint(s.StaleRooms, " stale"))
	}
	if s.GoneRooms > 0 {
		counts = append(counts, fmt.Sprint(s.GoneRooms, " gone"))
	}
	return cmp.Or(strings.Join(counts, ", "), "none")
}

func (t tables) room(room site.RoomStatus) {
	people, occupied, state := "-", "-", "no"
	switch o := room.Occupancy; {
	case room.Gone:
		state = "gone"
	case room.Stale:
		state = "stale"
	case o != nil:
		people, occupied = fmt.Sprint(o.Count), map[bool]string{true: "yes", false: "no"}[o.Occupied]
	}
	t.row("    "+room.ID, people, occupied, fmt.Sprintf("%s (%s, %s)", state, localTime(room.Time), room.Gateway))
}

func (t tables) gateways(gateways []collector.GatewayStatus) {
	t.row()
	t.row("GATEWAY", "STATUS", "HEARD", "RECORDS", "REPEATS", "REFUSED", "LOST", "MISSING")
	for _, g := range gateways {
		missing := fmt.Sprint(g.Missing)
		if g.Missing > 0 {
			missing += " (seq " + g.Holes.String() + ")"
		}
		t.row(g.ID, g.Presence, localTime(g.Heard), g.Counters.Records, g.Counters.Repeats, g.Counters.Refused, g.Lost, missing)
	}
}

func (t tables) sensors(gateways []collector.GatewayStatus) {
	t.row()
	t.row("SENSOR", "GATEWAY", "DRIVER", "ROOMS", "QUANTITIES", "HEALTH")
	for _, g := range gateways {
		for _, s := range g.Sensors {
			t.row(s.ID, g.ID, s.Driver, list(s.Rooms), list(s.Quantities), strings.TrimSuffix(string(s.Health)+": "+s.Problem, ": "))
		}
	}
}

func list[Name ~string](names []Name) string { return strings.Trim(fmt.Sprint(names), "[]") }

func localTime(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.Local().Format(time.DateTime)
}
