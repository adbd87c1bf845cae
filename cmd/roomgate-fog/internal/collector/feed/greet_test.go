package feed

import (
	"log/slog"
	"slices"
	"testing"

	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/mqtt/mqtttest"
)

// Nothing takes the feed's messages here, as when a sink is down.
func TestEveryGatewayThatComesOnlineIsGreeted(t *testing.T) {
	broker := mqtttest.Start(t, mqtttest.Options{})
	receipts := broker.Subscribe("roomgate/+/receipt")
	broker.Retain("roomgate/gone/status", "offline")
	broker.Retain("roomgate/gw-0/status", "online") // It is of share 2, as gw-1 is.
	f := Start(Options{Brokers: []mqtt.Broker{broker.Address()}, Login: broker.Login("fog"), Prefix: "roomgate", Shard: Shard{4, 4}}, slog.New(slog.DiscardHandler))
	defer f.Stop()
	f.Follow("gw-2", 0)
	receipts.Wait(2)

	for range 2 * queueLength {
		broker.Publish("roomgate/gw-2/tx/a", "{}")
	}
	for _, gateway := range []string{"gw-1", "gw-2", "gw-5"} {
		broker.Retain("roomgate/"+gateway+"/status", "online")
	}
	broker.Publish("roomgate/gw-replay/check", "test")
	var got []string
	for _, m := range receipts.Wait(6) {
		got = append(got, m.Topic[len("roomgate/"):len(m.Topic)-len("/receipt")]+string(m.Payload))
	}
	slices.Sort(got)
	if !slices.Equal(got, []string{"gw-0{}", "gw-1{}", "gw-2{}", "gw-2{}", "gw-5{}", "gw-replay{}"}) {
		t.Errorf("got %q", got)
	}
}
