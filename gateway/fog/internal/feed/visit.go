package feed

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roomgate/gateway/internal/link"
	"roomgate/gateway/internal/wire"
	"roomgate/gateway/record"
)

// fetchTime is how long a visit waits for retained messages.
const fetchTime = 5 * time.Second

// visit subscribes on a connection of its own, which leaves no session behind
// and works while the lanes are stalled.
func (o Options) visit(ctx context.Context, topics []string, receive func(link.Message)) (conn *link.Conn, err error) {
	session := link.Session{MaxPayload: wire.MaxMessage, Receive: func(m link.Message) {
		if m.Ack != nil {
			m.Ack()
		}
		receive(m)
	}}
	for _, broker := range o.Brokers {
		if conn, err = link.Connect(ctx, broker, link.Visitor(o.Login), session); err == nil {
			break
		}
		err = fmt.Errorf("%s: %w", broker, err)
	}
	if err != nil {
		return nil, err
	}
	if err := subscribe(ctx, conn, topics); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// Fetch delivers what is retained on these topics, if it can. RabbitMQ matches
// no retained message to a wildcard.
func (f *Feed) Fetch(topics []string) {
	f.running.Go(func() {
		ctx, cancel := context.WithTimeout(f.ctx, fetchTime)
		defer cancel()
		if conn, err := f.visit(ctx, topics, f.deliver); err == nil {
			<-ctx.Done()
			conn.Close()
		}
	})
}

// Ask sends a command, and waits for the reply until the command expires.
func (o Options) Ask(ctx context.Context, gateway record.ID, command wire.Command) (wire.Reply, error) {
	ctx, cancel := context.WithDeadline(ctx, command.Expires)
	defer cancel()
	tree, replies := wire.TreeOf(o.Prefix, gateway), make(chan wire.Reply, 1)
	conn, err := o.visit(ctx, []string{tree.Topic(wire.KindReply)}, func(m link.Message) {
		if reply, err := wire.ParseReply(m.Payload); err == nil && reply.ID == command.ID && len(replies) == 0 {
			replies <- reply
		}
	})
	if err != nil {
		return wire.Reply{}, fmt.Errorf("the command was not sent: %w", err)
	}
	defer conn.Close()
	conn.Publish(tree.Topic(wire.KindCommand), wire.Marshal(command))
	select {
	case reply := <-replies:
		return reply, nil
	case <-conn.Lost():
		return wire.Reply{}, fmt.Errorf("no reply from %s, though it may have acted: %w", gateway, conn.Err())
	case <-ctx.Done():
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return wire.Reply{}, ctx.Err()
	}
	return wire.Reply{}, fmt.Errorf("no reply from %s in time; see whether `roomgate-fog status` shows it online, and whether its journal shows the command", gateway)
}
