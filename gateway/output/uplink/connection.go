package uplink

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"roomgate/gateway/config"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/platform/logs"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/retry"
)

const (
	// offlineTimeout is how long a broker gets to acknowledge "offline".
	offlineTimeout = 200 * time.Millisecond
	// grantWait is how long records wait for the answer to a subscription.
	grantWait = 2 * time.Second
	// resubscribeInterval is how often a refused subscription is asked for again.
	resubscribeInterval = time.Minute
)

// connection is one to a broker, and what arrives on it. It may outlast an Uplink.
type connection struct {
	*mqtt.Conn
	broker mqtt.Broker
	login  mqtt.Login
	tree   protocol.Tree
	queue  *CommandQueue
	since  time.Time

	// receipts overflow harmlessly: the records are sent and answered again.
	receipts chan []byte
	// shownOffline is signalled when the status reads offline, as after a late
	// will, and duplicateID when another gateway speaks under this one's topics.
	shownOffline, duplicateID chan struct{}

	subscribing, subscribed atomic.Bool
	// alone is held for a message beside the records, and for a record's trial.
	alone sync.Mutex
	// described is a hash of each descriptor, by its topic, as last sent, less its problem.
	described map[string]uint64
	// knowsDuplicateID is set once a gateway with the same id has been answered.
	knowsDuplicateID bool
}

func (u *Uplink) dial(ctx context.Context, broker mqtt.Broker) (conn *connection, err error) {
	conn = &connection{
		broker: broker, login: u.cfg.Login, tree: u.tree, queue: u.Queue, described: map[string]uint64{},
		receipts: make(chan []byte, 64), shownOffline: make(chan struct{}, 1), duplicateID: make(chan struct{}, 1),
	}
	session := u.visitorSession()
	if u.Queue != nil {
		session = u.daemonSession(!u.Queue.retentionAt(broker).NoRetain())
	}
	session.Receive, session.Discarded = conn.receive, warnOfDiscards(u.log)
	conn.Conn, err = mqtt.Connect(ctx, broker, u.cfg.Login, session)
	conn.since = time.Now()
	return conn, suspectRetain(u.Queue != nil && !session.NoRetain, err)
}

func (u *Uplink) visitorSession() mqtt.Session {
	return mqtt.Session{MaxPayload: protocol.MaxMessage, Patience: u.timings.silence, MaxRate: u.maxRate, ProbeTopic: checkTopic(u.cfg)}
}

func (u *Uplink) daemonSession(retain bool) mqtt.Session {
	session := u.visitorSession()
	session.Will, session.NoRetain = mqtt.Will{Topic: u.tree.Topic(protocol.KindStatus), Payload: protocol.Offline}, !retain
	return session
}

func (u *Uplink) daemonFilters() []string {
	return []string{u.tree.Topic(protocol.KindReceipt), u.tree.Topic(protocol.KindCommand), u.tree.Topic(protocol.KindStatus), u.tree.Topic(protocol.KindCheck)}
}

var errDiscards = errors.New("the broker has discarded messages without a word, as one over its rate does; they are sent again, and max_rate in this [[uplink]] avoids that")

var errHangsUpWhenBusy = errors.New("connections end in the middle of many messages, as with a broker that hangs up over its rate; if it has one, max_rate in this [[uplink]] avoids that")

// warnOfDiscards holds on to no Uplink, which a connection may outlast.
func warnOfDiscards(log *slog.Logger) func() {
	var warnings logs.Throttle
	return func() { warnings.Warn(log, "slows down", errDiscards) }
}

// maxReceipt holds protocol.MaxRanges of the longest numbers.
const maxReceipt = 64 << 10

