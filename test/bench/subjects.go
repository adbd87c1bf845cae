package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"
)

// subject is a program that takes readings from one broker to another.
type subject struct {
	name   string
	output string
	layout layout
	// start returns once the program has subscribed.
	start func(r *rig, j job, in, out *broker) (*process, error)
}

var (
	roomgate = subject{"roomgate", "roomgate/+/tx/#", layout{"room", "time", "values"}, func(r *rig, j job, in, out *broker) (*process, error) {
		return gateway{job: j, in: in, out: out}.start(r)
	}}
	relay    = subject{"bare relay", "out/#", layout{"room", "ts", "values"}, startRelay}
	telegraf = subject{"Telegraf", "out/#", layout{"tags.room", "timestamp", "fields"}, startTelegraf}
)

func subjects() []subject {
	if _, err := exec.LookPath("telegraf"); err != nil {
		return []subject{roomgate, relay}
	}
	return []subject{roomgate, relay, telegraf}
}

// startSubscriber starts a program, and waits until it has so many subscriptions.
func (r *rig) startSubscriber(in *broker, subscriptions int, env []string, program string, args ...string) (*process, error) {
	subscriptions += in.subscriptions()
	p, err := r.start(env, program, args...)
	if err != nil {
		return nil, err
	}
	err = r.await("its subscriptions", 20*time.Millisecond, func() bool { return p.hasEnded() || in.subscriptions() >= subscriptions })
	if err == nil && p.hasEnded() {
		err = errors.New("it has ended")
	}
	return p, p.blame(err)
}

func startRelay(r *rig, _ job, in, out *broker) (*process, error) {
	return r.startSubscriber(in, 1, nil, filepath.Join(r.bin, "relay"), in.address, out.address, r.path("relay.db"))
}

func startTelegraf(r *rig, _ job, in, out *broker) (*process, error) {
	config, err := r.write("telegraf.conf", fmt.Sprintf(`[agent]
flush_interval = "1s"
omit_hostname = true
skip_processors_after_aggregators = true
buffer_strategy = "disk"
buffer_directory = %q
buffer_disk_sync = true

[[inputs.mqtt_consumer]]
servers = [%q]
topics = ["in/+/+"]
qos = 1
client_id = "telegraf-in"
persistent_session = true
topic_tag = ""
data_format = "json"
json_time_key = "ts"
json_time_format = "unix_ms"
[[inputs.mqtt_consumer.topic_parsing]]
topic = "in/+/+"
tags = "_/room/_"

[[aggregators.merge]]
period = "2s"
grace = "1h"
drop_original = true

[[outputs.mqtt]]
servers = [%q]
topic = 'out/{{ .Tag "room" }}'
qos = 1
data_format = "json"
json_timestamp_units = "1ms"
`, r.dir, in.url(), out.url()))
	if err != nil {
		return nil, err
	}
	return r.startSubscriber(in, 1, nil, "telegraf", "--config", config)
}

// stage is a subject between two brokers, with sensors before it.
type stage struct {
	*rig
	subject subject
	process *process
	sensors *client
	out     *broker
}

// settling lets a subject finish what it does at its start, such as describing its sensors.
const settling = 2 * time.Second

func (r *rig) stage(s subject, j job, window int) (st stage, err error) {
	st = stage{rig: r, subject: s}
	in, err := r.startBroker(window)
	if err != nil {
		return st, err
	}
	if st.out, err = r.startBroker(wideWindow); err != nil {
		return st, err
	}
	if st.sensors, err = r.publisher(in); err != nil {
		return st, err
	}
	if st.process, err = s.start(r, j, in, st.out); err != nil {
		return st, err
	}
	return st, r.sleepUntil(time.Now().Add(settling))
}

func (s stage) tally(j job) (*tally, error) {
	t := newTally(j, s.subject.layout)
	return t, s.subscribe(s.out, s.subject.output, t.receive)
}
