package uplink

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
)

// describeInterval is the least time between two rounds of descriptors.
const describeInterval = 5 * time.Second

// Sensor is one to describe.
type Sensor interface {
	ID() record.ID
	// Describe leaves gateway, topics and encoding to the uplink.
	Describe() protocol.Descriptor
}

func (u *Uplink) hasLeftOutDescriptor() bool {
	for topic := range u.disconnectsByTopic {
		if strings.HasPrefix(topic, u.tree.Sensor("")) {
			return true
		}
	}
	return false
}

// describe clears the descriptors of sensors that are gone, and sends those that have changed.
func (u *Uplink) describe(ctx context.Context, conn *connection) error {
	current, exists := make([]record.ID, 0, len(u.Sensors)), map[record.ID]bool{}
	for _, sensor := range u.Sensors {
		current, exists[sensor.ID()] = append(current, sensor.ID()), true
	}
	// A descriptor is noted before it is sent, and forgotten after it is cleared.
	where := conn.broker.String() + "/" + string(u.tree)
	gone := slices.DeleteFunc(u.Queue.state.described(where), func(id record.ID) bool { return exists[id] })
	u.Queue.state.setDescribed(where, slices.Concat(current, gone))
	for _, id := range gone {
		if sent, err := u.sendAside(ctx, conn, u.tree.Sensor(id), nil, true); err != nil {
			return err
		} else if !sent {
			current = append(current, id)
		}
		delete(conn.described, id)
	}
	u.Queue.state.setDescribed(where, current)
	for _, sensor := range u.Sensors {
		// A consumer may take a reply's list for all there is, so descriptors follow it.
		if err := errors.Join(u.sendReplies(ctx, conn), u.sendDescriptor(ctx, conn, u.descriptor(sensor))); err != nil {
			return err
		}
	}
	return nil
}

var hashSeed = maphash.MakeSeed()

func (u *Uplink) sendDescriptor(ctx context.Context, conn *connection, d protocol.Descriptor) error {
	steady := d
	steady.Problem = "" // It may count the seconds.
	hash := maphash.Bytes(hashSeed, protocol.Marshal(steady))
	if conn.described[d.Sensor] == hash {
		return nil
	}
	sent, err := u.sendAside(ctx, conn, u.tree.Sensor(d.Sensor), protocol.Marshal(d), true)
	if sent {
		conn.described[d.Sensor] = hash
	}
	return err
}

func (u *Uplink) descriptor(sensor Sensor) protocol.Descriptor {
	d := sensor.Describe()
	d.Gateway, d.Encoding = u.Gateway, cmp.Or(u.cfg.Encoding, protocol.JSON)
	for _, room := range d.Rooms {
		for _, q := range d.Quantities {
			d.Topics = append(d.Topics, u.tree.Tx(u.cfg.Topology, room, q.Name))
		}
	}
	slices.Sort(d.Topics)
	d.Topics = slices.Compact(d.Topics)
	return d
}

func (u *Uplink) descriptors() []protocol.Descriptor {
	all := make([]protocol.Descriptor, len(u.Sensors))
	for i, sensor := range u.Sensors {
		all[i] = u.descriptor(sensor)
	}
	return all
}
