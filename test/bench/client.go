package main

import (
	"bufio"
	"crypto/rand"
	"errors"
	"net"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// client speaks just enough MQTT, and in bulk, so that it leaves the cores to
// what is measured.
type client struct {
	in     *bufio.Reader
	out    *bufio.Writer
	lastID uint16
}

func (r *rig) connect(b *broker) *client {
	conn := get(net.Dial("tcp", b.address))
	r.atClose(func() { conn.Close() })
	c := &client{in: bufio.NewReaderSize(conn, 64<<10), out: bufio.NewWriterSize(conn, 64<<10)}
	hello := packets.NewControlPacket(packets.Connect).(*packets.ConnectPacket)
	hello.ProtocolName, hello.ProtocolVersion, hello.CleanSession, hello.ClientIdentifier = "MQTT", 4, true, rand.Text()[:20]
	hello.Keepalive = 3600
	c.ask(hello)
	return c
}

func (c *client) ask(request packets.ControlPacket) {
	must(errors.Join(request.Write(c.out), c.out.Flush()))
	get(packets.ReadPacket(c.in))
}

// publisher returns a client for publish.
func (r *rig) publisher(b *broker) *client {
	c := r.connect(b)
	go func() { _, _ = c.in.Discard(1<<31 - 1) }() // The tally finds out what the acknowledgements would tell.
	return c
}

// publish queues a message at QoS 1, until flush.
func (c *client) publish(topic string, payload []byte) {
	c.lastID = c.lastID%65535 + 1
	message := packets.NewControlPacket(packets.Publish).(*packets.PublishPacket)
	message.Qos, message.MessageID, message.TopicName, message.Payload = 1, c.lastID, topic, payload
	_ = message.Write(c.out) // Flush reports it.
}

func (c *client) flush() error { return c.out.Flush() }

// subscribe calls receive for each message, until the rig is closed.
func (r *rig) subscribe(b *broker, filter string, receive func(payload []byte, at time.Time)) {
	c := r.connect(b)
	request := packets.NewControlPacket(packets.Subscribe).(*packets.SubscribePacket)
	request.MessageID, request.Topics, request.Qoss = 1, []string{filter}, []byte{1}
	c.ask(request)
	go func() {
		for packet, err := packets.ReadPacket(c.in); err == nil; packet, err = packets.ReadPacket(c.in) {
			if message, ok := packet.(*packets.PublishPacket); ok {
				receive(message.Payload, time.Now())
				ack := packets.NewControlPacket(packets.Puback).(*packets.PubackPacket)
				ack.MessageID = message.MessageID
				_ = ack.Write(c.out) // The next read fails too.
			}
			if c.in.Buffered() == 0 {
				_ = c.flush()
			}
		}
	}()
}
