package uplink

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"roomgate/gateway/config"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/platform/mqtt"
)

const echoTimeout = 3 * time.Second

func checkTopic(cfg config.Uplink) string { return protocol.Tree(cfg.Prefix).Topic(protocol.KindCheck) }

// checker is an uplink that sends no record.
type checker struct {
	*Uplink
	broker  mqtt.Broker
	timeout time.Duration
}

func newChecker(cfg config.Uplink, broker mqtt.Broker) checker {
	return checker{&Uplink{cfg: cfg, tree: protocol.Tree(cfg.Prefix), timings: timingsFor(cfg.Confirm), maxRate: mqtt.NewMaxRate(cfg.MaxRate)}, broker, echoTimeout}
}

// Check logs in to broker, subscribes and retains as the daemon does. It leaves a
// running one alone: its client id is its own, and its messages and its will go only to check.
// The note is what the daemon would work around. The error names neither the uplink nor the broker.
func Check(ctx context.Context, cfg config.Uplink, broker mqtt.Broker) (note string, err error) {
	return newChecker(cfg, broker).asDaemon(ctx)
}

// CheckVisitor is Check for an uplink without a command queue.
func CheckVisitor(ctx context.Context, cfg config.Uplink, broker mqtt.Broker) error {
	return newChecker(cfg, broker).echo(ctx, mqtt.Session{}, []string{checkTopic(cfg)})
}

func (c checker) asDaemon(ctx context.Context) (note string, err error) {
	try := func(retain bool) error {
		return c.tryRetain(ctx, c.broker, mqtt.Visitor(c.cfg.Login), c.harmlessWill(), retain)
	}
	if err := try(true); mqtt.MayBeRefusal(err) && mqtt.ForbidsRetain(try) {
		note = noRetain
	} else if errors.Is(err, mqtt.ErrHungUp) {
		return "", c.explain("publishing to "+checkTopic(c.cfg), err)
	} else if err != nil {
		return "", mqtt.VisitorHint(err, c.cfg.Login)
	}
	session := c.daemonSession(note == "")
	session.Will = c.harmlessWill()
	return note, c.echo(ctx, session, c.daemonFilters())
}

// echo publishes a message that it must hear back, since a broker acknowledges even what its ACL denies.
func (c checker) echo(ctx context.Context, session mqtt.Session, filters []string) error {
	text := "check " + rand.Text()
	echo, heard := context.WithCancel(context.Background())
	defer heard()
	session.Receive = func(m mqtt.Message) {
		if string(m.Payload) == text {
			heard()
		}
	}
	conn, err := mqtt.Connect(ctx, c.broker, mqtt.Visitor(c.cfg.Login), session)
	if err != nil {
		return err
	}
	defer conn.Close()

	if refused, err := conn.Subscribe(ctx, filters); err != nil {
		return c.explain("subscribing to "+strings.Join(filters, ", "), err)
	} else if len(refused) > 0 {
		return fmt.Errorf("the broker refused the subscription to %s; %s", strings.Join(refused, ", "), c.allow())
	}
	if err := conn.Send(ctx, checkTopic(c.cfg), []byte(text), ackTimeout); err != nil {
		return c.explain("publishing to "+checkTopic(c.cfg), err)
	}
	select {
	case <-echo.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(c.timeout):
		return fmt.Errorf("the broker acknowledged a message on %s but did not pass it on, so transactions may vanish too; %s", checkTopic(c.cfg), c.allow())
	}
}

func (c checker) allow() string {
	return fmt.Sprintf("allow reading and writing %s/# in the broker's ACL", c.cfg.Prefix)
}

func (c checker) explain(doing string, err error) error {
	return fmt.Errorf("%s: %w; %s", doing, err, c.allow())
}

// ACL returns the lines that the uplink needs in mosquitto's acl_file.
func ACL(cfg config.Uplink) []string {
	return mqtt.ACL(cfg.Login, "readwrite", []string{cfg.Prefix + "/#"})
}
