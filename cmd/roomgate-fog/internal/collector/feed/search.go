package feed

import (
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/platform/mqtt"
)

// A search takes searchTime, after pauses that grow from the first to the longest.
const (
	searchTime         = 90 * time.Second
	firstSearchPause   = 2 * time.Second
	longestSearchPause = time.Hour
)

// search finds a shard's gateways on a broker that gives a wildcard no retained
// status, by listening to all records now and then. One that waits for receipts
// keeps offering its oldest, and so is found.
func (f *Feed) search() {
	select {
	case <-f.subscribed:
	case <-f.ctx.Done():
	}
	for pause := firstSearchPause; f.sleep(pause) && !f.retains.Load(); pause = min(4*pause, longestSearchPause) {
		f.listenToAll()
	}
}

// listenToAll ends early once a status shows that the broker retains after all,
// and merely had no gateway before.
func (f *Feed) listenToAll() {
	all := protocol.TreeOf(f.Prefix, "+")
	conn, err := f.visit(f.ctx, []string{all.Filter(protocol.KindTx)}, f.notice)
	if err != nil {
		return // The lanes report what is wrong with the broker.
	}
	defer conn.Close()
	for began := time.Now(); err == nil && time.Since(began) < searchTime && f.sleep(time.Second) && !f.retains.Load(); {
		err = subscribe(f.ctx, conn, []string{all.Filter(protocol.KindStatus)})
	}
}

// notice passes on the status that a new gateway's record implies.
func (f *Feed) notice(m mqtt.Message) {
	topic, ok := protocol.ParseTopic(f.Prefix, m.Topic)
	if m.Retained {
		f.retains.Store(true)
	} else if ok && topic.Kind == protocol.KindTx && !f.follows(topic.Gateway) && f.Shard.Owns(topic.Gateway) {
		f.deliver(mqtt.Message{Topic: protocol.TreeOf(f.Prefix, topic.Gateway).Topic(protocol.KindStatus), Payload: []byte(protocol.Online)})
	}
}

// sleep reports whether the feed still runs.
func (f *Feed) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-f.ctx.Done():
	}
	return f.ctx.Err() == nil
}
