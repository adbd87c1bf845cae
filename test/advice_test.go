package test

import (
	"encoding/xml"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

type curvePoint struct {
	Timeout  float64  `json:"timeout_s"`
	Complete float64  `json:"complete"`
	MeanWait float64  `json:"mean_wait_s"`
	P99Wait  float64  `json:"p99_wait_s"`
	Changed  *float64 `json:"estimate_changed"`
	TOML     string
}

type tuning struct {
	Curve   []curvePoint
	Target  curvePoint
	Sensors []struct {
		Quantity, Sensor string
		Last             float64
		Added            float64 `json:"added_wait_s"`
	}
}

// slowCO2 is 100 slots whose temperature comes at once, and whose CO2 takes
// 1 s more in each.
func slowCO2(t *testing.T) string {
	text := "time,room,quantity,value,arrival\n"
	for i := range 100 {
		slot := time.Date(2026, 3, 2, 0, 5*i, 0, 0, time.UTC)
		text += fmt.Sprintf("%s,lab,temperature,21,%[1]s\n%[1]s,lab,co2,%d,%s\n",
			slot.Format(time.RFC3339), 450+i%10*60, slot.Add(time.Duration(i+1)*time.Second).Format(time.RFC3339))
	}
	return writeFile(t, filepath.Join(t.TempDir(), "delays.csv"), text)
}

func TestTune(t *testing.T) {
	t.Parallel()
	file := slowCO2(t)
	got := parseJSON[tuning](roomgate(t, "tune", "--json", "--target", "83%", file))
	for _, p := range got.Curve {
		whole := min(math.Floor(p.Timeout), 100)
		if mean := (whole*(whole+1)/2 + (100-whole)*p.Timeout) / 100; p.Complete != whole/100 || math.Abs(p.MeanWait-mean) > 1e-9 || p.P99Wait != min(p.Timeout, 99) {
			t.Errorf("%+v, want %v %% whole and a mean wait of %v", p, whole, mean)
		}
	}
	if first, last := got.Curve[0], got.Curve[len(got.Curve)-1]; first.Complete != 0 || last.Complete != 1 || got.Target.TOML != `timeout = "1m23s"` {
		t.Errorf("the curve runs from %+v to %+v, and the advice is %+v", first, last, got.Target)
	}
	if worst := got.Sensors[0]; worst.Quantity != "co2" || math.Abs(worst.Last-1)+math.Abs(worst.Added-50.5) > 1e-9 {
		t.Errorf("it blames %+v", got.Sensors)
	}
	roomgate(t, "tune", "--target", "0.83", file).expect(0, "████", "lab co2", "[ordering]\ntimeout = \"1m23s\"\n")

	svg := filepath.Join(t.TempDir(), "curve.svg")
	roomgate(t, "tune", "--svg", svg, file).expect(0, "TIMEOUT")
	drawn, _ := os.ReadFile(svg)
	if printed := roomgate(t, "tune", "--svg", file).expect(0).stdout; printed != string(drawn) || xml.Unmarshal(drawn, new(struct{})) != nil {
		t.Errorf("the chart is:\n%s", drawn)
	}

	text, _ := os.ReadFile(file)
	lossy := writeFile(t, file+".lossy.csv", strings.ReplaceAll(string(text), ",co2,450,", ",co2,,"))
	roomgate(t, "tune", "--target", "99%", lossy).expect(1, "the most is 90 %")
	roomgate(t, "tune", "--target", "soon", file).expect(2, "--target")
	roomgate(t, "tune", writeFile(t, file+".bare.csv", "time,co2\n2026-03-02 09:00,500\n")).expect(2, "no arrival column")
}

func TestTuneWithModel(t *testing.T) {
	t.Parallel()
	dir, room := t.TempDir(), newClassroom(time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), 15*time.Minute)
	model := filepath.Join(dir, "lab.model")
	roomgate(t, "train", "--out", model, "--timetable", writeFile(t, filepath.Join(dir, "t.csv"), room.bookings), writeFile(t, filepath.Join(dir, "r.csv"), room.readings)).expect(0)
	curve := parseJSON[tuning](roomgate(t, "tune", "--json", "--model", model, slowCO2(t))).Curve
	if first, last := curve[0].Changed, curve[len(curve)-1].Changed; first == nil || *first == 0 || *last != 0 {
		t.Errorf("the curve is %+v", curve)
	}
}

func TestTuneAndPlanFromTheGateway(t *testing.T) {
	t.Parallel()
	fog := startFog(t)
	g := newGateway(t, "[ordering]\ninterval = '1s'\ntimeout = '1h'\n"+uplinkTo(fog.url)+wirelessRoom(fog.url, "co2", "humidity")).start().subscribed()
	g.command("tune").expect(1, "no readings")
	sensors, first := newPublisher(t, fog.url), time.Now().Add(-time.Minute).Truncate(time.Second)
	for _, q := range []string{"humidity", "co2"} {
		for i := range 5 {
			sensors.reading("in/"+q, first.Add(time.Duration(i)*time.Second), 100)
		}
		g.statusUntil(q, func(s status) bool { return s.Waiting.InMemory == 5 || s.Counters["used"] == 10 })
	}
	fog.stdout.records(5)
	got := parseJSON[tuning](g.command("tune", "--json"))
	if got.Sensors[0].Sensor != "lab-co2" || got.Curve[0].Complete != 0 || got.Curve[len(got.Curve)-1].Complete != 1 {
		t.Errorf("got %+v", got)
	}
	g.command("plan").expect(0, "building", "sensor", "for its last reading", "outage of about")
}

