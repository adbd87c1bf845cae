//go:build system

package test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/user"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

// benchBroker runs mosquitto with its default limits and little logging.
func benchBroker(b *testing.B) (url string) {
	me, err := user.Current()
	must(b, err)
	port := freePort(b)
	config := saveFile(b, b.TempDir(), "mosquitto.conf", fmt.Sprintf("user %s\nset_tcp_nodelay true\nlistener %s 127.0.0.1\n%s\n", me.Username, port, anonymous))
	serveProgram(b, nil, nil, "/usr/sbin/mosquitto", "-c", config).await(" running")
	return "tcp://127.0.0.1:" + port
}

// benchClient connects, and passes on what comes on a topic.
func benchClient(b *testing.B, url, topic string, receive func(payload []byte)) mqtt.Client {
	client := mqtt.NewClient(mqtt.NewClientOptions().AddBroker(url).SetAutoReconnect(false))
	wait := func(token mqtt.Token) {
		token.Wait()
		must(b, token.Error())
	}
	wait(client.Connect())
	b.Cleanup(func() { client.Disconnect(0) })
	wait(client.Subscribe(topic, 1, func(_ mqtt.Client, m mqtt.Message) { receive(m.Payload()) }))
	return client
}

// simulated is a gateway of ten rooms. It sends a slot's records, and sends
// them again until receipts have covered them.
type simulated struct {
	id       string
	client   mqtt.Client
	receipts chan [][2]int
	resent   int
}

const simulatedRooms = 10

func (g *simulated) deliver(slot int, deadline time.Time) bool {
	open := map[int]bool{}
	for room := range simulatedRooms {
		open[slot*simulatedRooms+room+1] = true
	}
	for g.send(slot, open); len(open) > 0 && time.Now().Before(deadline); {
		var ranges [][2]int
		select {
		case ranges = <-g.receipts:
		case <-time.After(10 * time.Second):
		}
		if ranges == nil { // A prompt, or no answer.
			g.resent += len(open)
			g.send(slot, open)
		}
		for _, r := range ranges {
			for seq := r[0]; seq <= r[1]; seq++ {
				delete(open, seq)
			}
		}
	}
	return len(open) == 0
}

func (g *simulated) send(slot int, seqs map[int]bool) {
	for _, seq := range slices.Sorted(maps.Keys(seqs)) {
		topic, payload := recordJSON("e", seq, fmt.Sprint("cp/1/room-", seq%simulatedRooms), 10_000-slot, 0,
			`"values":{"air_flow":612,"co2":742,"temperature":21.4},"occupancy":{"class":2,"range":"6-10","count":8,"occupied":true,"confidence":0.81,"model":"forest"},"wait_ms":0`)
		g.client.Publish(strings.Replace(topic, "gw", g.id, 1), 1, false, strings.Replace(payload, "gw", g.id, 1))
	}
}

// BenchmarkFogFleet has 200 gateways send b.N slots each through mosquitto, to
// two shards that write to one PostgreSQL. The time includes their discovery.
func BenchmarkFogFleet(b *testing.B) {
	db, url := startDatabase(b), benchBroker(b)
	for _, shard := range []string{"1/2", "2/2"} {
		startCollector(b, collectorConfig(b, joinTable(url)+db.table()), "--shard", shard)
	}
	fleet := make([]*simulated, 200)
	for i := range fleet {
		g := &simulated{id: fmt.Sprint("gw-", i), receipts: make(chan [][2]int, 1000)}
		g.client = benchClient(b, url, "roomgate/"+g.id+"/receipt", func(payload []byte) {
			var receipt struct{ Ranges [][2]int }
			if json.Unmarshal(payload, &receipt) == nil && len(g.receipts) < cap(g.receipts) {
				g.receipts <- receipt.Ranges
			}
		})
		fleet[i] = g
	}
	b.ResetTimer()
	var running sync.WaitGroup
	for _, g := range fleet {
		running.Go(func() {
			g.client.Publish("roomgate/"+g.id+"/status", 1, true, "online")
			for slot := 0; slot < b.N && g.deliver(slot, time.Now().Add(patience)); {
				slot++
			}
		})
	}
	running.Wait()
	b.StopTimer()

	records, resent := len(fleet)*simulatedRooms*b.N, 0
	if got := db.ask("SELECT count(*), count(DISTINCT (gateway, seq)) FROM transactions"); got != fmt.Sprintf("(%d,%[1]d)", records) {
		b.Fatalf("PostgreSQL holds %s of %d records", got, records)
	}
	for _, g := range fleet {
		resent += g.resent
	}
	b.ReportMetric(float64(records), "records")
	b.ReportMetric(float64(records)/b.Elapsed().Seconds(), "records/s")
	b.ReportMetric(float64(resent), "resent")
}

