package main

import (
	"bufio"
	"fmt"
	"net"
	"os/exec"
	"os/user"
	"strings"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// The messages that a broker lets a client leave unacknowledged.
const (
	defaultWindow = 20
	wideWindow    = 1000
)

type broker struct {
	*process
	address string
}

func mosquittoPath() string {
	if path, err := exec.LookPath("mosquitto"); err == nil {
		return path
	}
	return "/usr/sbin/mosquitto"
}

// startBroker runs a mosquitto that drops nothing. One with the default window
// has its other defaults too.
func (r *rig) startBroker(window int) *broker {
	free := listen()
	b := &broker{address: free.Addr().String()}
	free.Close()
	host, port, _ := net.SplitHostPort(b.address)
	config := r.write("mosquitto-"+port+".conf", fmt.Sprintf(`user %s
allow_anonymous true
max_inflight_messages %d
max_queued_messages 0
set_tcp_nodelay %t
log_type error
log_type information
log_type subscribe
listener %s %s
`, get(user.Current()).Username, window, window != defaultWindow, port, host))
	b.process = r.start(nil, mosquittoPath(), "-c", config)
	await("mosquitto", 5*time.Millisecond, func() bool { return strings.Contains(b.said(), " running") })
	return b
}

func (b *broker) url() string { return "tcp://" + b.address }

// subscriptions counts those to the sensors' topics so far.
func (b *broker) subscriptions() int { return strings.Count(b.said(), " 1 "+sensorTopics) }

// limit returns a way to a broker on which no more than window messages are
// ever unacknowledged. mosquitto 2.0.11 exceeds its own limit.
func (r *rig) limit(b *broker, window int) *broker {
	return &broker{b.process, r.serve(func(client net.Conn) {
		server, inFlight := get(net.Dial("tcp", b.address)), make(chan struct{}, window)
		go forward(client, server, func(*packets.PublishPacket) { inFlight <- struct{}{} })
		forward(server, client, func(*packets.PubackPacket) { <-inFlight })
	})}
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
