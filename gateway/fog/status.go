package fog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"roomgate/gateway/fog/internal/collector"
	"roomgate/gateway/fog/internal/view"
	"roomgate/gateway/internal/control"
	"roomgate/gateway/internal/logs"
	"roomgate/gateway/record"
)

const statusMethod control.Method[struct{}, status] = "status"

// status is the report of `roomgate-fog status`. Fields may be added, never changed.
type status struct {
	Broker brokerStatus `json:"broker"`
	Shard  string       `json:"shard"`
	collector.Status
}

type brokerStatus struct {
	URL       string `json:"url"`
	Embedded  bool   `json:"embedded"`
	Connected bool   `json:"connected"`
	Problem   string `json:"problem,omitempty"`
}

func (d *daemon) status(_ context.Context, _ struct{}, send func(status) error) error {
	return send(d.report())
}

func (d *daemon) report() status {
	link := d.feed.Status()
	b := brokerStatus{link.Broker, d.embedded != nil, link.Connected, link.Problem}
	if b.Embedded {
		b.URL = d.embedded.Address().String()
	}
	return status{b, d.Shard.String(), d.collector.Status()}
}

// Status prints what the running collector knows, for people or as JSON.
func Status(ctx context.Context, options Options, asJSON bool, out io.Writer) error {
	s, err := options.load() // Its secrets may be closed to this user, and are not needed.
	if s.StateDir == "" {
		return cmp.Or[error](err, usageError{errors.New("--state-dir is missing; name the running collector's")})
	}
	err = statusMethod.Call(ctx, s.StateDir, struct{}{}, func(report status) error {
		if asJSON {
			return writeJSON(out, report)
		}
		_, err := io.WriteString(out, report.text())
		return err
	})
	if errors.Is(err, control.ErrNotRunning) {
		return notRunning(s.StateDir)
	}
	return err
}

func notRunning(stateDir string) error {
	return fmt.Errorf("no collector is running on %s; start it, or give the --config or --state-dir that it runs with", stateDir)
}

func writeJSON[Report any](out io.Writer, report Report) error {
	text, err := json.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(out, "%s\n", text)
	}
	return err
}

// page is tables, each aligned by itself.
type page struct{ *tabwriter.Writer }

func (p page) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = logs.Printable(fmt.Sprint(cell))
	}
	fmt.Fprintln(p, strings.Join(texts, "\t"))
}

func (s status) text() string {
	var text strings.Builder
	p := page{tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)}
	state := "connecting"
	if s.Broker.Connected {
		state = "connected"
	}
	p.row("Broker", fmt.Sprintf("%s, shard %s: %s", s.Broker.URL, s.Shard, cmp.Or(s.Broker.Problem, state)))
	for _, sink := range s.Sinks {
		p.row("Sink", sink.Name+": "+cmp.Or(sink.Problem, "ok"))
	}
	if s.Problem != "" {
		p.row("State", s.Problem)
	}
	p.row("This run", fmt.Sprintf("records %d, repeats %d, refused %d, waiting %d", s.Counters.Records, s.Counters.Repeats, s.Counters.Refused, s.Waiting))
	p.places(s.Site)
	p.gateways(s.Gateways)
	p.sensors(s.Gateways)
	p.Flush()
	return text.String()
}

func (p page) places(site view.Site) {
	sum := func(name record.ID, s view.Sum) {
		p.row(name, s.People, fmt.Sprintf("%d of %d", s.Occupied, s.Rooms), fmt.Sprintf("rooms %d, people %d", s.StaleRooms, s.StalePeople))
	}
	p.row()
	p.row("PLACE", "PEOPLE", "OCCUPIED", "STALE")
	sum("all", site.Sum)
	for _, building := range site.Buildings {
		sum(building.ID, building.Sum)
		for _, floor := range building.Floors {
			sum("  floor "+floor.ID, floor.Sum)
			for _, room := range floor.RoomList {
				p.room(room)
			}
		}
	}
}

func (p page) room(room view.Room) {
	yesNo := map[bool]string{true: "yes", false: "no"}
	people, occupied := "-", "-"
	if o := room.Occupancy; o != nil {
		people, occupied = fmt.Sprint(o.Count), yesNo[o.Occupied]
	}
	p.row("    "+room.ID, people, occupied, fmt.Sprintf("%s (%s, %s)", yesNo[room.Stale], clock(room.Time), room.Gateway))
}

func (p page) gateways(gateways []collector.GatewayStatus) {
	p.row()
	p.row("GATEWAY", "STATUS", "HEARD", "RECORDS", "REPEATS", "REFUSED", "LOST", "MISSING")
	for _, g := range gateways {
		missing := fmt.Sprint(g.Missing)
		if g.Missing > 0 {
			missing += " (seq " + g.Holes.String() + ")"
		}
		p.row(g.ID, g.Presence, clock(g.Heard), g.Counters.Records, g.Counters.Repeats, g.Counters.Refused, g.Lost, missing)
	}
}

func (p page) sensors(gateways []collector.GatewayStatus) {
	p.row()
	p.row("SENSOR", "GATEWAY", "DRIVER", "ROOMS", "QUANTITIES", "HEALTH")
	for _, g := range gateways {
		for _, s := range g.Sensors {
			p.row(s.ID, g.ID, s.Driver, list(s.Rooms), list(s.Quantities), strings.TrimSuffix(s.Health+": "+s.Problem, ": "))
		}
	}
}

func list[Name ~string](names []Name) string { return strings.Trim(fmt.Sprint(names), "[]") }

func clock(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.Local().Format(time.DateTime)
}
