// Package mqtt is what the MQTT clients share: the keys of a login, a
// connection, and its faults in plain words.
//
// A Conn never reconnects. When paho does, it reports success for messages
// that no broker has acknowledged, and resends them out of order.
package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/url"
	"sync/atomic"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"
)

const (
	connectTimeout = 10 * time.Second
	// timeout is how long a write, or the answer to a ping, may take.
	timeout = 10 * time.Second
	// answerTimeout is long because an answer may queue behind a backlog.
	answerTimeout = time.Minute
	closeTimeout  = 400 * time.Millisecond
)

// Session says what the broker keeps for a client, and who gets its messages.
type Session struct {
	// Persistent has the broker queue messages while the client is away, and keep each until its
	// Ack. Without it nothing would come again, so each is acknowledged as it arrives.
	Persistent bool
	// Receive is called for one message at a time, in order, and maybe before
	// Connect has returned.
	Receive func(Message)
	// CaughtUp, if set, has messages marked that have waited. It is called, in
	// turn with Receive, once no more do: after connecting, and after a hold-up.
	CaughtUp func()
	// MaxPayload replaces the constant of that name.
	MaxPayload int
	// Will, if it has a topic, is retained by the broker when the connection
	// ends other than by Close.
	Will Will
	// NoRetain sends the will, and what is to be retained, as plain messages.
	NoRetain bool
	// MaxRate, if set, paces all that is published.
	MaxRate *MaxRate
	// ProbeTopic takes a small message when acknowledgements have stopped. Without
	// one, the oldest message is repeated.
	ProbeTopic string
	// Discarded, if set, is called when the broker has dropped messages, which then go again more slowly.
	Discarded func()
	// SubscribeSlowly is for a broker that may limit the rate of such requests.
	SubscribeSlowly bool
	// Patience replaces the 10 s that tell a dead connection from a slow one.
	Patience time.Duration
}

// Will is a client's last word.
type Will struct{ Topic, Payload string }

// Message is a message from the broker.
type Message struct {
	Topic string
	// Payload is cut off after MaxPayload+1 bytes.
	Payload  []byte
	Retained bool
	// Waited is set if it may have been published well before it came.
	Waited bool
	// Resent is set if the broker has tried to deliver it before, under the same ID.
	Resent bool
	ID     uint16
	// Ack is nil at QoS 0. It never blocks, and does nothing the second time
	// or once the message's connection has ended.
	Ack func()
}

// Conn is one connection to a broker.
type Conn struct {
	client         paho.Client
	wire           *wire
	acks           *acks
	publisher      *publisher
	sessionPresent bool
	lost           chan struct{}
	err            error // set before lost is closed
	// worked is set once the broker has acknowledged a message.
	worked atomic.Bool
}

// Connect logs in to a broker. The context covers only that; the caller must
// Close the connection.
func Connect(ctx context.Context, broker Broker, login Login, session Session) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	session.MaxPayload, session.Patience = cmp.Or(session.MaxPayload, MaxPayload), cmp.Or(session.Patience, timeout)
	attempt := &attempt{broker: broker, login: login, session: session}
	w, err := attempt.dial(ctx)
	if err != nil {
		return nil, attempt.explain(err)
	}
	c, err := logIn(ctx, w, login, session)
	if err != nil {
		return nil, attempt.explain(err)
	}
	return c, nil
}

