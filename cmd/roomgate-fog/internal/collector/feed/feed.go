// Package feed is the collector's side of MQTT: it subscribes to its share of
// the gateways in persistent sessions, and tells each that a consumer is there.
//
// A message stays with the broker until it is acknowledged, within the broker's
// limits. What is beyond them, or comes before a shard has found its gateway,
// that gateway sends again, as it has been told to wait for receipts.
package feed

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/mqtt"
)

const (
	// queueLength bounds memory: when the queue is full, the connections stall.
	queueLength = 256
	// laneWidth is the most gateways on one connection of a shard. nats-server
	// grants a client 63 subscriptions, and counts a filter with "#" as two.
	laneWidth = 30
)

// Options say whom the feed asks for what.
type Options struct {
	// Brokers are the nodes of one broker, tried in turn.
	Brokers []mqtt.Broker
	Login   mqtt.Login
	Prefix  string
	Shard   Shard
}

// Lane numbers a connection. Lane 0 has the wildcards, and a shard's gateways
// have the others. A gateway keeps its lane, as the broker queues by session.
type Lane int

// Feed is safe for concurrent use.
type Feed struct {
	Options
	log      *slog.Logger
	messages chan mqtt.Message
	ctx      context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup

	subscribed     chan struct{}
	subscribedOnce sync.Once
	// retains is set once a wildcard has brought a retained message.
	retains atomic.Bool

	mu     sync.Mutex
	lanes  []*lane
	laneOf map[record.ID]*lane
}

// Start connects in the background, and tries again until Stop.
func Start(options Options, log *slog.Logger) *Feed {
	f := &Feed{
		Options: options, log: log, messages: make(chan mqtt.Message, queueLength),
		subscribed: make(chan struct{}), laneOf: map[record.ID]*lane{},
	}
	f.ctx, f.stop = context.WithCancel(context.Background())
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lane(0); f.Shard.Divided() {
		f.running.Go(f.search)
	}
	f.running.Go(f.greet)
	return f
}

// Stop sends the acknowledgements made so far, and disconnects.
func (f *Feed) Stop() {
	f.stop()
	f.running.Wait()
}

// Messages delivers each connection's messages in order.
func (f *Feed) Messages() <-chan mqtt.Message { return f.messages }

// Subscribed is closed once the broker has first granted the wildcards.
func (f *Feed) Subscribed() <-chan struct{} { return f.subscribed }

// lane opens the lanes up to number. The caller holds the lock.
func (f *Feed) lane(number Lane) *lane {
	for n := Lane(len(f.lanes)); n <= number; n++ {
		login := f.Login
		if n > 0 {
			login.ClientID = fmt.Sprint(login.ClientID, "-", n)
		}
		l := newLane(f, n, login)
		f.lanes = append(f.lanes, l)
		f.running.Go(func() { l.run(f.ctx) })
	}
	return f.lanes[number]
}

// Follow subscribes to a gateway of this share, if no wildcard does, and prompts
// it now and at each new connection. It takes the gateway's lane, or 0 if it has
// none yet, and returns the one to keep.
func (f *Feed) Follow(gateway record.ID, number Lane) Lane {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.Shard.Divided() || !f.Shard.Owns(gateway) {
		number = 0
	} else if number == 0 {
		for number = 1; len(f.lane(number).gateways) >= laneWidth; {
			number++
		}
	}
	if f.Shard.Owns(gateway) {
		l := f.lane(number)
		f.laneOf[gateway], l.gateways[gateway] = l, true
		l.wake()
	}
	return number
}

// Forget undoes Follow.
func (f *Feed) Forget(gateway record.ID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if l := f.laneOf[gateway]; l != nil {
		delete(f.laneOf, gateway)
		delete(l.gateways, gateway)
		l.wake()
	}
}

// Publish sends to a gateway if there is a connection, and waits for no answer.
func (f *Feed) Publish(gateway record.ID, kind protocol.Kind, payload []byte) {
	f.mu.Lock()
	l := cmp.Or(f.laneOf[gateway], f.lanes[0])
	conn := l.conn
	f.mu.Unlock()
	if conn != nil {
		l.last.Store(new(conn.Publish(protocol.TreeOf(f.Prefix, gateway).Topic(kind), payload)))
	}
}

// Status is that of the first lane that has a fault, or else of lane 0.
func (f *Feed) Status() mqtt.Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, l := range f.lanes {
		if status := l.health.Status(); !status.Connected || status.Problem != "" {
			return status
		}
	}
	return f.lanes[0].health.Status()
}

func (f *Feed) deliver(m mqtt.Message) {
	select {
	case f.messages <- m:
	case <-f.ctx.Done():
	}
}
