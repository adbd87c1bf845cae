package gateway

import (
	"cmp"

	"roomgate/gateway/input/sensors"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/output/uplink"
)

// described is a sensor as an uplink tells of it.
type described struct {
	sensor *sensors.Sensor
	rooms  map[record.ID]protocol.Room
}

func (p *parts) describeSensors() (all []uplink.Sensor) {
	rooms := map[record.ID]protocol.Room{}
	for _, room := range p.config.Rooms {
		rooms[room.ID] = protocol.Room{
			ID: room.ID, Building: room.Building, Floor: room.Floor,
			IntervalMS: room.Interval.Milliseconds(), TimeoutMS: room.Timeout.Milliseconds(),
		}
	}
	for _, sensor := range p.sensors.All() {
		all = append(all, described{sensor, rooms})
	}
	return all
}

func (s described) ID() record.ID { return s.sensor.ID }

func (s described) Describe() protocol.Descriptor {
	status := s.sensor.Status()
	d := protocol.Descriptor{Sensor: s.sensor.ID, Driver: s.sensor.Driver, Health: string(status.Health), Problem: status.Problem}
	for _, room := range s.sensor.Rooms {
		d.Rooms = append(d.Rooms, s.rooms[room])
	}
	for _, read := range s.sensor.Reads {
		d.Quantities = append(d.Quantities, protocol.Quantity{Name: read.Quantity, Unit: string(cmp.Or(quantity.Published(read.Quantity), read.Unit))})
	}
	return d
}
