package main

import (
	"fmt"
	"net"
	"os/exec"
	"os/user"
	"strings"
	"time"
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

func listen() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }

// startBroker runs a mosquitto that drops nothing. One with the default window
// has its other defaults too.
func (r *rig) startBroker(window int) (*broker, error) {
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	free, err := listen()
	if err != nil {
		return nil, err
	}
	b := &broker{address: free.Addr().String()}
	free.Close()
	host, port, _ := net.SplitHostPort(b.address)
	config, err := r.write("mosquitto-"+port+".conf", fmt.Sprintf(`user %s
allow_anonymous true
max_inflight_messages %d
max_queued_messages 0
set_tcp_nodelay %t
log_type error
log_type information
log_type subscribe
listener %s %s
`, me.Username, window, window != defaultWindow, port, host))
	if err != nil {
		return nil, err
	}
	if b.process, err = r.start(nil, mosquittoPath(), "-c", config); err != nil {
		return nil, err
	}
	return b, b.blame(r.await("mosquitto", 5*time.Millisecond, func() bool { return strings.Contains(b.said(), " running") }))
}

func (b *broker) url() string { return "tcp://" + b.address }

// subscriptions counts those to the sensors' topics so far.
func (b *broker) subscriptions() int { return strings.Count(b.said(), " 1 "+sensorTopics) }
