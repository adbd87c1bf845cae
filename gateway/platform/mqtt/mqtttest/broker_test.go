package mqtttest

import "testing"

func TestSubscriberOutlastsRestart(t *testing.T) {
	b := Start(t, Options{ClientCertificates: true, Username: "gw", Password: "secret"})
	address, subscriber := b.Address(), b.Subscribe("a/#")
	b.Stop()
	b.Restart()
	b.Publish("a/b", "hello")
	if got := subscriber.Wait(1)[0]; got.Topic != "a/b" || string(got.Payload) != "hello" || b.Address() != address {
		t.Errorf("got %s at %s, want hello on a/b at %s", got, b.Address(), address)
	}
}
