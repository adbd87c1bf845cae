//go:build system

package test

import (
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// unstampedRoom has a sensor without stamps. It awaits a second one in vain, so
// that a slot's time is well past once it has gone.
func unstampedRoom(url string) string {
	return "[ordering]\ninterval = '1s'\ntimeout = '2s'\n" + strings.ReplaceAll(wirelessRoom(url, "co2", "temperature"), "time = 'ts'\n", "")
}

// expectOutcome waits until nothing does, and compares the CO2 in the history
// and the counters that are not zero.
func (g *gateway) expectOutcome(readings int, want string) {
	g.t.Helper()
	s := g.statusUntil("all readings to be counted", func(s status) bool {
		sum := 0
		for _, n := range s.Counters {
			sum += n
		}
		return sum >= readings && s.Waiting.InMemory == 0
	})
	g.stop()
	var got []string
	for line := range strings.Lines(g.command("export").stdout) {
		if _, rest, ok := strings.Cut(line, ",co2,"); ok {
			got = append(got, strings.Split(rest, ",")[0])
		}
	}
	for _, name := range []string{"used", "duplicate", "surplus", "too_late", "invalid", "undated"} {
		if n := s.Counters[name]; n > 0 {
			got = append(got, fmt.Sprint(name, "=", n))
		}
	}
	if strings.Join(got, " ") != want {
		g.t.Errorf("got %q, want %s", got, want)
	}
}

func TestSystemOfWhatWaitedWithoutStampsTheNewestIsUsed(t *testing.T) {
	for name, tc := range map[string]struct {
		broker   string
		qos      byte
		retain   bool
		messages int
	}{
		"five":              {"", 1, false, 5},
		"retained":          {"", 1, true, 5},
		"many windows":      {"", 1, false, 3000},
		"one at a time":     {"max_inflight_messages 1", 1, false, 30},
		"a queue for QoS 0": {"queue_qos0_messages true", 0, false, 300},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			broker := startMosquitto(t, anonymous+"\n"+tc.broker)
			g, sensor := newGateway(t, unstampedRoom(broker.url())).start().subscribed(), newPublisher(t, broker.url())
			g.stop()
			for i := range tc.messages {
				sensor.wait(sensor.client.Publish("in/co2", tc.qos, tc.retain, fmt.Sprint(401+i)))
			}
			sensor.publish("elsewhere", "") // The broker now has them all.
			g.start().expectOutcome(tc.messages, fmt.Sprintf("%d used=1 undated=%d", 400+tc.messages, tc.messages-1))
		})
	}
}

func TestSystemRedeliveryIsNotDatedAgain(t *testing.T) {
	t.Parallel()
	broker := startMosquitto(t, anonymous)
	var loseAcks atomic.Bool
	relay := serveSockets(t, func(client net.Conn) {
		server, err := net.Dial("tcp", broker.address)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		for packet, err := packets.ReadPacket(client); err == nil; packet, err = packets.ReadPacket(client) {
			if _, isAck := packet.(*packets.PubackPacket); !isAck || !loseAcks.Load() {
				_ = packet.Write(server)
			}
		}
	})
	g, sensor := newGateway(t, unstampedRoom("tcp://"+relay.address)).start().subscribed(), newPublisher(t, broker.url())
	loseAcks.Store(true)
	sensor.publish("in/co2", "500")
	g.statusUntil("its record", func(s status) bool { return s.Counters["used"] == 1 })
	g.kill()
	loseAcks.Store(false)
	g.start().expectOutcome(2, "500 used=1 duplicate=1")
}

func TestSystemBacklogOfALostConnection(t *testing.T) {
	t.Parallel()
	broker := startMosquitto(t, anonymous)
	var outage sync.RWMutex
	relay := serveSockets(t, func(client net.Conn) {
		outage.RLock()
		server, err := net.Dial("tcp", broker.address)
		outage.RUnlock()
		if err == nil {
			go func() { _, _ = io.Copy(server, client); server.Close() }()
			_, _ = io.Copy(client, server)
		}
	})
	g, sensor := newGateway(t, unstampedRoom("tcp://"+relay.address)).start().subscribed(), newPublisher(t, broker.url())
	outage.Lock()
	relay.cut()
	g.statusUntil("the loss", func(s status) bool { return !s.Ingests[0].Connected })
	for i := range 5 {
		sensor.publish("in/co2", fmt.Sprint(401+i))
	}
	outage.Unlock()
	g.statusUntil("the newest", func(s status) bool { return s.Counters["used"] == 1 })
	sensor.publish("in/co2", "600")
	g.expectOutcome(6, "405 600 used=2 undated=4")
}

func TestSystemStatesAndCountsOutlastARestart(t *testing.T) {
	t.Parallel()
	broker := startMosquitto(t, anonymous)
	toml := "[ordering]\ninterval = '1s'\n" + strings.ReplaceAll(wirelessRoom(broker.url(), "motion", "presence", "people_in"), "time = 'ts'\n", "")
	toml = strings.Replace(toml, "read.people_in = {", "read.people_in = { aggregate = 'sum',", 1)
	g, sensor := newGateway(t, toml).start().subscribed(), newPublisher(t, broker.url())
	presenceIs := func(want float64) {
		g.statusUntil(fmt.Sprint("a presence of ", want), func(s status) bool {
			got, ok := s.Rooms[0].Values["presence"]
			return ok && got == want
		})
	}
	sensor.wait(sensor.client.Publish("in/presence", 0, true, "true"))
	presenceIs(1)
	g.stop()
	sensor.wait(sensor.client.Publish("in/presence", 0, true, "false")) // Only the retained copy is left of it.
	for _, m := range [][2]string{{"motion", "on"}, {"motion", "off"}, {"people_in", "1"}, {"people_in", "1"}, {"people_in", "3"}} {
		sensor.publish("in/"+m[0], m[1])
	}
	g.start()
	presenceIs(0)
	g.stop()
	sums := map[string]float64{}
	for line := range strings.Lines(g.command("export").stdout) {
		cells := strings.Split(strings.TrimSpace(line), ",")
		number, _ := strconv.ParseFloat(cells[3], 64)
		sums[cells[2]] += number
	}
	if sums["motion"] == 0 || sums["people_in"] != 5 {
		t.Errorf("the history adds up to %v", sums)
	}
}