// logIn closes the wire if it fails.
func logIn(ctx context.Context, w *wire, login Login, session Session) (c *Conn, err error) {
	c = &Conn{wire: w, acks: newAcks(), lost: make(chan struct{})}
	c.publisher = &publisher{conn: c, session: session}
	if session.CaughtUp != nil {
		w.backlog = newBacklog()
	}
	c.client = paho.NewClient(c.options(login, session))
	began, token := time.Now(), c.client.Connect()
	select {
	case <-token.Done():
		err = token.Error()
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	c.sessionPresent, c.publisher.overdue = token.(*paho.ConnectToken).SessionPresent(), overdueAfter+min(2*time.Since(began), 2*overdueAfter)
	go c.acks.send(w, c.lost)
	go w.keepAlive(c.lost)
	if w.backlog != nil {
		w.backlog.connected(c.sessionPresent, time.Now())
	}
	return c, nil
}

// Visitor returns the login under a client id of its own, so that using it
// neither evicts the daemon nor takes its queued messages.
func Visitor(login Login) Login {
	login.ClientID += "-" + rand.Text()[:6]
	return login
}

// VisitorHint adds to a visitor's failure to log in what may set it apart from the daemon.
func VisitorHint(err error, login Login) error {
	if !MayBeRefusal(err) {
		return err
	}
	return fmt.Errorf("%w; a broker that admits only listed client ids must allow %s-*", err, login.ClientID)
}

func (c *Conn) options(login Login, session Session) *paho.ClientOptions {
	options := paho.NewClientOptions().
		AddBroker("tcp://dialled-already").
		SetCustomOpenConnectionFn(func(*url.URL, paho.ClientOptions) (net.Conn, error) { return c.wire, nil }).
		SetProtocolVersion(4).SetAutoReconnect(false).SetConnectRetry(false).
		SetClientID(login.ClientID).SetUsername(login.Username).SetPassword(string(login.Password)).
		SetCleanSession(!session.Persistent).SetStore(noStore{}).
		SetKeepAlive(c.wire.socket.keepalive()).SetPingTimeout(math.MaxInt64). // The socket tells when the broker is gone.
		SetWriteTimeout(session.Patience).
		SetLogger(slog.New(slog.DiscardHandler)).
		SetOrderMatters(true).SetAutoAckDisabled(true).
		SetDefaultPublishHandler(func(_ paho.Client, m paho.Message) { c.receive(m, session) }).
		SetConnectionLostHandler(func(_ paho.Client, err error) {
			c.err = explainLoss(err)
			close(c.lost)
		})
	if session.Will.Topic != "" {
		options.SetWill(session.Will.Topic, session.Will.Payload, 1, !session.NoRetain)
	}
	return options
}

func (c *Conn) receive(m paho.Message, session Session) {
	if session.Receive == nil || c.acks.closed() {
		return
	}
	payload := m.Payload()
	message := Message{Topic: m.Topic(), Payload: payload[:min(len(payload), session.MaxPayload+1)], Retained: m.Retained(), Resent: m.Duplicate(), ID: m.MessageID()}
	if b := c.wire.backlog; b != nil {
		if message.Topic == "" {
			if b.answered(time.Now()) {
				session.CaughtUp()
				b.taken(time.Now())
			}
			return
		}
		message.Waited = b.arrived(m.Qos() > 0, time.Now())
		defer func() { b.taken(time.Now()) }()
	}
	if m.Qos() > 0 {
		message.Ack = c.acks.prepare(m.Qos(), m.MessageID())
		if !session.Persistent {
			message.Ack()
		}
	}
	session.Receive(message)
}

// SessionPresent reports whether the broker had kept a session for this client.
func (c *Conn) SessionPresent() bool { return c.sessionPresent }

// Lost is closed once the connection has ended and Receive has returned.
func (c *Conn) Lost() <-chan struct{} { return c.lost }

// Err waits for the connection to end, and says why it did.
func (c *Conn) Err() error {
	<-c.lost
	return c.err
}

// Close sends the acknowledgements that are due and disconnects. It takes
// under half a second, whatever the broker does.
func (c *Conn) Close() {
	c.acks.close()
	// Closing a socket with unread data resets it, and the broker would lose
	// the last acknowledgements. So let the broker hang up first.
	select {
	case <-c.lost:
	case <-time.After(closeTimeout):
	}
	c.wire.Close()
}

// Abandon drops the connection at once, so that the broker publishes the will.
func (c *Conn) Abandon() { c.wire.Close() }

// noStore keeps paho from holding on to every message in flight: it would
// only need them to reconnect.
type noStore struct{}

func (noStore) Open()                             {}
func (noStore) Put(string, packets.ControlPacket) {}
func (noStore) Get(string) packets.ControlPacket  { return nil }
func (noStore) All() []string                     { return nil }
func (noStore) Del(string)                        {}
func (noStore) Close()                            {}
func (noStore) Reset()                            {}
