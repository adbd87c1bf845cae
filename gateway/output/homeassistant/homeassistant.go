// Package homeassistant shows each room as a device of Home Assistant, by MQTT
// discovery.
//
// Home Assistant takes every state for the present, so this has a connection
// of its own and never reads the outbox: what it misses stays missed.
package homeassistant

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"roomgate/gateway/config"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/retry"
)

const (
	ackTimeout = 10 * time.Second
	// birthTopic is where Home Assistant says that it has started, whatever its discovery prefix.
	birthTopic = "homeassistant/status"
	// settleTime is how long it may take to subscribe to the topics of a device that is new to it.
	settleTime = 3 * time.Second
)

// Publisher serves the first broker of one uplink.
type Publisher struct {
	Uplink  config.Uplink
	Gateway record.ID
	Version string
	Rooms   []record.Room
	Latest  *Latest
	Now     func() time.Time
	Log     *slog.Logger
	MaxRate *mqtt.MaxRate

	retention mqtt.Retention
	// birthHangUps counts the connections in a row that ended on subscribing to birthTopic.
	birthHangUps int
	// pause lets a test shorten all waits.
	pause time.Duration
}

// ACL returns the lines that it needs in mosquitto's acl_file, beyond the uplink's.
func ACL(uplink config.Uplink, gateway record.ID) []string {
	p := &Publisher{Uplink: uplink, Gateway: gateway}
	return append([]string{"topic readwrite " + p.configTopic("+")}, mqtt.ACL(mqtt.Login{}, "read", p.birthTopics())...)
}

// Check asks a broker for the publisher's subscriptions, under a client id of its own.
func Check(ctx context.Context, uplink config.Uplink, gateway record.ID) error {
	p := &Publisher{Uplink: uplink, Gateway: gateway}
	conn, err := mqtt.Connect(ctx, uplink.Brokers[0], mqtt.Visitor(p.login()), mqtt.Session{})
	if err != nil {
		return err
	}
	defer conn.Close()
	if refused, err := conn.Subscribe(ctx, p.filters()); err != nil || len(refused) > 0 {
		return fmt.Errorf("the broker does not grant all of %q, for Home Assistant; allow reading there in its ACL", p.filters())
	}
	return nil
}

func (p *Publisher) login() mqtt.Login {
	login := p.Uplink.Login
	login.ClientID += "-ha"
	return login
}

// birthTopics has one under the prefix too, where users often move it.
func (p *Publisher) birthTopics() []string {
	return slices.Compact([]string{birthTopic, p.Uplink.HomeAssistant + "/status"})
}

// filters are those under the prefix.
func (p *Publisher) filters() []string {
	return []string{p.Uplink.HomeAssistant + "/status", p.configTopic("+")}
}

func (p *Publisher) configTopic(device string) string {
	return p.Uplink.HomeAssistant + "/device/" + string(p.Gateway) + "/" + device + "/config"
}

func (p *Publisher) stateTopic(room record.ID) string {
	return p.Uplink.Prefix + "/state/" + string(room)
}

// Run publishes until ctx ends. The uplink reports on the broker, so this logs
// only a failure of its own.
func (p *Publisher) Run(ctx context.Context) {
	var backoff retry.Backoff
	for short := 0; ctx.Err() == nil; backoff.Wait(ctx) {
		began := time.Now()
		connected, err := p.serve(ctx)
		if errors.Is(err, errRetainsAgain) || errors.As(err, new(announceFailure)) && p.retention.Blame(ctx, cmp.Or(p.pause, mqtt.LoginPause), func(retain bool) error { return p.try(ctx, p.login(), retain) }) {
			continue
		}
		if time.Since(began) >= mqtt.StableAfter {
			backoff.Reset()
			short = 0
		} else if connected && ctx.Err() == nil {
			short++
			if short == 3 { // Fewer may be a restart of the broker.
				p.Log.Warn("cannot serve Home Assistant; `roomgate check --connect` prints the ACL lines", "uplink", p.Uplink.Name, "error", err)
			}
		}
	}
}

var errRetainsAgain = errors.New("the broker takes retained messages again")

// announceFailure is the end of a connection on its first retained messages.
type announceFailure struct{ error }

// try announces the first room on a connection of its own.
func (p *Publisher) try(ctx context.Context, login mqtt.Login, retain bool) error {
	conn, err := mqtt.Connect(ctx, p.Uplink.Brokers[0], login, mqtt.Session{NoRetain: !retain, MaxRate: p.MaxRate})
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Retain(ctx, p.configTopic(lastingID(p.Rooms[0])), encode(p.discoveryOf(p.Rooms[0])), ackTimeout)
}

