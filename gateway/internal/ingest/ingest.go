// Package ingest receives messages from a broker, in a persistent session.
//
// A QoS 1 message stays with the broker until its Ack is called, so a crash
// repeats it but cannot lose it. What the broker drops from a full queue, and
// QoS 0 sent while the gateway is away, never arrives.
package ingest

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/link"
)

// MaxPayload is the longest payload that is delivered whole. A longer one is
// cut to MaxPayload+1 bytes as it streams in.
const MaxPayload = link.MaxPayload

// resubscribeInterval is how often refused subscriptions are asked for again.
const resubscribeInterval = time.Minute

// Message is one message from the broker.
type Message struct {
	// Filters are the indexes of the filters that match, rising; do not change
	// them. There is none for a message left over from an old subscription.
	Filters  []int
	Topic    string
	Payload  []byte
	Retained bool
	// Ack is nil at QoS 0. Call it for every message, in order of arrival. It
	// never blocks, and does nothing once the message's connection has ended.
	Ack func()
}

// Ingest is a subscriber to one broker.
type Ingest struct {
	cfg           config.Ingest
	matcher       *matcher
	subscriptions []string
	deliver       func(Message)
	health        *link.Health
	strays        *strays

	resubscribeInterval time.Duration
}

// New returns a subscriber to filters. It calls deliver for one message at a
// time, in order; deliver may block briefly, and must return once Run's context
// has ended. It adds the ingest's name to what it logs.
func New(cfg config.Ingest, filters []string, deliver func(Message), log *slog.Logger) *Ingest {
	log = log.With("ingest", string(cfg.Name))
	return &Ingest{
		cfg: cfg, matcher: newMatcher(filters), subscriptions: broadest(filters), deliver: deliver,
		health: link.NewHealth(log, cfg.Broker, cfg.Login.ClientID), strays: newStrays(log),
		resubscribeInterval: resubscribeInterval,
	}
}

// Status is connected only once the broker has granted a subscription.
func (in *Ingest) Status() link.Status { return in.health.Status() }

// Run receives until ctx ends. It then sends the acknowledgements made so far,
// and returns within a second.
func (in *Ingest) Run(ctx context.Context) {
	defer in.health.Closed()
	var backoff link.Backoff
	for {
		began := time.Now()
		err := in.listen(ctx)
		if ctx.Err() != nil {
			return
		}
		in.health.Down(in.cfg.Broker, err)
		if time.Since(began) >= link.Settled {
			backoff.Reset()
		}
		backoff.Wait(ctx)
	}
}

// listen serves one connection, and returns why it ended.
func (in *Ingest) listen(ctx context.Context) error {
	conn, err := link.Connect(ctx, in.cfg.Broker, in.cfg.Login, link.Session{Persistent: true, Receive: in.receive})
	if err != nil {
		return err
	}
	defer func() {
		conn.Close()
		select {
		case <-conn.Lost(): // The next connection's messages must not overtake.
		case <-ctx.Done():
		}
	}()

	refused, err := conn.Subscribe(ctx, in.subscriptions)
	if err != nil {
		return err
	}
	if len(refused) > 0 && len(refused) == len(in.subscriptions) {
		return refusal(refused)
	}
	in.health.Up(in.cfg.Broker, refusal(refused))
	return in.maintain(ctx, conn, refused)
}

// maintain keeps the session's subscriptions right until the connection ends.
func (in *Ingest) maintain(ctx context.Context, conn *link.Conn, refused []string) (err error) {
	var retry <-chan time.Time
	for err == nil {
		if retry == nil && len(refused) > 0 {
			retry = time.After(in.resubscribeInterval)
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-conn.Lost():
			err = conn.Err()
		case topic := <-in.strays.topics:
			err = in.strays.unsubscribe(ctx, conn, topic)
		case <-retry:
			retry = nil
			if refused, err = conn.Subscribe(ctx, refused); len(refused) > 0 {
				in.health.Impaired(refusal(refused))
			} else if err == nil {
				in.health.Works()
			}
		}
	}
	return err
}

func (in *Ingest) receive(m link.Message) {
	filters := in.matcher.match(m.Topic)
	if len(filters) == 0 {
		in.strays.note(m.Topic)
	}
	in.deliver(Message{Filters: filters, Topic: m.Topic, Payload: m.Payload, Retained: m.Retained, Ack: m.Ack})
}

// refusal is the error for refused filters, or nil if there are none.
func refusal(filters []string) error {
	const shown = 10
	if len(filters) == 0 {
		return nil
	}
	list := fmt.Sprintf("%q", filters[:min(len(filters), shown)])
	if len(filters) > shown {
		list += fmt.Sprintf(" and %d more", len(filters)-shown)
	}
	return fmt.Errorf("the broker refused the subscription to %s; allow reading there in its ACL, or raise its limit on subscriptions", list)
}
