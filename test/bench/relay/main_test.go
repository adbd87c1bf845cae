package main

import (
	"path/filepath"
	"testing"

	mqtt "github.com/eclipse/paho.mqtt.golang"
	bolt "go.etcd.io/bbolt"

	"roomgate/gateway/platform/mqtt/mqtttest"
)

type message struct {
	mqtt.Message
	topic, payload string
	acked          *int
}

func (m message) Topic() string   { return m.topic }
func (m message) Payload() []byte { return []byte(m.payload) }
func (m message) Ack()            { *m.acked++ }

func TestRelayJoinsARoomsReadings(t *testing.T) {
	broker := mqtttest.Start(t, mqtttest.Options{})
	out := broker.Subscribe("out/#")
	db, err := bolt.Open(filepath.Join(t.TempDir(), "relay.db"), 0o600, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	r := &relay{db: db, out: connect(broker.Address().Address, "relay-out"), waiting: map[slot]*waiting{}}
	defer r.out.Disconnect(0)

	var acked int
	r.pass([]mqtt.Message{
		message{topic: "in/hall/a", payload: `{"ts":7,"a":9}`, acked: &acked},
		message{topic: "in/lab/a", payload: `{"ts":7,"a":1}`, acked: &acked},
		message{topic: "in/lab/b", payload: `{"ts":7,"b":2}`, acked: &acked},
		message{topic: "in/lab/c", payload: `{"ts":7,"c":3}`, acked: &acked},
		message{topic: "in/lab/d", payload: `{"ts":7,"d":4}`, acked: &acked},
	})
	const want = `{"room":"lab","ts":7,"values":{"a":1,"b":2,"c":3,"d":4}}`
	if got := out.Wait(1)[0]; got.Topic != "out/lab" || string(got.Payload) != want || acked != 5 {
		t.Errorf("got %s on %s after %d acknowledgements, want %s after 5", got.Payload, got.Topic, acked, want)
	}
}
