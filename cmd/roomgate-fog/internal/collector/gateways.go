package collector

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"roomgate/cmd/roomgate-fog/internal/collector/feed"
	"roomgate/cmd/roomgate-fog/internal/collector/ledger"
	"roomgate/cmd/roomgate-fog/internal/collector/state"
	"roomgate/cmd/roomgate-fog/internal/site"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/logs"
)

// The most that is kept in memory. Records beyond these still reach the sinks.
const (
	maxGateways = 5000
	maxRooms    = 100_000
	maxSensors  = 200_000
	// maxListed is the most rooms, and quantities, that the status shows of a sensor.
	maxListed = 32
)

// The tables of the state file. Their JSON may gain fields, and no more.
const (
	gatewayTable    state.Table[gateway]       = "gateways"
	sensorTable     state.Table[storedSensor]  = "sensors"
	roomTable       state.Table[site.Entry]    = "rooms"
	descriptorTable state.Table[describedRoom] = "room_descriptors"
	waitingTable    state.Table[pending]       = "waiting"
)

func key(gateway, id record.ID) string { return string(gateway + "/" + id) }

type gateway struct {
	Presence Presence           `json:"presence,omitempty"`
	Heard    time.Time          `json:"heard"`
	Session  feed.SessionNumber `json:"lane,omitempty"`
	Ledger   ledger.Ledger      `json:"book"`
	Counters Counters           `json:"counters"`
	// Listed is when its descriptors last changed in their rooms.
	Listed time.Time `json:"listed,omitzero"`
	// Since and LastRecord are when its first and its latest record came.
	Since      time.Time       `json:"since,omitzero"`
	LastRecord time.Time       `json:"last_record,omitzero"`
	Formerly   site.Succession `json:"formerly,omitempty"`
	// Withdrawn were in Formerly when that was corrected.
	Withdrawn []record.ID `json:"withdrawn,omitempty"`
	// Successor is the last one that took its place, even if it is back.
	Successor record.ID `json:"successor,omitempty"`
	// Cleared is set if its retained status was removed while it was offline.
	Cleared bool `json:"cleared,omitempty"`

	// named are the former ids in its descriptors, which were last looked into at claimed.
	named   []record.ID
	claimed time.Time
	// succeeded is set while another has it in its Formerly.
	succeeded  bool
	objections logs.Throttle

	sensors map[record.ID]*storedSensor
	rooms   map[record.ID]*describedRoom
	// leftOut is set once there was no space for one of its sensors.
	leftOut bool
	inquiry `json:"-"`
	losses  logs.Throttle
}

// load leaves out what belongs to another share by now.
func (c *Collector) load() error {
	var messages []*pending
	err := cmp.Or(
		gatewayTable.Load(c.State, func(id string, g *gateway) {
			if c.Shard.Owns(record.ID(id)) {
				c.add(record.ID(id), g)
			} else {
				gatewayTable.Delete(c.State, id)
			}
		}),
		sensorTable.Load(c.State, func(key string, s *storedSensor) {
			id, _, _ := strings.Cut(key, "/")
			if g := c.gateways[record.ID(id)]; g != nil {
				g.sensors[s.ID] = s
				c.sensors += s.weight()
			} else {
				sensorTable.Delete(c.State, key)
			}
		}),
		descriptorTable.Load(c.State, func(key string, room *describedRoom) {
			if g := c.gateways[room.Gateway]; g != nil {
				g.rooms[room.Room], c.rooms = room, c.rooms+1
			} else {
				descriptorTable.Delete(c.State, key)
			}
		}),
		roomTable.Load(c.State, func(_ string, e *site.Entry) { c.view.Restore(e) }),
		waitingTable.Load(c.State, func(key string, m *pending) {
			waitingTable.Delete(c.State, key)
			messages = append(messages, m)
		}),
	)
	if err != nil {
		return err
	}
	c.addExpected()
	c.trimRooms()
	slices.SortFunc(messages, func(a, b *pending) int { return a.Since.Compare(b.Since) })
	for _, m := range messages {
		c.handlePending(m)
	}
	c.review()
	return nil
}

func (c *Collector) addExpected() {
	for _, id := range c.Gateways {
		if c.Shard.Owns(id) {
			c.findOrAdd(id)
		}
	}
}

func (c *Collector) add(id record.ID, g *gateway) {
	g.sensors, g.Session, g.asked = map[record.ID]*storedSensor{}, c.Feed.Follow(id, g.Session), time.Now()
	g.rooms = map[record.ID]*describedRoom{}
	c.gateways[id], c.unreviewed[id] = g, true
	gatewayTable.Put(c.State, string(id), g)
}

// findOrAdd may forget other gateways to make room.
func (c *Collector) findOrAdd(id record.ID) *gateway {
	if c.gateways[id] != nil {
		return c.gateways[id]
	}
	if len(c.gateways) >= maxGateways {
		c.overflow.Warn(c.Log, "forgetting the gateways that have been silent longest", fmt.Errorf("there are over %d; divide them with shard", maxGateways))
		bySilence := func(a, b record.ID) int { return c.gateways[a].Heard.Compare(c.gateways[b].Heard) }
		for _, silent := range slices.SortedFunc(maps.Keys(c.gateways), bySilence)[:maxGateways/10] {
			c.forget(silent)
		}
	}
	c.add(id, &gateway{})
	return c.gateways[id]
}

// markHeard returns a gateway that has sent something, and has the next commit save it.
func (c *Collector) markHeard(id record.ID) *gateway {
	g := c.findOrAdd(id)
	g.Heard = time.Now().UTC()
	gatewayTable.Put(c.State, string(id), g)
	return g
}

func (c *Collector) forget(id record.ID) {
	c.keepSensors(id, nil)
	c.keepRooms(id, nil)
	delete(c.gateways, id)
	gatewayTable.Delete(c.State, string(id))
	c.view.ForgetGateway(id)
	c.Feed.Forget(id)
}

// count changes the collector's counters, and the gateway's if it is known.
func (c *Collector) count(id record.ID, change func(*Counters)) {
	change(&c.counters)
	if g := c.gateways[id]; g != nil {
		change(&g.Counters)
		gatewayTable.Put(c.State, string(id), g)
	}
}

// trimRooms removes the rooms of forgotten gateways, and those long without a record.
func (c *Collector) trimRooms() {
	unwanted := func(room site.Key, newest time.Time) bool {
		return c.gateways[room.Gateway] == nil || time.Since(newest) > forgetAfter
	}
	for _, room := range c.view.Trim(maxRooms, unwanted) {
		roomTable.Delete(c.State, key(room.Gateway, room.Room))
	}
}
