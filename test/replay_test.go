package test

import (
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"roomgate/gateway/model/record"
)

func countWhole(records []record.Transaction) (transactions, whole, values int) {
	for _, rec := range records {
		if rec.Rev > 0 {
			continue
		}
		measured := len(rec.Values) - len(rec.Held)
		transactions += min(measured, 1)
		values += measured
		if measured == 4 && len(rec.Missing) == 0 {
			whole++
		}
	}
	return transactions, whole, values
}

// replayAtAnyBuffer also checks that a tiny buffer changes no byte.
func replayAtAnyBuffer(t *testing.T, args ...string) result {
	t.Helper()
	usual := roomgate(t, append([]string{"replay"}, args...)...).expect(0)
	if tiny := roomgate(t, append([]string{"replay", "--buffer", "4"}, args...)...).expect(0); tiny.stdout != usual.stdout {
		t.Errorf("%s: the records differ at --buffer 4", args)
	}
	return usual
}

func TestReplayCherryParkes(t *testing.T) {
	t.Parallel()
	r := replayAtAnyBuffer(t, sharedData(t, "late/cherry-parkes.csv")).expect(0, " 303 duplicate")
	if transactions, whole, values := countWhole(r.records()); transactions != 345 || whole != 15 || values != 465 {
		t.Errorf("%d transactions with %d values, %d whole; want 345, 465 and 15", transactions, values, whole)
	}
}

func TestReplayMobileNetworkDelays(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		file, timeout string
		whole, within float64
	}{
		{"umts-1", "6s", 1, 0}, {"umts-3", "6s", 1, 0},
		{"umts-1", "100ms", 0.55, 0.01}, {"umts-1", "200ms", 0.90, 0.01}, {"umts-1", "500ms", 0.99, 0.01},
	} {
		records := replayAtAnyBuffer(t, sharedData(t, "late/"+tc.file+".csv"), "--interval", "500ms", "--timeout", tc.timeout).records()
		if transactions, whole, _ := countWhole(records); transactions != 2400 || math.Abs(float64(whole)/2400-tc.whole) > tc.within {
			t.Errorf("%s at %s: %d of %d are whole, want %v of 2400", tc.file, tc.timeout, whole, transactions, tc.whole)
		}
	}
}

func TestReplayWideFileWithConfiguration(t *testing.T) {
	t.Parallel()
	g := newGateway(t, wirelessRoom("tcp://127.0.0.1:1", "co2", "humidity")+"hold = '10m'\n")
	file := writeFile(t, filepath.Join(g.dir, "wide.csv"), "time,co2,humidity\n"+
		"2026-03-02 09:10,700,\n2026-03-02 09:00,500,41\n2026-03-02 09:05,7,\n2026-03-02 09:15,800,\n")
	var got []string
	for _, rec := range g.command("replay", "--room", "lab", file).expect(0, "1 invalid", "outside the plausible").records() {
		got = append(got, fmt.Sprint(rec.Building, " ", rec.Time.Format("15:04 "), rec.Values, rec.Held, rec.Missing))
	}
	want := "[cp 09:00 [{co2 500} {humidity 41}] [] [] cp 09:05 [{humidity 41}] [{humidity 300}] [co2] " +
		"cp 09:10 [{co2 700} {humidity 41}] [{humidity 600}] [] cp 09:15 [{co2 800}] [] [humidity]]"
	if fmt.Sprint(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestReplayPublishes(t *testing.T) {
	t.Parallel()
	fog := startFog(t)
	g := newGateway(t, uplinkTo(fog.url))
	file := writeFile(t, filepath.Join(g.dir, "long.csv"), "time,room,quantity,value\n2026-03-02T09:00:00Z,lab,co2,500\n2026-03-02T09:05:00Z,lab,co2,600\n")
	printed := g.command("replay", "--publish", file).expect(0).stdout
	if records := fog.stdout.records(2); records[0].Gateway != "gw-replay" || fog.stdout.String()+"\n" != printed {
		t.Errorf("printed\n%spublished\n%s", printed, fog.stdout)
	}
}