// session is one connection.
type session struct {
	*Publisher
	conn *mqtt.Conn
	sent map[record.ID]*record.Transaction
	// settled follows an announcement that is not retained.
	settled <-chan time.Time
}

func (p *Publisher) serve(ctx context.Context) (connected bool, err error) {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	news := make(chan mqtt.Message, len(p.Rooms)+64)
	options := mqtt.Session{NoRetain: p.retention.NoRetain(), MaxRate: p.MaxRate, ProbeTopic: protocol.Tree(p.Uplink.Prefix).Topic(protocol.KindCheck)}
	options.Receive = func(m mqtt.Message) {
		if m.Retained || slices.Contains(p.birthTopics(), m.Topic) { // The rest is the echo of its own.
			select {
			case news <- m:
			default: // It is retained, and so there again next time.
			}
		}
	}
	conn, err := mqtt.Connect(ctx, p.Uplink.Brokers[0], p.login(), options)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	s := &session{Publisher: p, conn: conn, sent: map[record.ID]*record.Transaction{}}
	if err = s.subscribe(ctx); err == nil {
		err = s.greet(ctx)
	}
	retains := make(chan struct{})
	watching.Go(func() {
		if !conn.Retains() && p.retention.Await(ctx, cmp.Or(p.pause, mqtt.FirstRetainCheck), func() error { return p.try(ctx, mqtt.Visitor(p.login()), true) }) {
			close(retains)
		}
	})
	for err == nil {
		changed := p.Latest.changed()
		if err = s.sendStates(ctx); err != nil {
			break
		}
		select {
		case <-changed:
		case m := <-news:
			err = s.handle(ctx, m)
		case <-s.settled:
			clear(s.sent)
			err = conn.Send(ctx, protocol.Tree(p.Uplink.Prefix).Topic(protocol.KindStatus), []byte(protocol.Online), ackTimeout)
		case <-retains:
			err = errRetainsAgain
		case <-conn.Lost():
			err = conn.Err()
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return true, err
}

// subscribe does without birthTopic under another prefix, if the broker hangs up on
// that twice: the ACL may well name only topics under the prefix.
func (s *session) subscribe(ctx context.Context) error {
	if _, err := s.conn.Subscribe(ctx, s.filters()); err != nil || slices.Contains(s.filters(), birthTopic) {
		return err
	}
	if s.birthHangUps < 2 {
		if _, err := s.conn.Subscribe(ctx, []string{birthTopic}); err != nil {
			s.birthHangUps++
			return fmt.Errorf("subscribing to %s: %w", birthTopic, err)
		}
	}
	s.birthHangUps = 0
	return nil
}

// greet announces the devices, and removes what an earlier configuration of this run has
// announced. Not every broker hands that back.
func (s *session) greet(ctx context.Context) error {
	if err := s.announce(ctx); err != nil && s.conn.Retains() && mqtt.MayBeRefusal(err) {
		return announceFailure{err}
	} else if err != nil {
		return err
	}
	if s.conn.Retains() {
		s.retention = mqtt.Retention{}
	}
	for _, old := range s.Latest.announced(s.Uplink.Name) {
		if err := s.handle(ctx, old); err != nil {
			return err
		}
	}
	var devices []mqtt.Message
	for _, room := range s.Rooms {
		devices = append(devices, mqtt.Message{Topic: s.configTopic(lastingID(room)), Payload: encode(s.discoveryOf(room))})
	}
	s.Latest.setAnnounced(s.Uplink.Name, devices)
	return nil
}

// announce sends every device, and has every state sent again after them.
func (s *session) announce(ctx context.Context) (err error) {
	clear(s.sent)
	for i := 0; err == nil && i < len(s.Rooms); i++ {
		err = s.conn.Retain(ctx, s.configTopic(lastingID(s.Rooms[i])), encode(s.discoveryOf(s.Rooms[i])), ackTimeout)
	}
	if !s.conn.Retains() {
		s.settled = time.After(cmp.Or(s.pause, settleTime))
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
	if slices.Contains(s.birthTopics(), m.Topic) {
		if strings.TrimSpace(string(m.Payload)) != protocol.Online {
			return nil
		}
		return s.announce(ctx)
	}
	var old discovery
	if own := strings.TrimSuffix(s.configTopic(""), "/config"); !strings.HasPrefix(m.Topic, own) || json.Unmarshal(m.Payload, &old) != nil || old.Origin.Name != "roomgate" {
		return nil //nolint:nilerr // It is someone else's.
	}
	i := slices.IndexFunc(s.Rooms, func(room record.Room) bool { return s.configTopic(lastingID(room)) == m.Topic })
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
