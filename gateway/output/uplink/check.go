package uplink

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"roomgate/gateway/config"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/platform/mqtt"
)

const echoTimeout = 3 * time.Second

func checkTopic(cfg config.Uplink) string { return protocol.Tree(cfg.Prefix).Topic(protocol.KindCheck) }

// Check logs in to broker and publishes a message that it must hear back,
// since a broker acknowledges even what its ACL denies. It leaves a running
// daemon alone. The error names neither the uplink nor the broker.
func Check(ctx context.Context, cfg config.Uplink, broker mqtt.Broker) error {
	return check(ctx, cfg, broker, echoTimeout)
}

func check(ctx context.Context, cfg config.Uplink, broker mqtt.Broker, timeout time.Duration) error {
	topic, text := checkTopic(cfg), "check "+rand.Text()
	echo, heard := context.WithCancel(context.Background())
	defer heard()
	conn, err := mqtt.Connect(ctx, broker, mqtt.Visitor(cfg.Login), mqtt.Session{Receive: func(m mqtt.Message) {
		if m.Ack != nil {
			m.Ack()
		}
		if string(m.Payload) == text {
			heard()
		}
	}})
	if err != nil {
		return err
	}
	defer conn.Close()

	allow := fmt.Sprintf("allow reading and writing %s/# in the broker's ACL", cfg.Prefix)
	if refused, err := conn.Subscribe(ctx, []string{topic}); err != nil {
		return fmt.Errorf("subscribing to %s: %w; %s", topic, err, allow)
	} else if len(refused) > 0 {
		return fmt.Errorf("the broker refused the subscription to %s; %s", topic, allow)
	}
	if err := conn.Send(ctx, topic, []byte(text), ackTimeout); err != nil {
		return fmt.Errorf("publishing to %s: %w; %s", topic, err, allow)
	}
	select {
	case <-echo.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(timeout):
		return fmt.Errorf("the broker acknowledged a message on %s but did not pass it on, so transactions may vanish too; %s", topic, allow)
	}
}

// ACL returns the lines that the uplink needs in mosquitto's acl_file.
func ACL(cfg config.Uplink) []string {
	return mqtt.ACL(cfg.Login, "readwrite", []string{cfg.Prefix + "/#"})
}
