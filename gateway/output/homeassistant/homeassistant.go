// Package homeassistant shows each room as a device of Home Assistant, by MQTT
// discovery.
//
// Home Assistant takes every state for the present, so this has a connection
// of its own and never reads the outbox: what it misses stays missed.
package homeassistant

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"roomgate/gateway/config"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/retry"
)

const ackTimeout = 10 * time.Second

// Publisher serves the first broker of one uplink.
type Publisher struct {
	Uplink  config.Uplink
	Gateway record.ID
	Version string
	Rooms   []record.Room
	Latest  *Latest
	Now     func() time.Time
	Log     *slog.Logger
}

// ACL returns the lines that it needs in mosquitto's acl_file, beyond the uplink's.
func ACL(uplink config.Uplink, gateway record.ID) []string {
	p := &Publisher{Uplink: uplink, Gateway: gateway}
	return []string{"topic readwrite " + p.configTopic("+"), "topic read " + p.birthTopic()}
}

func (p *Publisher) birthTopic() string { return p.Uplink.HomeAssistant + "/status" }

func (p *Publisher) configTopic(room record.ID) string {
	return p.Uplink.HomeAssistant + "/device/" + string(p.Gateway) + "/" + string(room) + "/config"
}

func (p *Publisher) stateTopic(room record.ID) string {
	return p.Uplink.Prefix + "/state/" + string(room)
}

// Run publishes until ctx ends. The uplink reports on the broker, so this logs
// only a failure of its own.
func (p *Publisher) Run(ctx context.Context) {
	var backoff retry.Backoff
	for logged := false; ctx.Err() == nil; backoff.Wait(ctx) {
		began := time.Now()
		connected, err := p.serve(ctx)
		if time.Since(began) >= mqtt.StableAfter {
			backoff.Reset()
		} else if connected && !logged && ctx.Err() == nil {
			logged = true
			p.Log.Warn("cannot serve Home Assistant; `roomgate check --connect` prints the ACL lines", "uplink", p.Uplink.Name, "error", err)
		}
	}
}

// session is one connection.
type session struct {
	*Publisher
	conn *mqtt.Conn
	sent map[record.ID]*record.Transaction
}

func (p *Publisher) serve(ctx context.Context) (connected bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	news := make(chan mqtt.Message, len(p.Rooms)+64)
	login := p.Uplink.Login
	login.ClientID += "-ha"
	conn, err := mqtt.Connect(ctx, p.Uplink.Brokers[0], login, mqtt.Session{Receive: func(m mqtt.Message) {
		if m.Ack != nil {
			m.Ack()
		}
		if m.Retained || m.Topic == p.birthTopic() { // The rest is the echo of its own.
			select {
			case news <- m:
			default: // It is retained, and so there again next time.
			}
		}
	}})
	if err != nil {
		return false, err
	}
	defer conn.Close()
	s := &session{p, conn, map[record.ID]*record.Transaction{}}
	if _, err = conn.Subscribe(ctx, []string{p.birthTopic(), p.configTopic("+")}); err == nil {
		err = s.announce(ctx)
	}
	for err == nil {
		changed := p.Latest.changed()
		if err = s.sendStates(ctx); err != nil {
			break
		}
		select {
		case <-changed:
		case m := <-news:
			err = s.handle(ctx, m)
		case <-conn.Lost():
			err = conn.Err()
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return true, err
}

// announce sends every device, and has every state sent again after them.
func (s *session) announce(ctx context.Context) (err error) {
	clear(s.sent)
	for i := 0; err == nil && i < len(s.Rooms); i++ {
		err = s.conn.Retain(ctx, s.configTopic(s.Rooms[i].ID), encode(s.discoveryOf(s.Rooms[i])), ackTimeout)
	}
	return err
}

func (s *session) sendStates(ctx context.Context) error {
	for _, room := range s.Rooms {
		if rec := s.Latest.since(room.ID, s.Now().Add(-room.StaleAfter())); rec != nil && rec != s.sent[room.ID] {
			if err := s.conn.Send(ctx, s.stateTopic(room.ID), stateOf(rec), ackTimeout); err != nil {
				return err
			}
			s.sent[room.ID] = rec
		}
	}
	return nil
}

// handle takes Home Assistant's start, or a device that an earlier configuration
// has left with the broker, and removes what is no longer there.
func (s *session) handle(ctx context.Context, m mqtt.Message) error {
	if m.Topic == s.birthTopic() {
		if strings.TrimSpace(string(m.Payload)) != protocol.Online {
			return nil
		}
		return s.announce(ctx)
	}
	var old discovery
	if json.Unmarshal(m.Payload, &old) != nil || old.Origin.Name != "roomgate" {
		return nil //nolint:nilerr // It is someone else's.
	}
	i := slices.IndexFunc(s.Rooms, func(room record.Room) bool { return s.configTopic(room.ID) == m.Topic })
	if i < 0 {
		return s.conn.Retain(ctx, m.Topic, nil, ackTimeout)
	}
	current := s.discoveryOf(s.Rooms[i])
	removing := current
	removing.Components = maps.Clone(current.Components)
	for key, e := range old.Components {
		if _, kept := current.Components[key]; !kept {
			removing.Components[key] = entity{Platform: e.Platform}
		}
	}
	if len(removing.Components) == len(current.Components) {
		return nil
	}
	if err := s.conn.Retain(ctx, m.Topic, encode(removing), ackTimeout); err != nil {
		return err
	}
	return s.conn.Retain(ctx, m.Topic, encode(current), ackTimeout)
}
