package feed

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/retry"
)

const farewellTimeout = time.Second

// lane is one persistent session.
type lane struct {
	feed   *Feed
	number Lane
	login  mqtt.Login
	health *mqtt.Monitor
	woken  chan struct{}
	// last is the latest message published.
	last atomic.Pointer[mqtt.Request]

	// The feed's lock guards these. strays are gateways of another share, to
	// which the session still subscribes.
	conn             *mqtt.Conn
	gateways, strays map[record.ID]bool
}

func newLane(f *Feed, number Lane, login mqtt.Login) *lane {
	log := f.log
	if number > 0 {
		log = log.With("lane", int(number))
	}
	return &lane{
		feed: f, number: number, login: login, health: mqtt.NewMonitor(log, f.Brokers[0], login.ClientID),
		woken: make(chan struct{}, 1), gateways: map[record.ID]bool{}, strays: map[record.ID]bool{},
	}
}

func (l *lane) wake() {
	select {
	case l.woken <- struct{}{}:
	default:
	}
}

func (l *lane) run(ctx context.Context) {
	defer l.health.Closed()
	var backoff retry.Backoff
	for node := 0; ctx.Err() == nil; backoff.Wait(ctx) {
		began, broker := time.Now(), l.feed.Brokers[node]
		err := l.serve(ctx, broker)
		if ctx.Err() == nil && !l.health.Down(broker, err) {
			node = (node + 1) % len(l.feed.Brokers)
		}
		if time.Since(began) >= mqtt.StableAfter {
			backoff.Reset()
		}
	}
}

// serve keeps one connection, and returns why it ended.
func (l *lane) serve(ctx context.Context, broker mqtt.Broker) error {
	conn, err := mqtt.Connect(ctx, broker, l.login, mqtt.Session{Persistent: true, Receive: l.receive})
	if err != nil {
		return err
	}
	l.use(conn)
	defer func() {
		l.use(nil)
		if last := l.last.Swap(nil); last != nil { // The farewell must not overtake the last receipts.
			_ = last.Wait(context.Background(), farewellTimeout)
		}
		conn.Close()
		select {
		case <-conn.Lost(): // The next connection's messages must not overtake.
		case <-ctx.Done():
		}
	}()
	if err := l.subscribeWildcards(ctx, conn); err != nil {
		return err
	}
	l.health.Up(broker, nil)
	for followed := map[record.ID]bool{}; err == nil; {
		if err = l.follow(ctx, conn, followed); err != nil {
			break
		}
		select {
		case <-l.woken:
		case <-conn.Lost():
			err = conn.Err()
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func (l *lane) use(conn *mqtt.Conn) {
	l.feed.mu.Lock()
	defer l.feed.mu.Unlock()
	l.conn = conn
}

func (l *lane) receive(m mqtt.Message) {
	if topic, ok := protocol.ParseTopic(l.feed.Prefix, m.Topic); l.number > 0 && ok && !l.feed.Shard.Owns(topic.Gateway) {
		l.feed.mu.Lock()
		l.strays[topic.Gateway] = true
		l.feed.mu.Unlock()
		l.wake()
	}
	if m.Retained {
		l.feed.retains.Store(true)
	}
	l.feed.deliver(m)
}

// subscribeWildcards has lane 0 hear all gateways, or for a shard just their status.
func (l *lane) subscribeWildcards(ctx context.Context, conn *mqtt.Conn) error {
	if l.number > 0 {
		return nil
	}
	var filters []string
	for _, kind := range []protocol.Kind{protocol.KindStatus, protocol.KindSchema, protocol.KindTx, protocol.KindGap, protocol.KindSensors, protocol.KindReply} {
		filters = append(filters, protocol.TreeOf(l.feed.Prefix, "+").Filter(kind))
	}
	if l.feed.Shard.Divided() {
		if err := conn.Unsubscribe(ctx, filters[1:]); err != nil { // The session may be from before the division.
			return err
		}
		filters = filters[:1]
	}
	err := subscribe(ctx, conn, filters)
	if err == nil {
		l.feed.subscribedOnce.Do(func() { close(l.feed.subscribed) })
	}
	return err
}

// follow brings the gateways that are followed on this connection up to date.
func (l *lane) follow(ctx context.Context, conn *mqtt.Conn, followed map[record.ID]bool) error {
	l.feed.mu.Lock()
	added, removed := except(l.gateways, followed), append(except(followed, l.gateways), slices.Collect(maps.Keys(l.strays))...)
	clear(l.strays)
	l.feed.mu.Unlock()
	if l.number > 0 {
		if err := conn.Unsubscribe(ctx, l.filters(removed)); err != nil {
			return err
		}
		if err := subscribe(ctx, conn, l.filters(added)); err != nil {
			return err
		}
	}
	for _, gateway := range removed {
		delete(followed, gateway)
	}
	for _, gateway := range added {
		followed[gateway] = true
		l.feed.Prompt(gateway)
	}
	return nil
}

// Prompt has a gateway send again all that no receipt has covered.
func (f *Feed) Prompt(gateway record.ID) {
	f.Publish(gateway, protocol.KindReceipt, protocol.Marshal(protocol.Receipt{}))
}

func except(these, those map[record.ID]bool) []record.ID {
	return slices.DeleteFunc(slices.Collect(maps.Keys(these)), func(id record.ID) bool { return those[id] })
}

func (l *lane) filters(gateways []record.ID) (filters []string) {
	for _, gateway := range gateways {
		filters = append(filters, string(protocol.TreeOf(l.feed.Prefix, gateway))+"/#")
	}
	return filters
}

func subscribe(ctx context.Context, conn *mqtt.Conn, filters []string) error {
	refused, err := conn.Subscribe(ctx, filters)
	if len(refused) > 0 {
		return fmt.Errorf("the broker refused the subscription to %q; allow reading there in its ACL, or raise its limit on subscriptions", refused[0])
	}
	return err
}
