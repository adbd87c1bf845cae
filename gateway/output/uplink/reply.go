package uplink

import (
	"context"
	"errors"
	"fmt"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/platform/mqtt"
)

// safeReply is about the size of a record, so any broker that is of use takes it.
const safeReply = 1 << 10

// sendReplies takes each reply from the post only once a broker has it.
func (u *Uplink) sendReplies(ctx context.Context, l *line) error {
	for r := u.Post.nextReply(); r != nil; r = u.Post.nextReply() {
		err := u.sendReply(ctx, l, r)
		if errors.Is(err, mqtt.ErrHungUp) {
			r.deaths++
		}
		if err == nil || r.deaths >= hazardLimit {
			u.Post.dropReply()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sendReply tries a reply of a size that the broker has yet to take on a
// connection of its own, as a broker hangs up on what is too large for it.
func (u *Uplink) sendReply(ctx context.Context, l *line, r *reply) error {
	topic, payload := u.tree.Topic(protocol.KindReply), u.fullReply(r)
	if len(payload) > protocol.MaxMessage || len(payload) > safeReply && r.deaths > 0 {
		payload = u.shortReply(r)
	} else if len(payload) > max(safeReply, u.carried[l.broker]) {
		// Some brokers allow a login no second client id. Then the link must take the risk.
		if aside, err := mqtt.Connect(ctx, l.broker, mqtt.Visitor(l.login), mqtt.Session{}); err == nil {
			defer aside.Close()
			if err = aside.Send(ctx, topic, payload, u.pace.ack); err == nil {
				u.carried[l.broker] = len(payload)
				return nil
			}
			payload = u.shortReply(r)
		}
	}
	l.alone.Lock()
	defer l.alone.Unlock()
	return l.Send(ctx, topic, payload, u.pace.ack)
}

func (u *Uplink) fullReply(r *reply) []byte {
	if r.describes {
		r.Result = u.description(u.descriptors())
	}
	return protocol.Marshal(r.Reply)
}

// shortReply leaves out the descriptors, which also go on their own topics.
func (u *Uplink) shortReply(r *reply) []byte {
	short := r.Reply
	short.Result = nil
	if r.describes {
		short.Result = u.description(nil)
	}
	short.Error = fmt.Sprintf("%.200s", short.Error)
	return protocol.Marshal(short)
}

func (u *Uplink) description(sensors []protocol.Descriptor) []byte {
	return protocol.Marshal(protocol.Description{
		Gateway: u.Gateway, Topology: u.cfg.Topology, Encoding: u.cfg.Encoding, Confirm: u.cfg.Confirm, SensorCount: len(u.Sensors), Sensors: sensors,
	})
}
