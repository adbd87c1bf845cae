package feed

import (
	"sync"
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/retry"
)

const (
	// greetAfter lets a collector that keeps up confirm a gateway's first records,
	// which the greeting would have it repeat.
	greetAfter = 3 * time.Second
	// maxUngreeted bounds memory.
	maxUngreeted = 100_000
)

// greet prompts each gateway that comes online, of whatever share. A gateway
// keeps its records for a receipt only once it has had one, and its first must
// wait neither for its own shard nor for a sink, which stalls the lanes.
func (f *Feed) greet() {
	select {
	case <-f.subscribed:
	case <-f.ctx.Done():
	}
	for backoff := (retry.Backoff{}); f.ctx.Err() == nil; backoff.Wait(f.ctx) {
		began := time.Now()
		if f.greetUntilLost(); time.Since(began) >= mqtt.StableAfter {
			backoff.Reset()
		}
	}
}

func (f *Feed) greetUntilLost() {
	var mu sync.Mutex
	arrived := map[record.ID]time.Time{}
	all := protocol.TreeOf(f.Prefix, "+")
	conn, err := f.visit(f.ctx, []string{all.Filter(protocol.KindStatus), all.Filter(protocol.KindCheck)}, func(m mqtt.Message) {
		topic, ok := protocol.ParseTopic(f.Prefix, m.Topic)
		// A replay has no status, but checks its broker. A lane prompts its gateways when it connects.
		if !ok || topic.Kind == protocol.KindStatus && string(m.Payload) != protocol.Online || m.Retained && f.follows(topic.Gateway) {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if arrived[topic.Gateway].IsZero() && len(arrived) < maxUngreeted {
			arrived[topic.Gateway] = time.Now()
		}
	})
	if err != nil {
		return // The lanes report what is wrong with the broker.
	}
	defer conn.Close()
	for ticks := time.Tick(greetAfter / 3); ; {
		select {
		case <-ticks:
		case <-conn.Lost():
			return
		case <-f.ctx.Done():
			return
		}
		var due []record.ID
		mu.Lock()
		for gateway, at := range arrived {
			if time.Since(at) >= greetAfter {
				due = append(due, gateway)
				delete(arrived, gateway)
			}
		}
		mu.Unlock()
		for _, gateway := range due {
			conn.Publish(protocol.TreeOf(f.Prefix, gateway).Topic(protocol.KindReceipt), protocol.Marshal(protocol.Receipt{}))
		}
	}
}

func (f *Feed) follows(gateway record.ID) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.laneOf[gateway] != nil
}
