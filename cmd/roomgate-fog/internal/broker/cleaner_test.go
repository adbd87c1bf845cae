package broker

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/platform/mqtt"
)

const (
	testLimit = 4 << 20
	// big messages fill testLimit with 64.
	big = 64 << 10
)

func TestQueueKeepsOnlyWhatASessionNeeds(t *testing.T) {
	r := open(t, Options{})
	words := r.resume(ownerID, "tx")
	r.leave("idle", "silent")
	r.leave("dashboard", "alerts")
	r.publish("tx", 1, 60, big)
	r.publish("alerts", 1, 3, 0)
	r.expect(words, 1, 60)
	r.until("the records are gone", func() bool {
		r.must(r.cleaner.check(t.Context(), r.later(sweepEvery)))
		return r.queue().Bytes < trimAfter
	})
	r.expect(r.resume("dashboard"), 1, 3)
}

// later is the given time after the cleaner's last sweep.
func (r *rig) later(d time.Duration) time.Time {
	r.cleaner.mu.Lock()
	defer r.cleaner.mu.Unlock()
	return slices.MaxFunc([]time.Time{r.cleaner.swept, time.Now()}, time.Time.Compare).Add(d)
}

func TestSessionExpiresAcrossRestarts(t *testing.T) {
	r := open(t, Options{})
	r.leave(ownerID, "tx")
	r.leave("tried-once", "tx")
	r.leave("returns", "tx")
	r.publish("tx", 1, 5, 0)
	r.until("both have gone", func() bool { return len(r.absent()) == 2 })
	before := r.queue().Absent[1]
	if before.ClientID != "tried-once" || before.Queued != 5 || before.Expires.Sub(before.AwaySince) != sessionLifetime {
		t.Errorf("%+v", before)
	}

	r.Stop()
	long := time.Now().Add(-30 * 24 * time.Hour)
	r.must(r.cleaner.away.set(map[string]time.Time{"tried-once": long, "returns": long}))
	r = r.restart()
	r.must(r.cleaner.check(t.Context(), r.later(startGrace/2)))
	r.expect(r.resume("returns"), 1, 5)
	if got := r.absent(); !slices.Equal(got, []string{"tried-once"}) {
		t.Fatalf("soon after the start: %q", got)
	}
	r.must(r.cleaner.check(t.Context(), r.later(startGrace)))
	if got := r.absent(); got != nil || !strings.Contains(r.log.Await("has ended a session"), "tried-once") {
		t.Errorf("an hour after the start: %q, %q", got, r.log.All())
	}

	r.must(r.cleaner.check(t.Context(), r.later(2*sessionLifetime)))
	r.expect(r.resume(ownerID), 1, 5)
	again := r.resume("tried-once", "tx")
	r.publish("tx", 6, 6, 0)
	if got := again.Wait(1); got[0] != "6" {
		t.Errorf("the new session began with %q", got)
	}
}

func TestAbsentSessionsAreBoundedInNumber(t *testing.T) {
	r := open(t, Options{})
	r.leave("oldest")
	r.until("it has gone", func() bool { return len(r.absent()) == 1 })
	for i := range maxAbsent {
		r.leave(fmt.Sprint("random-", i))
	}
	r.until("the oldest has ended", func() bool {
		r.must(r.cleaner.check(t.Context(), r.later(sweepEvery)))
		return r.log.Count("oldest") == 1
	})
	if got := r.absent(); len(got) != maxAbsent || slices.Contains(got, "oldest") {
		t.Errorf("%d are left, from %s", len(got), got[0])
	}
}

func TestSessionsThatFillTheQueueEnd(t *testing.T) {
	r := open(t, Options{queueLimit: testLimit})
	words := r.resume(ownerID, "tx")
	r.leave("absent", "tx")
	stuck := r.connect("stuck", mqtt.Session{Persistent: true}, "tx")
	r.publish("tx", 1, 50, big)
	r.expect(words, 1, 50)
	r.leave("recent", "tx")
	r.publish("tx", 51, 80, big)
	r.until("the queue fits", func() bool { return r.queue().Bytes <= testLimit })
	if got := r.absent(); !slices.Equal(got, []string{"recent"}) || r.log.Count("has ended a session") != 2 || r.queue().Full {
		t.Fatalf("left: %q, log: %q", got, r.log.All())
	}
	<-stuck.Lost()
	r.expect(words, 1, 80)
	r.expect(r.resume("recent"), 51, 80)
}

func TestOwnersBacklogKeepsGatewaysOutAndLosesNothing(t *testing.T) {
	r := open(t, Options{queueLimit: testLimit})
	r.leave(ownerID, "tx")
	gateway := r.connect("gw", mqtt.Session{}, "receipt")
	r.publish("tx", 1, 80, big)
	r.until("it is full", func() bool { return r.queue().Full })
	<-gateway.Lost()
	r.must(r.cleaner.check(t.Context(), r.later(2*sessionLifetime)))
	if _, err := mqtt.Connect(t.Context(), r.Address(), mqtt.Login{ClientID: "gw"}, mqtt.Session{}); err == nil || strings.Contains(err.Error(), "authori") {
		t.Errorf("a gateway is told: %v", err)
	}
	r.expect(r.resume(ownerID), 1, 80)
	r.until("there is room", func() bool { return !r.queue().Full })
	if !enters(t.Context(), r.Broker, mqtt.Login{ClientID: "gw"}) {
		t.Error("the gateway is still kept out")
	}
}