type planned struct {
	Topology    string
	Servers     int
	Rate        float64
	Utilization float64
	Overloaded  bool
	Response    *float64 `json:"response_s"`
	OutageDays  float64  `json:"outage_days"`
	Topologies  []planned
	Join        struct {
		Wait float64 `json:"wait_s"`
	}
}

func TestPlan(t *testing.T) {
	t.Parallel()
	p := parseJSON[planned](roomgate(t, "plan", "--json", "--rate", "262", "--service", "3.9459ms", "--servers", "6"))
	if math.Abs(*p.Response-0.004356616) > 1e-9 || math.Abs(p.Utilization-262*3.9459e-3/6) > 1e-12 {
		t.Errorf("got %+v", p)
	}
	if p := parseJSON[planned](roomgate(t, "plan", "--json", "--rate", "300", "--service", "4ms")); !p.Overloaded || p.Response != nil {
		t.Errorf("got %+v", p)
	}
	roomgate(t, "plan", "--rate", "300", "--service", "4ms").expect(0, "overloaded", "under 3.33 ms")
	roomgate(t, "plan", "--rate", "-1").expect(2, "--rate")

	toml := "quota = '64 MiB'\n"
	for i := range 6 {
		toml += fmt.Sprintf("[[room]]\nid = 'r%d'\nfloor = %d\ninterval = '1s'\n[[sensor]]\nid = 's%[1]d'\nroom = 'r%[1]d'\ndriver = 'sim'\nread.co2 = {}\nread.humidity = {}\n", i, i/4)
	}
	g := newGateway(t, toml)
	p = parseJSON[planned](g.command("plan", "--json", "--service", "100ms"))
	var got []string
	for _, q := range p.Topologies {
		got = append(got, fmt.Sprintf("%s %d %.0f/s %.1f", q.Topology, q.Servers, q.Rate, q.Utilization))
	}
	if want := "[building 1 6/s 0.6 floor 2 6/s 0.4 room 6 6/s 0.1 sensor 18 18/s 0.1]"; fmt.Sprint(got) != want || p.OutageDays < 0.3 || p.OutageDays > 0.45 {
		t.Errorf("got %s and %v days, want %s and about 0.37", got, p.OutageDays, want)
	}
	g.command("plan", "--rate", "300", "--service", "4ms").expect(0, "building is overloaded", "Response against", "leaves out the wait")
}

func TestPlanPredictsTheWaitOfLaterReadings(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"umts-1", "umts-3"} {
		text, err := os.ReadFile(sharedData(t, "late/"+name+".csv"))
		if err != nil {
			t.Fatal(err)
		}
		header, rows, _ := strings.Cut(string(text), "\n")
		early, late := header+"\n", header+"\n"
		var halves [2]strings.Builder
		for row := range strings.Lines(rows) {
			if row < "2014-11-10T12:58:20" { // Five of the ten minutes.
				halves[0].WriteString(row)
			} else {
				halves[1].WriteString(row)
			}
		}
		dir := t.TempDir()
		early, late = writeFile(t, filepath.Join(dir, "early.csv"), early+halves[0].String()), writeFile(t, filepath.Join(dir, "late.csv"), late+halves[1].String())
		for timeout, within := range map[string]float64{"200ms": 0.10, "500ms": 0.15} {
			predicted := parseJSON[planned](roomgate(t, "plan", "--json", "--rate", "4", "--interval", "500ms", "--timeout", timeout, early)).Join.Wait
			var waited, n float64
			for _, rec := range roomgate(t, "replay", "--interval", "500ms", "--timeout", timeout, late).expect(0).records() {
				if rec.Rev == 0 {
					waited, n = waited+float64(rec.WaitMS)/1000, n+1
				}
			}
			t.Logf("%s at %s: predicted %.1f ms, measured %.1f ms over %v", name, timeout, predicted*1000, waited/n*1000, n)
			if math.Abs(predicted/(waited/n)-1) > within {
				t.Errorf("that is not within %v", within)
			}
		}
	}
}

func TestPlanKnowsSilenceAndEmptySlots(t *testing.T) {
	t.Parallel()
	for name, lost := range map[string]func(slot int, q string) bool{
		"a sensor dies":          func(slot int, q string) bool { return slot >= 20 && q == "co2" },
		"every fourth slot lost": func(slot int, _ string) bool { return slot%4 == 3 },
	} {
		text := "time,room,quantity,value,arrival\n"
		for i := range 100 {
			for _, q := range []string{"co2", "light"} {
				if stamp := time.Date(2026, 3, 2, 0, 5*i, 0, 0, time.UTC).Format(time.RFC3339); !lost(i, q) {
					text += fmt.Sprintf("%s,lab,%s,500,%[1]s\n", stamp, q)
				}
			}
		}
		file, waited := writeFile(t, filepath.Join(t.TempDir(), "lossy.csv"), text), 0.0
		records := roomgate(t, "replay", file).expect(0).records()
		for _, rec := range records {
			waited += float64(rec.WaitMS) / 1000 / float64(len(records))
		}
		if predicted := parseJSON[planned](roomgate(t, "plan", "--json", "--rate", "1", file)).Join.Wait; math.Abs(predicted/waited-1) > 0.01 {
			t.Errorf("%s: predicted %v s, measured %v s", name, predicted, waited)
		}
	}
}
