package test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/drivers/all"
	"roomgate/gateway/config"
	"roomgate/gateway/core/history"
	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/input/ingest"
	"roomgate/gateway/input/sensors"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/clock"
	"roomgate/gateway/platform/logs"
	"roomgate/gateway/platform/mqtt"
	snapshots "roomgate/gateway/status"
	"roomgate/store"
)

// virtualGateway is the gateway from its configuration to its records, in a
// synctest bubble. No socket works there, so it models the broker: that queues
// while the gateway is stopped, and keeps retained messages.
type virtualGateway struct {
	t      *testing.T
	dir    string
	config *config.Config
	source snapshots.Source
	// stop is nil while it is stopped.
	stop func()

	queue    []mqtt.Message
	retained map[string]string

	mu      sync.Mutex
	journal strings.Builder
	records []timedRecord
}

type timedRecord struct {
	record.Transaction
	at time.Time
}

func startVirtual(t *testing.T, toml string) *virtualGateway {
	cfg, err := config.Parse("a.toml", []byte(toml+"\n[[ingest]]\nbroker = 'tcp://a'\n"), all.Drivers())
	if err != nil {
		t.Fatal(err)
	}
	g := &virtualGateway{t: t, dir: t.TempDir(), config: cfg, retained: map[string]string{}}
	g.start()
	t.Cleanup(func() { g.stop() })
	return g
}

func (g *virtualGateway) Write(line []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.journal.Write(line)
}

func (g *virtualGateway) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

func (g *virtualGateway) start() {
	log := logs.New(g)
	st, err := history.OpenStore(g.dir, store.Scratch, log)
	g.must(err)
	setup, _ := pipeline.Configure(g.config.Site(), log)
	setup.NoOutbox, setup.OnRecord = true, func(rec *record.Transaction) {
		published := timedRecord{at: time.Now()}
		if err := json.Unmarshal(rec.AppendJSON(nil), &published.Transaction); err != nil {
			g.t.Error(err)
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		g.records = append(g.records, published)
	}
	p, err := pipeline.Open(setup, st)
	g.must(err)
	s := snapshots.Source{Config: g.config, Clock: clock.System(true)}
	s.Live = pipeline.NewLive(p, s.Clock)
	s.Sensors = sensors.New(g.config, s.Live, log)
	s.Sensors.Remember(g.dir, log)
	s.Sensors.Start()
	s.Sensors.OnChange(func() {})
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- s.Live.Run(ctx) }()
	g.source, g.stop = s, func() {
		cancel()
		g.must(<-stopped)
		s.Sensors.Stop()
		g.must(st.Close())
		g.stop = nil
	}
	for _, m := range g.queue {
		g.deliver(m)
	}
	for topic, payload := range g.retained {
		g.deliver(mqtt.Message{Topic: topic, Payload: []byte(payload), Retained: true, Waited: true})
	}
	g.queue = nil
	s.Sensors.On("default").Deliver(ingest.Message{CaughtUp: true})
	synctest.Wait()
}

func (g *virtualGateway) deliver(m mqtt.Message) {
	subscribers, message := g.source.Sensors.On("default"), ingest.Message{Message: m}
	if !m.Waited {
		message.SentAfter = time.Now()
	}
	for i, filter := range subscribers.Filters {
		if filter == m.Topic {
			message.Filters = append(message.Filters, i)
		}
	}
	subscribers.Deliver(message)
}

func (g *virtualGateway) publish(topic, payload string) {
	m := mqtt.Message{Topic: topic, Payload: []byte(payload), Waited: g.stop == nil}
	if m.Waited {
		g.queue = append(g.queue, m)
	} else {
		g.deliver(m)
	}
	synctest.Wait()
}

func (g *virtualGateway) restart(down time.Duration) {
	g.stop()
	time.Sleep(down)
	g.start()
}

func (g *virtualGateway) sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// final returns the last revision of each of a room's slots, in order.
func (g *virtualGateway) final(room record.ID) (records []timedRecord) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, rec := range g.records {
		switch i, found := slices.BinarySearchFunc(records, rec.Time, func(r timedRecord, t time.Time) int { return r.Time.Compare(t) }); {
		case rec.Room != room:
		case found:
			records[i] = rec
		default:
			records = slices.Insert(records, i, rec)
		}
	}
	return records
}

func (g *virtualGateway) status() record.Status {
	s, err := g.source.Snapshot(g.t.Context())
	g.must(err)
	return s.Status
}

func (g *virtualGateway) logged(text string) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return strings.Count(g.journal.String(), text)
}
