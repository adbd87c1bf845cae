package planning

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/analysis/replay"
	"roomgate/gateway/analysis/trend"
	"roomgate/gateway/config"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
)

func defaults(t *testing.T) *config.Config {
	t.Helper()
	cfg, err := config.Parse("test.toml", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func readDelays(t *testing.T, csv string) (*replay.Recording, error) {
	s := replay.Source{Config: defaults(t), Files: []string{"-"}, Reader: trend.Options{Stdin: strings.NewReader(csv)}, Notes: io.Discard}
	return ReadDelays(t.Context(), s, time.Time{})
}

// slowCO2 has a slot for each delay, in seconds, of the CO2. One below zero
// never comes. The humidity is never late.
func slowCO2(t *testing.T, delays ...int) *replay.Recording {
	t.Helper()
	csv := "time,room,quantity,value,arrival\n"
	for i, delay := range delays {
		slot := time.Date(2026, 3, 2, 9, 5*i, 0, 0, time.UTC)
		csv += fmt.Sprintf("%s,lab,humidity,40,%[1]s\n", slot.Format(time.RFC3339))
		if delay >= 0 {
			csv += fmt.Sprintf("%s,lab,co2,500,%s\n", slot.Format(time.RFC3339), slot.Add(time.Duration(delay)*time.Second).Format(time.RFC3339))
		}
	}
	r, err := readDelays(t, csv)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func tune(t *testing.T, r *replay.Recording, o TuneOptions) Tuning {
	t.Helper()
	o.Progress = func(int, int) {}
	tuning, err := Tune(t.Context(), r, o)
	if err != nil {
		t.Fatal(err)
	}
	return tuning
}

func TestTuneFindsTheShortestTimeoutAndTheSlowSensor(t *testing.T) {
	got := tune(t, slowCO2(t, 2, 4, 17, 41), TuneOptions{Target: 0.75, Timeout: new(7 * time.Second)})
	if got.Target == nil || got.Target.TOML != `timeout = "17s"` || got.Target.MeanWait != 10 {
		t.Errorf("the advice is %+v, want 17s at a mean wait of 10s", got.Target)
	}
	complete := map[float64]float64{}
	for _, p := range got.Curve {
		complete[p.Timeout] = p.Complete
	}
	if complete[3] != 0.25 || complete[7] != 0.5 || complete[60] != 1 {
		t.Errorf("the curve is %v", complete)
	}
	if worst := got.Sensors[0]; worst.Quantity != "co2" || worst.Last != 1 || worst.Added != 16 || worst.P99Delay != 41 {
		t.Errorf("the slowest sensor is %+v", worst)
	}
}

func TestNoTimeoutBringsALostReading(t *testing.T) {
	if got := tune(t, slowCO2(t, 1, -1, 1, 1), TuneOptions{Target: 0.99}); got.Target != nil || got.Attainable != 0.75 || got.Sensors[0].Absent != 0.25 {
		t.Errorf("got %+v", got)
	}
}

func TestDelaysNeedAnArrivalColumn(t *testing.T) {
	if _, err := readDelays(t, "time,co2\n2026-03-02 09:00,500\n"); !cli.IsUsage(err) {
		t.Errorf("got %v", err)
	}
}

func TestPlanAddsTheWaitsInTheQueueAndTheGateway(t *testing.T) {
	// At half load, M/D/1 waits for half the service time.
	p := ForServers(10, 2, 100*time.Millisecond)
	if err := p.AddJoinWait(t.Context(), slowCO2(t, 1, 3)); err != nil {
		t.Fatal(err)
	}
	if p.Utilization != 0.5 || p.Wait != 0.05 || p.Join.Wait != 2 || math.Abs(float64(p.Total)-2.15) > 1e-9 {
		t.Errorf("got %+v and %+v", p.Queue, p.Join)
	}
}

func TestOverloadHasNoResponseTime(t *testing.T) {
	got, err := json.Marshal(ForServers(300, 1, 4*time.Millisecond))
	if err != nil || !strings.Contains(string(got), `"overloaded":true,"wait_s":null,"response_s":null`) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestEachTopologyHasAServerATopic(t *testing.T) {
	cfg := defaults(t)
	if _, err := ForRooms(cfg, 0, time.Millisecond); !cli.IsUsage(err) {
		t.Errorf("without rooms: %v", err)
	}
	for i, floor := range []record.ID{"1", "1", "2"} {
		cfg.Rooms = append(cfg.Rooms, record.Room{ID: record.ID(fmt.Sprint("r", i)), Floor: floor, Interval: time.Second, Quantities: []record.Quantity{"co2"}})
	}
	p, err := ForRooms(cfg, 6, 100*time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, q := range p.Queues() {
		got = append(got, fmt.Sprintf("%s %d %.0f/s %.1f", q.Topology, q.Servers, q.Rate, q.Utilization))
	}
	if want := "[building 1 6/s 0.6 floor 2 6/s 0.4 room 3 6/s 0.2 sensor 6 12/s 0.2]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
