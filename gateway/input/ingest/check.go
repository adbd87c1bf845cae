package ingest

import (
	"context"

	"roomgate/gateway/config"
	"roomgate/gateway/platform/mqtt"
)

// Check logs in and asks for the subscriptions. It leaves a running daemon and
// its queue alone. A broker may grant a subscription and still withhold its
// messages, as an acl_file does. The error names neither the ingest nor the broker.
func Check(ctx context.Context, cfg config.Ingest, filters []string) error {
	conn, err := mqtt.Connect(ctx, cfg.Broker, mqtt.Visitor(cfg.Login), mqtt.Session{})
	if err != nil {
		return err
	}
	defer conn.Close()
	// Joining a shared subscription would take messages from the daemon.
	refused, err := conn.Subscribe(ctx, broadest(unshared(filters)))
	if err != nil {
		return err
	}
	return refusal(refused)
}

// ACL returns the lines that the ingest needs in mosquitto's acl_file.
func ACL(cfg config.Ingest, filters []string) []string {
	return mqtt.ACL(cfg.Login, "read", broadest(unshared(filters)))
}
