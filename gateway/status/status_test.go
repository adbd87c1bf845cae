package status

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/drivers/all"
	"roomgate/gateway/config"
	"roomgate/gateway/core/history"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/input/sensors"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/clock"
	"roomgate/gateway/web"
	"roomgate/store"
)

const labAndHall = `
gateway.id = "gw"
[[room]]
id = "lab"
volume = 90
[[room]]
id = "hall"
volume = 900
[[sensor]]
id = "lab-air"
room = "lab"
driver = "sim"
read.co2 = {}
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// running returns a gateway without brokers, in virtual time.
func running(t *testing.T) Source {
	log := slog.New(slog.DiscardHandler)
	cfg, err := config.Parse("a.toml", []byte(labAndHall), all.Drivers())
	must(t, err)
	st, err := history.OpenStore(t.TempDir(), store.Scratch, log)
	must(t, err)
	setup, _ := pipeline.Configure(cfg.Site(), log)
	p, err := pipeline.Open(setup, st)
	must(t, err)
	source := Source{Config: cfg, Clock: clock.System(true)}
	source.Live = pipeline.NewLive(p, source.Clock)
	source.Sensors = sensors.New(cfg, source.Live, log)
	source.Sensors.Start()
	stopped := make(chan error)
	go func() { stopped <- source.Live.Run(t.Context()) }()
	t.Cleanup(func() {
		source.Sensors.Stop()
		must(t, errors.Join(<-stopped, st.Close()))
	})
	return source
}

func TestEveryViewAgreesWithTheSnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := running(t)
		time.Sleep(12 * time.Minute)
		s, err := source.Snapshot(t.Context())
		must(t, err)
		if lab, hall := s.Rooms[0], s.Rooms[1]; lab.Stale || len(lab.Values) != 1 || !hall.Stale || s.Sensors[0].Health != record.OK {
			t.Errorf("%+v", s.Status)
		}
		if want := fmt.Sprintf("2 rooms, 1 of 1 sensor healthy, backlog %d, no uplink", s.Backlog); s.Backlog == 0 || s.Summary() != want {
			t.Errorf("the summary is %q, want %q", s.Summary(), want)
		}

		page := &Page{Source: func() Source { return source }}
		overview, err := page.Overview(t.Context())
		if err != nil || overview.Backlog != s.Backlog || !slices.Equal(overview.Rooms[0].Values, s.Rooms[0].Values) {
			t.Errorf("the page has %+v, %v", overview, err)
		}
		var metrics web.Metrics
		must(t, page.Metrics(t.Context(), &metrics))
		if want := fmt.Sprintf("roomgate_backlog_records %d\n", s.Backlog); !strings.Contains(metrics.String(), want) {
			t.Errorf("no %q in\n%s", want, &metrics)
		}
		if want := fmt.Sprintf("roomgate_room_people{room=\"lab\"} %d\n", s.Rooms[0].Occupancy.Count); !strings.Contains(metrics.String(), want) {
			t.Errorf("no %q in\n%s", want, &metrics)
		}
		if d := Describe(source.Config, source.Sensors)[0].Describe(); d.Health != record.OK || d.Rooms[0].Interval != 5*time.Minute {
			t.Errorf("the descriptor is %+v", d)
		}
	})
}

func TestCheckPutsAMissingModelOnItsLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.toml")
	must(t, os.WriteFile(path, []byte("gateway.state_dir = 'state'\n[[room]]\nid = 'lab'\nmodel = 'lab.model'"), 0o600))
	report, err := Check(t.Context(), path, false)
	if err == nil || report.OK || len(report.Errors) != 1 || report.Errors[0].Line != 4 || !strings.Contains(report.Errors[0].Message, "does not exist") {
		t.Errorf("%+v, %v", report, err)
	}
}
