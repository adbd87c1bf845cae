package mqtttest

import (
	"fmt"
	"testing"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// Message is what a subscriber or a mock has received.
type Message struct {
	Topic   string
	Payload []byte
}

// Subscriber collects messages in a session that outlasts restarts.
type Subscriber struct {
	Inbox[Message]
	id     string
	client *client
}

// Subscribe collects all that is published to filter from now on.
func (b *Broker) Subscribe(filter string) *Subscriber {
	b.t.Helper()
	s := &Subscriber{id: fmt.Sprint("brokertest-subscriber-", len(b.subscribers))}
	s.t = b.t
	s.connect(b)
	s.client.await(s.client.Subscribe(filter, 1, nil))
	b.subscribers = append(b.subscribers, s)
	return s
}

func (s *Subscriber) connect(b *Broker) {
	b.t.Helper()
	s.client = b.connect(s.id, func(_ paho.Client, m paho.Message) {
		s.Add(Message{m.Topic(), m.Payload()})
	})
}

// Publish sends payload at QoS 1, and returns once the broker has it.
func (b *Broker) Publish(topic, payload string) {
	b.t.Helper()
	b.publish(topic, payload, false)
}

// Retain is like Publish, for a retained message.
func (b *Broker) Retain(topic, payload string) {
	b.t.Helper()
	b.publish(topic, payload, true)
}

func (b *Broker) publish(topic, payload string, retain bool) {
	b.t.Helper()
	if b.publisher == nil {
		b.publisher = b.connect("brokertest-publisher", nil)
	}
	b.publisher.await(b.publisher.Publish(topic, 1, retain, payload))
}

// client is paho as it comes, so that tests do not lean on the code they test.
type client struct {
	paho.Client
	t testing.TB
}

func (b *Broker) connect(id string, receive paho.MessageHandler) *client {
	b.t.Helper()
	login := b.Login(id)
	c := &client{t: b.t, Client: paho.NewClient(paho.NewClientOptions().
		AddBroker(b.Address().String()).SetClientID(id).SetTLSConfig(login.TLS).
		SetUsername(login.Username).SetPassword(string(login.Password)).
		SetCleanSession(receive == nil).SetAutoReconnect(false).SetDefaultPublishHandler(receive))}
	c.await(c.Connect())
	return c
}

func (c *client) await(token paho.Token) {
	c.t.Helper()
	if !token.WaitTimeout(Patience) {
		c.t.Fatal("the broker did not answer")
	}
	if err := token.Error(); err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) close() {
	if c != nil {
		c.Disconnect(1000)
	}
}
