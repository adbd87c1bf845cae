package collector

import (
	"fmt"
	"reflect"
	"time"

	"roomgate/cmd/roomgate-fog/internal/archive"
	"roomgate/cmd/roomgate-fog/internal/site"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
)

// describedRoom is what is kept of a room's descriptor.
type describedRoom struct {
	protocol.RoomDescriptor
	// Former is the interval that it had until the collector heard of this one, at Changed.
	Former  time.Duration `json:"former_interval,omitempty"`
	Changed time.Time     `json:"changed,omitzero"`
}

func (c *Collector) handleRoomDescriptor(topic protocol.Topic, payload []byte) error {
	if len(payload) == 0 {
		c.removeRoom(topic.Gateway, topic.Levels[0])
		return nil
	}
	d, err := protocol.ParseRoomDescriptor(payload)
	if err == nil && (d.Gateway != topic.Gateway || d.Room != topic.Levels[0]) {
		err = errOtherGateway
	}
	if err == nil {
		c.putRoom(d)
	}
	return err
}

func (c *Collector) putRoom(d protocol.RoomDescriptor) {
	g := c.findOrAdd(d.Gateway)
	room := g.rooms[d.Room]
	switch {
	case room == nil && c.rooms >= maxRooms:
		c.overflow.Warn(c.Log, "leaves out the descriptors of further rooms", fmt.Errorf("there are over %d; divide the gateways with shard", maxRooms))
		return
	case room == nil:
		room = &describedRoom{}
		g.rooms[d.Room], c.rooms = room, c.rooms+1
	case reflect.DeepEqual(room.RoomDescriptor, d):
		return
	case room.IntervalMS != d.IntervalMS:
		room.Former, room.Changed = room.Described().Interval, time.Now().UTC()
	}
	c.noteCorrection(d.Gateway, room.GatewayFormerly, d.GatewayFormerly)
	room.RoomDescriptor, c.unreviewed[d.Gateway] = d, true
	descriptorTable.Put(c.State, key(d.Gateway, d.Room), room)
	c.batch.entries = append(c.batch.entries, archive.Described(d))
}

func (c *Collector) removeRoom(id, room record.ID) {
	if g := c.gateways[id]; g != nil && g.rooms[room] != nil {
		delete(g.rooms, room)
		c.rooms, c.unreviewed[id] = c.rooms-1, true
		descriptorTable.Delete(c.State, key(id, room))
		c.batch.entries = append(c.batch.entries, archive.Removed(id, room))
	}
}

// replaceRooms takes all the rooms that a gateway has.
func (c *Collector) replaceRooms(id record.ID, rooms []protocol.RoomDescriptor) {
	named := map[record.ID]bool{}
	for _, d := range rooms {
		if d.Gateway == id && d.Check() == nil {
			named[d.Room] = true
			c.putRoom(d)
		}
	}
	c.keepRooms(id, named)
}

// keepRooms removes all others.
func (c *Collector) keepRooms(id record.ID, named map[record.ID]bool) {
	for room := range c.gateways[id].rooms {
		if !named[room] {
			c.removeRoom(id, room)
		}
	}
}

// archive adds a record to the batch's history, and returns its interval. step is how
// long after its room's newest it lies.
func (c *Collector) archive(g *gateway, rec *record.Transaction, step time.Duration) time.Duration {
	entry := archive.Undescribed(rec)
	entry.Interval, entry.Likely = c.view.Interval(site.Key{Gateway: rec.Gateway, Room: rec.Room})
	if room := g.rooms[rec.Room]; room != nil {
		entry = archive.Described(room.RoomDescriptor)
		entry.Interval = room.intervalAt(rec.Time, step)
		entry.Likely = room.Described().Interval
	}
	entry.Record = rec
	c.batch.entries = append(c.batch.entries, entry)
	return entry.Interval
}

// intervalAt allows for a backlog that comes after the descriptor of a new interval.
func (r *describedRoom) intervalAt(slot time.Time, step time.Duration) time.Duration {
	switch present := r.Described().Interval; {
	case r.Former == 0 || !slot.Before(r.Changed):
		return present
	case step == present || step == r.Former:
		return step
	default:
		return min(present, r.Former)
	}
}