func (conn *connection) receive(m mqtt.Message) {
	switch kind := protocol.Kind(strings.TrimPrefix(m.Topic, string(conn.tree)+"/")); {
	case len(m.Payload) == 0: // It clears a retained message.
	case kind == protocol.KindReceipt:
		offer(conn.receipts, slices.Clone(m.Payload[:min(len(m.Payload), maxReceipt)]))
	case conn.queue == nil:
	case kind == protocol.KindCommand:
		conn.queue.receive(m)
	case m.Retained:
	case kind == protocol.KindStatus && string(m.Payload) == protocol.Offline:
		offer(conn.shownOffline, struct{}{})
	case kind == protocol.KindCheck && strings.HasPrefix(string(m.Payload), hello) && string(m.Payload) != conn.queue.greeting:
		offer(conn.duplicateID, struct{}{})
	}
}

// offer sends unless the channel is full.
func offer[T any](to chan<- T, item T) bool {
	select {
	case to <- item:
		return true
	default:
		return false
	}
}

func (conn *connection) setStatus(ctx context.Context, status string, timeout time.Duration) error {
	return conn.Retain(ctx, conn.tree.Topic(protocol.KindStatus), []byte(status), timeout)
}

// signOff says "offline" and hangs up, or else leaves that to the will.
func (conn *connection) signOff() {
	ctx, cancel := context.WithTimeout(context.Background(), offlineTimeout)
	defer cancel()
	if conn.queue != nil && conn.setStatus(ctx, protocol.Offline, offlineTimeout) != nil {
		conn.Abandon()
	} else {
		conn.Close()
	}
}

// serves reports whether an uplink so configured could have made the connection.
func (conn *connection) serves(cfg config.Uplink) bool {
	return conn.tree == protocol.Tree(cfg.Prefix) && slices.Contains(cfg.Brokers, conn.broker) && conn.login.Equal(cfg.Login)
}

// listen subscribes, and waits a moment for that, so that whoever answers
// "online" is heard. Records flow whatever the broker makes of it.
func (u *Uplink) listen(ctx context.Context, conn *connection, running *sync.WaitGroup) {
	filters := []string{u.tree.Topic(protocol.KindReceipt)}
	if u.Queue != nil {
		filters = u.daemonFilters()
	} else if !u.tracker.usesReceipts() {
		return
	}
	var delay time.Duration
	if u.subscribeDisconnects >= maxSubscribeDisconnects {
		delay = retry.Backoff{First: 5 * time.Second, Longest: time.Hour}.After(2 * (u.subscribeDisconnects - maxSubscribeDisconnects))
	}
	answered := make(chan struct{}, 1)
	running.Go(func() {
		defer offer(answered, struct{}{})
		for first := true; !conn.subscribed.Load() && retry.Sleep(ctx, delay) == nil; first, delay = false, resubscribeInterval {
			conn.subscribing.Store(true)
			refused, err := conn.Subscribe(ctx, filters)
			if err != nil {
				return
			}
			conn.subscribing.Store(false)
			conn.subscribed.Store(len(refused) == 0)
			offer(answered, struct{}{})
			if first && len(refused) > 0 {
				u.warnings.Warn(u.log, "may hear no commands or receipts", fmt.Errorf("the broker refused the subscription to %q; allow reading there in its ACL", refused))
			}
			filters = refused
		}
	})
	if u.subscribeDisconnects < maxSubscribeDisconnects {
		select {
		case <-answered:
		case <-time.After(grantWait):
		}
	}
}

// maxSubscribeDisconnects is how many connections in a row must end on subscribing before
// that is put off. RabbitMQ hangs up where others refuse.
const maxSubscribeDisconnects = 2

var errSubscribeDisconnects = errors.New("the broker hangs up on subscribing")

func (u *Uplink) noteSubscribeDisconnect(conn *connection, err error) error {
	if conn.subscribed.Load() {
		u.subscribeDisconnects = 0
	} else if conn.subscribing.Load() && errors.Is(err, mqtt.ErrHungUp) {
		u.subscribeDisconnects++
		if u.subscribeDisconnects >= maxSubscribeDisconnects {
			return errSubscribeDisconnects
		}
	}
	return err
}
