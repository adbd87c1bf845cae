package pipeline

import (
	"fmt"
	"log/slog"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/clock"
)

func TestAlertSurvivesRestartsAndRevisions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var journal strings.Builder
		config := testConfig("lab")
		config.Log = slog.New(slog.NewTextHandler(&journal, nil))
		config.Rooms[0].Timeout = time.Minute
		config.Rooms[0].Queries = []record.Query{
			{ID: "stale", Quantity: "co2", Function: record.Min, Span: 15 * time.Minute, Above: 1200, Below: math.Inf(-1), Hysteresis: 50},
		}
		g := newGateway(t, config)
		for i, co2 := range []float64{1300, 1300, 1300, 1180, 1100} {
			g.measure("lab", "co2", co2)
			sleep(2 * time.Minute)
			if i == 2 {
				g.measure("lab", "temperature", 21)
			}
			g.stop()
			sleep(3 * time.Minute)
			g = startGateway(t, g.path, config, clock.System(true))
		}
		var got []string
		for _, rec := range g.records() {
			got = append(got, fmt.Sprint(rec.Rev, rec.Queries))
		}
		want := "0 [{stale 1300 false}], 0 [{stale 1300 false}], 0 [{stale 1300 true}], 1 [{stale 1300 true}], 0 [{stale 1180 true}], 0 [{stale 1100 false}]"
		if strings.Join(got, ", ") != want {
			t.Errorf("got  %s\nwant %s", strings.Join(got, ", "), want)
		}
		if text := journal.String(); strings.Count(text, "\n") != 2 || !strings.Contains(text, "above 1200") || !strings.Contains(text, "within its limit") {
			t.Errorf("the journal has:\n%s", text)
		}
	})
}

func TestTimings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGateway(t, testConfig("lab"))
		slot := time.Now()
		g.measure("lab", "co2", 700)
		sleep(time.Second)
		g.measure("lab", "temperature", 21)
		sleep(20 * time.Second)
		if s, _ := g.Snapshot(t.Context()); !s.Oldest.Equal(slot) || s.Timings[0].Response != 0 || s.Written == 0 {
			t.Errorf("before the delivery: %+v", s)
		}
		deliver(g.pipeline.Outbox("fog"), 1)
		synctest.Wait()
		s, _ := g.Snapshot(t.Context())
		if got := s.Timings[0]; got.Wait != time.Second || got.Response != 21*time.Second || !s.Oldest.IsZero() ||
			s.Latencies.Wait.Counts[5] != 1 || s.Latencies.Service.Counts[0] != 1 || s.Latencies.Response.Counts[7] != 1 {
			t.Errorf("after it: %+v", s)
		}
	})
}