// BenchmarkFogRoundTrip times a room's last reading on its way through
// mosquitto, a gateway and the collector to a program on its stdout, and that
// program's command on its way back. The clock stops at the gateway's reply,
// which is later than the command's arrival by the execution and one more hop.
func BenchmarkFogRoundTrip(b *testing.B) {
	url := benchBroker(b)
	printed, stdout, err := os.Pipe()
	must(b, err)
	defer printed.Close()
	serveProgram(b, stdout, nil, "roomgate-fog", "--config", collectorConfig(b, joinTable(url))).await("connected")
	must(b, errors.Join(stdout.Close(), printed.SetDeadline(time.Now().Add(patience+time.Duration(b.N)*time.Second))))
	gateway := serveProgram(b, nil, nil, "roomgate", "run", "--config", saveFile(b, b.TempDir(), "roomgate.toml",
		"[gateway]\nid = 'gw'\nstate_dir = 'state'\ntrust_clock = true\n[ordering]\ninterval = '100ms'\ntimeout = '1m'\n"+
			uplinkTo(url)+"confirm = 'receipt'\n"+wirelessRoom(url, "co2", "temperature")))
	eventually(b, "the gateway", func() bool { return strings.Count(gateway.said(), "connected") >= 2 })
	replies := make(chan []byte, 1)
	client := benchClient(b, url, "roomgate/gw/reply", func(payload []byte) {
		if bytes.Contains(payload, []byte(`"id":"trip-`)) {
			replies <- payload
		}
	})

	records, slot := bufio.NewScanner(printed), time.Now().Truncate(100*time.Millisecond)
	var trips []time.Duration
	var outward, total time.Duration
	for i := range b.N {
		reading := fmt.Sprintf(`{"ts":%d,"value":%%d}`, slot.UnixMilli())
		client.Publish("in/temperature", 1, false, fmt.Sprintf(reading, 21))
		slot = slot.Add(100 * time.Millisecond)
		time.Sleep(time.Until(slot))
		began := time.Now()
		client.Publish("in/co2", 1, false, fmt.Sprintf(reading, 500+i%500))
		if !records.Scan() {
			b.Fatal("no record came: ", records.Err())
		}
		outward += time.Since(began)
		client.Publish("roomgate/gw/command", 1, false, fmt.Sprintf(`{"id":"trip-%d","command":"describe","expires":%q}`, i, began.Add(time.Minute).Format(time.RFC3339)))
		select {
		case <-replies:
		case <-time.After(patience):
			b.Fatal("no reply came")
		}
		trips = append(trips, time.Since(began))
		total += trips[i]
	}
	slices.Sort(trips)
	b.ReportMetric(0, "ns/op")
	for name, d := range map[string]time.Duration{
		"mean-ms": total / time.Duration(b.N), "median-ms": trips[b.N/2], "p99-ms": trips[b.N*99/100], "outward-mean-ms": outward / time.Duration(b.N),
	} {
		b.ReportMetric(d.Seconds()*1000, name)
	}
}
