package collector

import (
	"fmt"
	"reflect"
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
)

// storedSensor is what is kept of a descriptor.
type storedSensor struct {
	Sensor
	// AllRooms has all its rooms. A state file may lack it, until the descriptor comes again.
	AllRooms []record.Room `json:"places,omitempty"`
}

// weight is what it counts for against maxSensors.
func (d *storedSensor) weight() int { return 1 + len(d.AllRooms)/maxListed }

func (c *Collector) putSensor(d protocol.Descriptor) {
	g, s := c.findOrAdd(d.Gateway), sensorOf(d)
	before, total := g.sensors[d.Sensor], c.sensors+s.weight()
	if before != nil {
		total -= before.weight()
	}
	if total > maxSensors {
		c.overflow.Warn(c.Log, "the status leaves out further sensors", fmt.Errorf("there are over %d; divide the gateways with shard", maxSensors))
		g.leftOut, c.unreviewed[d.Gateway] = true, true
		return
	}
	g.sensors[d.Sensor], c.sensors = s, total
	sensorTable.Put(c.State, key(d.Gateway, d.Sensor), s)
	if before == nil || !reflect.DeepEqual(before.AllRooms, s.AllRooms) {
		c.roomsChanged(d.Gateway)
	}
}

func sensorOf(d protocol.Descriptor) *storedSensor {
	s := &storedSensor{Sensor: Sensor{
		ID: d.Sensor, Driver: fmt.Sprintf("%.64s", d.Driver), Rooms: []record.ID{}, Quantities: []record.Quantity{},
		Health: record.Health(fmt.Sprintf("%.64s", d.Health)), Problem: fmt.Sprintf("%.300s", d.Problem), Vitals: d.Vitals,
	}}
	for _, room := range d.Rooms {
		if room.ID.Valid() && room.Building.Valid() && room.Floor.Valid() {
			s.AllRooms = append(s.AllRooms, room)
		}
		if room.ID.Valid() && len(s.Rooms) < maxListed {
			s.Rooms = append(s.Rooms, room.ID)
		}
	}
	for _, q := range d.Quantities {
		if record.ID(q.Name).Valid() && len(s.Quantities) < maxListed {
			s.Quantities = append(s.Quantities, q.Name)
		}
	}
	return s
}

func (c *Collector) removeSensor(id, sensor record.ID) {
	if g := c.gateways[id]; g != nil && g.sensors[sensor] != nil {
		c.sensors -= g.sensors[sensor].weight()
		delete(g.sensors, sensor)
		sensorTable.Delete(c.State, key(id, sensor))
		c.roomsChanged(id)
	}
}

// keepSensors removes all others.
func (c *Collector) keepSensors(id record.ID, named map[record.ID]bool) {
	for sensor := range c.gateways[id].sensors {
		if !named[sensor] {
			c.removeSensor(id, sensor)
		}
	}
}

// roomsChanged notes that a gateway's rooms may have changed.
func (c *Collector) roomsChanged(id record.ID) {
	c.gateways[id].Listed, c.unreviewed[id] = time.Now().UTC(), true
	gatewayTable.Put(c.State, string(id), c.gateways[id])
}
