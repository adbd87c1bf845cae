package main

import (
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// gateway is a configuration of roomgate for a job's rooms. All that it does
// not name has its default.
type gateway struct {
	job job
	// in has the sensors' messages, unless they are polled at the address modbus.
	in     *broker
	modbus string
	out    *broker
	// ordering and uplink are more keys of those tables.
	ordering, uplink string
	// trained has each room load the model file of its name.
	trained bool
	// under is a command that runs the daemon.
	under []string
	env   []string
}

const configFile, stateDir, storeFile = "roomgate.toml", "state", "roomgate.db"

func (g gateway) config() string {
	var b strings.Builder
	fmt.Fprintf(&b, "[gateway]\nid = 'gw'\nstate_dir = %q\ntrust_clock = true\n", stateDir)
	fmt.Fprintf(&b, "[ordering]\ninterval = '%v'\n%s\n[[uplink]]\nbrokers = [%q]\n%s\n", g.job.interval, g.ordering, g.out.url(), g.uplink)
	if g.in != nil {
		fmt.Fprintf(&b, "[[ingest]]\nbroker = %q\n", g.in.url())
	}
	for sensor := range g.job.sensors() {
		r := g.job.reading(sensor)
		room := roomName(r.room)
		if r.quantity == 0 {
			fmt.Fprintf(&b, "[[room]]\nid = %q\nvolume = '150 m3'\n", room)
			if g.trained {
				fmt.Fprintf(&b, "model = '%s.model'\n", room)
			}
		}
		fmt.Fprintf(&b, "[[sensor]]\nid = '%s-%s'\nroom = %[1]q\n", room, r.name())
		if g.in != nil {
			fmt.Fprintf(&b, "driver = 'mqtt'\ntopic = %q\ntime = 'ts'\nread.%s = { from = %[2]q }\n", r.topic(), r.name())
		} else {
			fmt.Fprintf(&b, "driver = 'modbus'\nhost = %q\naddress = %d\nread.%s = { from = 'input:0', scale = 0.1 }\n", g.modbus, sensor+1, r.name())
		}
	}
	return b.String()
}

// start returns once the daemon has subscribed.
func (g gateway) start(r *rig) *process {
	command := append(g.under, built("roomgate"), "run", "--config", r.write(configFile, g.config()))
	if g.in == nil {
		return r.start(g.env, command[0], command[1:]...)
	}
	return r.startSubscriber(g.in, g.job.sensors(), g.env, command[0], command[1:]...)
}

// status asks the rig's daemon. It holds nothing if that does not answer.
func (r *rig) status() gjson.Result {
	text, _ := exec.Command(built("roomgate"), "status", "--json", "--config", r.path(configFile)).Output()
	return gjson.ParseBytes(text)
}

// fill starts the gateway with a broker for its sensors, and returns once it has taken its job.
func (g *gateway) fill(r *rig) *process {
	g.in = r.startBroker(defaultWindow)
	daemon := g.start(r)
	g.job.publishBatches(r.publisher(g.in))
	await("the gateway to take all readings", time.Second, func() bool { return r.status().Get("counters.used").Int() >= int64(g.job.readings()) })
	return daemon
}

// cutOff returns a gateway whose uplink's broker hangs.
func (r *rig) cutOff(j job) gateway {
	hung := listen()
	r.atClose(func() { hung.Close() })
	return gateway{job: j, out: &broker{address: hung.Addr().String()}}
}
