package status

import (
	"roomgate/gateway/config"
	"roomgate/gateway/input/sensors"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/output/uplink"
)

// described is a sensor as an uplink tells of it.
type described struct {
	sensor *sensors.Sensor
	rooms  map[record.ID]record.Room
}

// Describe returns the sensors as an uplink tells of them.
func Describe(cfg *config.Config, set *sensors.Set) (all []uplink.Sensor) {
	rooms := map[record.ID]record.Room{}
	for _, room := range cfg.Rooms {
		rooms[room.ID] = room
	}
	for _, sensor := range set.All() {
		all = append(all, described{sensor, rooms})
	}
	return all
}

func (s described) ID() record.ID { return s.sensor.ID }

func (s described) Describe() protocol.Descriptor {
	status := s.sensor.Status()
	d := protocol.Descriptor{Sensor: s.sensor.ID, Driver: s.sensor.Driver, Health: status.Health, Problem: status.Problem, Vitals: status.ToldVitals}
	for _, room := range s.sensor.Rooms {
		d.Rooms = append(d.Rooms, s.rooms[room])
	}
	for _, read := range s.sensor.Reads {
		d.Quantities = append(d.Quantities, protocol.Quantity{Name: read.Quantity, Unit: string(quantity.UnitOf(read.Quantity, read.Unit))})
	}
	return d
}
