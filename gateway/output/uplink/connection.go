package uplink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"roomgate/gateway/config"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/retry"
)

const (
	// farewell is how long a broker gets to acknowledge "offline".
	farewell = 200 * time.Millisecond
	// grantWait is how long records wait for the answer to a subscription.
	grantWait = 2 * time.Second
	// resubscribeInterval is how often a refused subscription is asked for again.
	resubscribeInterval = time.Minute
)

// line is one connection and what arrives on it. It may outlast an Uplink.
type line struct {
	*mqtt.Conn
	broker mqtt.Broker
	login  mqtt.Login
	tree   protocol.Tree
	post   *Post
	since  time.Time

	// receipts overflow harmlessly: the records are sent and answered again.
	receipts chan []byte
	// contradicted is signalled when the status reads offline, as after a late
	// will, and twin when another gateway speaks under this one's topics.
	contradicted, twin chan struct{}

	subscribing, subscribed atomic.Bool
	// alone is held for a message beside the records, and for a record's trial.
	alone sync.Mutex
	// described is a hash of each descriptor as last sent, less its problem.
	described map[record.ID]uint64
	// knowsTwin is set once a twin has been answered.
	knowsTwin bool
}

func (u *Uplink) dial(ctx context.Context, broker mqtt.Broker) (l *line, err error) {
	l = &line{
		broker: broker, login: u.cfg.Login, tree: u.tree, post: u.Post, described: map[record.ID]uint64{},
		receipts: make(chan []byte, 64), contradicted: make(chan struct{}, 1), twin: make(chan struct{}, 1),
	}
	session := mqtt.Session{Receive: l.receive, MaxPayload: protocol.MaxMessage, Patience: u.pace.silence}
	if u.Post != nil {
		session.Will = mqtt.Will{Topic: u.tree.Topic(protocol.KindStatus), Payload: protocol.Offline}
	}
	l.Conn, err = mqtt.Connect(ctx, broker, u.cfg.Login, session)
	l.since = time.Now()
	return l, err
}

// maxReceipt holds protocol.MaxRanges of the longest numbers.
const maxReceipt = 64 << 10

func (l *line) receive(m mqtt.Message) {
	if m.Ack != nil {
		m.Ack()
	}
	switch kind := protocol.Kind(strings.TrimPrefix(m.Topic, string(l.tree)+"/")); {
	case len(m.Payload) == 0: // It clears a retained message.
	case kind == protocol.KindReceipt:
		offer(l.receipts, slices.Clone(m.Payload[:min(len(m.Payload), maxReceipt)]))
	case l.post == nil:
	case kind == protocol.KindCommand:
		l.post.receive(m)
	case m.Retained:
	case kind == protocol.KindStatus && string(m.Payload) == protocol.Offline:
		offer(l.contradicted, struct{}{})
	case kind == protocol.KindCheck && strings.HasPrefix(string(m.Payload), hello) && string(m.Payload) != l.post.greeting:
		offer(l.twin, struct{}{})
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

func (l *line) setStatus(ctx context.Context, status string, timeout time.Duration) error {
	return l.Retain(ctx, l.tree.Topic(protocol.KindStatus), []byte(status), timeout)
}

// signOff says "offline" and hangs up, or else leaves that to the will.
func (l *line) signOff() {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	if l.post != nil && l.setStatus(ctx, protocol.Offline, farewell) != nil {
		l.Abandon()
	} else {
		l.Close()
	}
}

// serves reports whether an uplink so configured could have made the connection.
func (l *line) serves(cfg config.Uplink) bool {
	return l.tree == protocol.Tree(cfg.Prefix) && slices.Contains(cfg.Brokers, l.broker) && l.login.Equal(cfg.Login)
}

// listen subscribes, and waits a moment for that, so that whoever answers
// "online" is heard. Records flow whatever the broker makes of it.
func (u *Uplink) listen(ctx context.Context, l *line, running *sync.WaitGroup) {
	filters := []string{u.tree.Topic(protocol.KindReceipt)}
	if u.Post != nil {
		filters = append(filters, u.tree.Topic(protocol.KindCommand), u.tree.Topic(protocol.KindStatus), u.tree.Topic(protocol.KindCheck))
	} else if !u.ledger.heedsReceipts() {
		return
	}
	var delay time.Duration
	if u.deafened >= deafLimit {
		delay = retry.Backoff{First: 5 * time.Second, Longest: time.Hour}.After(2 * (u.deafened - deafLimit))
	}
	answered := make(chan struct{}, 1)
	running.Go(func() {
		defer offer(answered, struct{}{})
		for first := true; !l.subscribed.Load() && sleep(ctx, delay); first, delay = false, resubscribeInterval {
			l.subscribing.Store(true)
			refused, err := l.Subscribe(ctx, filters)
			if err != nil {
				return
			}
			l.subscribing.Store(false)
			l.subscribed.Store(len(refused) == 0)
			offer(answered, struct{}{})
			if first && len(refused) > 0 {
				u.complaints.Warn(u.log, "may hear no commands or receipts", fmt.Errorf("the broker refused the subscription to %q; allow reading there in its ACL", refused))
			}
			filters = refused
		}
	})
	if u.deafened < deafLimit {
		select {
		case <-answered:
		case <-time.After(grantWait):
		}
	}
}

// deafLimit is how many connections in a row must end on subscribing before
// that is put off. RabbitMQ hangs up where others refuse.
const deafLimit = 2

var errDeafened = errors.New("the broker hangs up on subscribing")

func (u *Uplink) blameSubscription(l *line, err error) error {
	if l.subscribed.Load() {
		u.deafened = 0
	} else if l.subscribing.Load() && errors.Is(err, mqtt.ErrHungUp) {
		u.deafened++
		if u.deafened >= deafLimit {
			return errDeafened
		}
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
