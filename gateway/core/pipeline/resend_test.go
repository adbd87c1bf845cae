package pipeline

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/gateway/model/record"
)

// fillHistory has every room produce so many slots.
func (g *gateway) fillHistory(slots int, rooms ...record.ID) {
	for i := range slots {
		for _, room := range rooms {
			g.Submit(Input{Events: []Event{{Room: room, Quantity: "co2", Number: float64(500 + i)}, {Room: room, Quantity: "temperature", Number: 21}}})
		}
		sleep(interval)
	}
}

func (g *gateway) planAll(room record.ID) *Resend {
	g.t.Helper()
	plan, err := g.PlanResend(g.t.Context(), room, time.Time{}, time.Now().AddDate(1000, 0, 0))
	if err != nil {
		g.t.Fatal(err)
	}
	return plan
}

func TestResendKeepsAllButTheSeq(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGateway(t, testConfig("lab", "gone"))
		slot := time.Now()
		g.measure("gone", "co2", 700)
		sleep(interval)
		g.Submit(Input{Events: []Event{{Room: "gone", Quantity: "temperature", Stamp: slot, Number: 21}}})
		g.fillHistory(1, "lab")
		if _, err := g.Reconfigure(t.Context(), testConfig("lab")); err != nil {
			t.Fatal(err)
		}
		if queued, err := g.planAll("gone").Run(t.Context(), "fog"); queued != 1 || err != nil {
			t.Fatalf("queued %d: %v", queued, err)
		}
		records := g.records()
		want := records[1]
		want.Seq = 4
		if want.Rev != 1 || want.Occupancy == nil || !reflect.DeepEqual(records[3], want) {
			t.Errorf("resent %+v, want %+v", records[3], want)
		}
	})
}

func TestResendGoesAtTheUplinksPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGateway(t, testConfig("lab"))
		g.fillHistory(450, "lab")
		outbox := g.pipeline.Outbox("fog")
		deliver(outbox, 450)
		plan := g.planAll("")
		go func() {
			if queued, err := plan.Run(t.Context(), "fog"); queued != 400 || err == nil || !strings.Contains(err.Error(), "does not deliver") {
				t.Errorf("queued %d of %d: %v", queued, plan.Records, err)
			}
		}()
		expectBacklog := func(want uint64) {
			t.Helper()
			sleep(time.Minute)
			if outbox.Backlog() != want {
				t.Errorf("the backlog is %d, want %d", outbox.Backlog(), want)
			}
		}
		expectBacklog(200)
		g.fillHistory(1, "lab")
		expectBacklog(201)
		deliver(outbox, 651)
		expectBacklog(200)
		sleep(resendPatience)
	})
}

func TestResendSparesABacklogThatPressesOnTheQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := testConfig("lab")
		config.Quota, config.Uplinks = 2<<20, []record.ID{"fog", "dead"}
		g := newGateway(t, config)
		g.fillHistory(100, "lab")
		for round := 0; ; round++ {
			deliver(g.pipeline.Outbox("fog"), uint64(100+100*round))
			plan, err := g.PlanResend(t.Context(), "", time.Time{}, time.Now())
			if err == nil {
				_, err = plan.Run(t.Context(), "fog")
			}
			if errors.Is(err, errBacklog) && round > 0 {
				break
			} else if err != nil || round > 100 {
				t.Fatalf("round %d: %v", round, err)
			}
		}
		if s, _ := g.Snapshot(t.Context()); s.Counts.DroppedRecords > 0 || s.SpaceProblem != "" {
			t.Errorf("dropped %d: %s", s.Counts.DroppedRecords, s.SpaceProblem)
		}
	})
}
