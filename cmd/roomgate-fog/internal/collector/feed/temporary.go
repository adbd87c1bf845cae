package feed

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/mqtt"
)

// fetchTime is how long Fetch waits for retained messages.
const fetchTime = 5 * time.Second

// subscribeTemporarily subscribes on a connection of its own, which leaves no session behind
// and works while the sessions are stalled.
func (o Options) subscribeTemporarily(ctx context.Context, topics []string, receive func(mqtt.Message)) (conn *mqtt.Conn, err error) {
	options := mqtt.Session{MaxPayload: protocol.MaxMessage, Receive: receive}
	for _, broker := range o.Brokers {
		if conn, err = mqtt.Connect(ctx, broker, mqtt.Visitor(o.Login), options); err == nil {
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
		if conn, err := f.current().subscribeTemporarily(ctx, topics, f.deliver); err == nil {
			<-ctx.Done()
			conn.Close()
		}
	})
}

// Ask sends a command, and waits for the reply until the command expires.
func (o Options) Ask(ctx context.Context, gateway record.ID, command protocol.Command) (protocol.Reply, error) {
	ctx, cancel := context.WithDeadline(ctx, command.Expires)
	defer cancel()
	tree, replies := protocol.TreeOf(o.Prefix, gateway), make(chan protocol.Reply, 1)
	conn, err := o.subscribeTemporarily(ctx, []string{tree.Topic(protocol.KindReply)}, func(m mqtt.Message) {
		if reply, err := protocol.ParseReply(m.Payload); err == nil && reply.ID == command.ID && len(replies) == 0 {
			replies <- reply
		}
	})
	if err != nil {
		return protocol.Reply{}, fmt.Errorf("the command was not sent: %w", err)
	}
	defer conn.Close()
	conn.Publish(tree.Topic(protocol.KindCommand), protocol.Marshal(command))
	select {
	case reply := <-replies:
		return reply, nil
	case <-conn.Lost():
		return protocol.Reply{}, fmt.Errorf("no reply from %s, though it may have acted: %w", gateway, conn.Err())
	case <-ctx.Done():
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return protocol.Reply{}, ctx.Err()
	}
	return protocol.Reply{}, fmt.Errorf("no reply from %s in time; see whether `roomgate-fog status` shows it online, and whether its journal shows the command", gateway)
}
