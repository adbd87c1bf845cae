package main

import (
	"errors"
	"fmt"
	"os/exec"
	"time"
)

// subject is a program that takes readings from one broker to another.
type subject struct {
	name   string
	output string
	layout layout
	// start returns once the program has subscribed.
	start func(r *rig, j job, in, out *broker) *process
}

var (
	roomgate = subject{"roomgate", "roomgate/+/tx/#", layout{"room", "time", "values"}, func(r *rig, j job, in, out *broker) *process {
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
func (r *rig) startSubscriber(in *broker, subscriptions int, env []string, program string, args ...string) *process {
	subscriptions += in.subscriptions()
	p := r.start(env, program, args...)
	await(program+" to subscribe", 20*time.Millisecond, func() bool { return p.hasEnded() || in.subscriptions() >= subscriptions })
	if p.hasEnded() {
		must(errors.New(program + " has ended"))
	}
	return p
}

func startRelay(r *rig, _ job, in, out *broker) *process {
	return r.startSubscriber(in, 1, nil, built("relay"), in.address, out.address, r.path("relay.db"))
}

func startTelegraf(r *rig, _ job, in, out *broker) *process {
	config := r.write("telegraf.conf", fmt.Sprintf(`[agent]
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

func (r *rig) stage(s subject, j job, window int) stage {
	in, out := r.startBroker(window), r.startBroker(wideWindow)
	st := stage{rig: r, subject: s, out: out, sensors: r.publisher(in), process: s.start(r, j, in, out)}
	time.Sleep(settling)
	return st
}

func (s stage) tally(j job) *tally {
	t := newTally(j, s.subject.layout)
	s.subscribe(s.out, s.subject.output, t.receive)
	return t
}
