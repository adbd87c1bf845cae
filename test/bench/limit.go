package main

import (
	"bufio"
	"net"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// limit returns a way to a broker on which no more than window messages are
// ever unacknowledged. mosquitto 2.0.11 exceeds its own limit.
func (r *rig) limit(b *broker, window int) (*broker, error) {
	listener, err := listen()
	if err != nil {
		return nil, err
	}
	r.atClose(func() { listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", b.address)
			if err != nil {
				client.Close()
				continue
			}
			inFlight := make(chan struct{}, window)
			go forward(client, server, func(*packets.PublishPacket) { inFlight <- struct{}{} })
			go forward(server, client, func(*packets.PubackPacket) { <-inFlight })
		}
	}()
	return &broker{b.process, listener.Addr().String()}, nil
}

// forward copies packets, and calls before for those of one kind.
func forward[Kind packets.ControlPacket](to, from net.Conn, before func(Kind)) {
	defer to.Close()
	for in := bufio.NewReader(from); ; {
		packet, err := packets.ReadPacket(in)
		if err != nil {
			return
		}
		if wanted, ok := packet.(Kind); ok {
			before(wanted)
		}
		if packet.Write(to) != nil {
			return
		}
	}
}
