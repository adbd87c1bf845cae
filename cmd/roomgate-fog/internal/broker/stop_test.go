package broker

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/mqtt/mqtttest"
)

// The end of a clean session races with the stop, so this stops many times.
func TestStopAmidCleanSessionsKeepsTheQueue(t *testing.T) {
	const stops, each = 40, 10
	r := open(t, Options{})
	r.leave(ownerID, "tx")
	for stop := range stops {
		r.publish("tx", stop*each+1, (stop+1)*each, 0)
		var leaving sync.WaitGroup
		for i := range 2 {
			conn := r.connect(fmt.Sprint("gw-", i), mqtt.Session{}, "receipt", "command/#", "status", "check")
			if i < stop%3 {
				leaving.Go(conn.Abandon)
			}
		}
		r = r.restart()
		leaving.Wait()
		if stop%4 == 0 {
			r = r.restart() // Before anyone has logged in.
		}
		if queue, err := r.store.info(queueStream); err != nil || queue.State.Msgs != uint64((stop+1)*each) {
			t.Fatalf("stop %d left %d messages: %v", stop+1, queue.State.Msgs, err)
		}
	}
	r.expect(r.resume(ownerID), 1, stops*each)
}

// This is what the server sees in that race: the last of its consumers goes.
func TestEndOfTheOnlySessionDeletesNothing(t *testing.T) {
	r := open(t, Options{})
	r.leave("gw", "tx")
	r.publish("tx", 1, 10, 0)
	r.must(r.endSession(t.Context(), "gw"))
	if queue, err := r.store.info(queueStream); err != nil || queue.State.Msgs != 10 || queue.State.Consumers != 0 {
		t.Errorf("left: %+v, %v", queue.State, err)
	}
}

func TestQueueThatTheServerTrimmedOpensWhole(t *testing.T) {
	r := open(t, Options{})
	r.must(r.store.configure(queueStream, func(c *server.StreamConfig) { c.Retention = server.InterestPolicy }))
	r.leave(ownerID, "tx")
	r.leave("dashboard", "other")
	r.publish("tx", 1, 50, 0)
	r.publish("unwanted", 1, 5, 0)
	r.publish("other", 51, 60, 0)
	r = r.restart()
	r.expect(r.resume(ownerID), 1, 50)
	r.expect(r.resume("dashboard"), 51, 60)
}

func TestClearedTopicStaysClearedAfterAKill(t *testing.T) {
	r := open(t, Options{})
	conn := r.connect("gw", mqtt.Session{})
	for _, m := range [][2]string{{"sensors/kept", "1"}, {"sensors/gone", "1"}, {"sensors/gone", "2"}, {"sensors/gone", ""}, {"last", "1"}} {
		r.must(conn.Retain(t.Context(), m[0], []byte(m[1]), mqtttest.Patience))
	}
	// The server loads retained messages in order, and in the background.
	retained := func() []string {
		topics := mqtttest.NewLines(t)
		conn := r.connect("reader", mqtt.Session{Receive: func(m mqtt.Message) { topics.Add(m.Topic) }})
		defer conn.Close()
		r.until("all are loaded", func() bool {
			_, err := conn.Subscribe(t.Context(), []string{"last"})
			return err == nil && topics.Count("last") > 0
		})
		_, err := conn.Subscribe(t.Context(), []string{"sensors/+"})
		r.must(err)
		conn.Publish("sensors/end", nil)
		topics.Await("sensors/end")
		return slices.DeleteFunc(topics.All(), func(topic string) bool { return topic == "last" || topic == "sensors/end" })
	}
	for kills := range 3 {
		if got := retained(); !slices.Equal(got, []string{"sensors/kept"}) {
			t.Fatalf("after %d kills: %q", kills, got)
		}
		r = r.killed(nil)
	}
}

func TestKillLeavesNoCleanSessionBehind(t *testing.T) {
	r := open(t, Options{})
	r.leave(ownerID, "tx")
	r.connect("visitor", mqtt.Session{}, "tx", "reply")
	r.publish("tx", 1, 10, 0)
	r = r.killed(nil)
	sessions, err := r.store.sessions()
	r.must(err)
	consumers, err := r.store.consumers(queueStream)
	r.must(err)
	if len(sessions) != 1 || len(consumers) != 1 {
		t.Errorf("%d consumers, and the sessions %v", len(consumers), sessions)
	}
	r.expect(r.resume(ownerID), 1, 10)
}

// The server syncs its files late, and in no order.
func TestSessionWorksAfterAPowerCut(t *testing.T) {
	for _, lost := range []string{"obs", "msgs"} {
		t.Run(lost, func(t *testing.T) {
			r := open(t, Options{})
			words := r.resume(ownerID, "tx")
			r.publish("tx", 1, 10, 0)
			r.expect(words, 1, 10)
			r = r.restart().killed(func(dir string) { r.must(os.RemoveAll(filepath.Join(dir, lost))) })
			words = r.resume(ownerID, "tx")
			r.publish("tx", 11, 12, 0)
			r.expect(words, 11, 12)
		})
	}
}
