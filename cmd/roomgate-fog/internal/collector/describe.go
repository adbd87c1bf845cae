package collector

import (
	"crypto/rand"
	"encoding/json"
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/retry"
)

// unknownAfter is how long a gateway that was online before the start may leave
// describe unanswered and still count as that. It is longer than its heartbeat.
const unknownAfter = 45 * time.Second

// askPauses is taken two steps at a time.
var askPauses = retry.Backoff{First: time.Minute, Longest: time.Hour}

// inquiry is how far the collector has learnt, in this run, what a gateway has.
// Many brokers retain nothing, or give a wildcard none of it, so it may have to ask.
type inquiry struct {
	// hasStatus is set once a status has come, and hasDescriptors once all of those seem to.
	hasStatus, hasDescriptors bool
	// inDoubt is set until the next reply, whatever else comes.
	inDoubt bool
	// describeID is that of the last command, and asked its time. asks counts those without a reply.
	describeID record.ID
	asked      time.Time
	asks       int
	// roll is nil unless a reply has left out the descriptors, which then follow it.
	roll map[protocol.Kind]*roll
}

// roll is the descriptors of one kind that have come, of so many.
type roll struct {
	of    int
	heard map[record.ID]bool
}

// doubtAll follows a lost session. What is retained tells nothing of what was removed meanwhile.
func (c *Collector) doubtAll() {
	for _, g := range c.gateways {
		g.inquiry = inquiry{inDoubt: true, asked: time.Now()}
	}
}

// noteDescriptor takes a valid one. A live one may be just the one that has changed,
// except that rooms come first of all, to a collector that was subscribed by then.
func (c *Collector) noteDescriptor(topic protocol.Topic, m mqtt.Message) {
	g := c.gateways[topic.Gateway]
	if g == nil || len(m.Payload) == 0 {
		return
	}
	g.hasDescriptors = g.hasDescriptors || m.Retained || topic.Kind == protocol.KindRooms && !c.Shard.Divided()
	r := g.roll[topic.Kind]
	if r == nil || m.Retained {
		return
	}
	if r.heard[topic.Levels[0]] = true; len(r.heard) < r.of {
		return
	}
	delete(g.roll, topic.Kind)
	if topic.Kind == protocol.KindSensors {
		c.keepSensors(topic.Gateway, r.heard)
	} else {
		c.keepRooms(topic.Gateway, r.heard)
	}
}

// dueDescribes returns a command for each gateway that must be asked, and notes it as that.
func (c *Collector) dueDescribes() map[record.ID]protocol.Command {
	commands := map[record.ID]protocol.Command{}
	for id, g := range c.gateways {
		if g.hasStatus && (g.Presence == protocol.Offline || g.hasDescriptors && !g.inDoubt) || !c.Shard.Owns(id) {
			continue
		}
		pause := maintainEvery
		if g.asks > 0 {
			pause = askPauses.After(2 * (g.asks - 1))
			if !g.hasStatus && g.Presence == protocol.Online && g.Heard.Before(g.asked) && time.Since(g.asked) >= unknownAfter {
				g.Presence, c.unreviewed[id] = "", true
				gatewayTable.Put(c.State, string(id), g)
			}
		}
		if time.Since(g.asked) >= pause {
			g.describeID, g.asked, g.asks = record.ID("fog-"+rand.Text()), time.Now(), g.asks+1
			commands[id] = protocol.Command{ID: g.describeID, Command: protocol.Describe, Expires: g.asked.Add(5 * time.Minute).UTC()}
		}
	}
	return commands
}

// handleReply takes the answer to the collector's own describe.
func (c *Collector) handleReply(id record.ID, payload []byte) {
	var description protocol.Description
	g := c.gateways[id]
	reply, err := protocol.ParseReply(payload)
	if err != nil || g == nil || !reply.OK || reply.ID != g.describeID || json.Unmarshal(reply.Result, &description) != nil {
		return
	}
	c.markHeard(id).Presence, c.unreviewed[id] = protocol.Online, true
	g.hasStatus, g.hasDescriptors, g.inDoubt, g.asks, g.roll = true, true, false, 0, nil
	if description.Rooms != nil {
		c.replaceRooms(id, description.Rooms)
	}
	if description.Sensors == nil { // They did not fit, and come on their own topics.
		g.roll = map[protocol.Kind]*roll{}
		for kind, count := range map[protocol.Kind]int{protocol.KindSensors: description.SensorCount, protocol.KindRooms: description.RoomCount} {
			if count > 0 && count <= maxSensors {
				g.roll[kind] = &roll{count, map[record.ID]bool{}}
			}
		}
		return
	}
	named := map[record.ID]bool{}
	for _, d := range description.Sensors {
		if d.Gateway == id && d.Sensor.Valid() {
			named[d.Sensor] = true
			c.putSensor(d)
		}
	}
	c.keepSensors(id, named)
}
