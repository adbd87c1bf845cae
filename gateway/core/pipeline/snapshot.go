package pipeline

import (
	"slices"
	"time"

	"roomgate/gateway/core/history"
	"roomgate/gateway/core/outbox"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

const shownTimings = 20

// Snapshot is the pipeline at one instant.
type Snapshot struct {
	Epoch record.Epoch
	// InMemory and OnDisk count the readings that wait.
	InMemory, OnDisk int
	// Backlog counts the records that some uplink has yet to deliver.
	Backlog uint64
	Removed []outbox.Removed
	Rooms   map[record.ID]RoomSnapshot

	Space  store.Space
	Counts store.Counts
	// SpaceProblem is the cause and fix of a shortage of space, or empty.
	SpaceProblem string
	// Written is what this run has written to the store.
	Written store.Bytes

	// Records counts those of the store's life, and Oldest is the slot of the
	// first in the backlog.
	Records uint64
	Oldest  time.Time

	Latencies Latencies
	// Timings are those of the latest transactions, the newest last.
	Timings []Timing
}

// RoomSnapshot is one room at one instant.
type RoomSnapshot struct {
	// Last is its newest transaction, without seq, if that is still known.
	Last    *record.Transaction
	Sensors map[record.SourceName]SensorSnapshot
}

// Of returns a quantity of one of the room's sensors.
func (r RoomSnapshot) Of(q record.Quantity, sensor record.ID) SensorSnapshot {
	if further, ok := r.Sensors[record.Source{Quantity: q, Sensor: sensor, Further: true}.Name()]; ok {
		return further
	}
	return r.Sensors[record.SourceName(q)]
}

// SensorSnapshot is one quantity of one room.
type SensorSnapshot struct {
	Counters ordering.Counters
	Silent   bool
	// Stands is set if it is not awaited, as its last value stands.
	Stands bool
	// NoTotal is set for a counter that keeps falling.
	NoTotal bool
}

// Snapshot returns the state of the configured rooms.
func (p *Pipeline) Snapshot() Snapshot {
	s := Snapshot{Epoch: p.config.Epoch, Backlog: p.outbox.Backlog(), Rooms: map[record.ID]RoomSnapshot{}}
	s.Space, s.Counts, s.SpaceProblem = p.writer.Space(), p.writer.Counts(), p.spaceProblem(p.space.pressure)
	if p.space.held {
		s.SpaceProblem = p.holdProblem()
	}
	s.Written, s.Records, s.Oldest = p.writer.Written(), p.outbox.Last(), p.outbox.Oldest()
	s.Latencies, s.Timings = p.timings.Latencies, slices.Clone(p.timings.recent[max(len(p.timings.recent)-shownTimings, 0):])
	s.InMemory, s.OnDisk = p.machine.Waiting()
	for _, room := range p.config.Rooms {
		id := ordering.RoomID(room.ID)
		state := p.machine.State(id)
		snapshot := RoomSnapshot{Sensors: map[record.SourceName]SensorSnapshot{}}
		for i, sensor := range state.Sensors {
			snapshot.Sensors[record.SourceName(sensor.Quantity)] = SensorSnapshot{
				sensor.Counters, sensor.Missed >= p.config.Ordering.SilentAfter, !p.machine.Awaits(id, sensor.Quantity), p.rooms[id].sources[i].total.KeepsFalling(),
			}
		}
		if state.Started {
			if tx, found, ok := recall(p.past, id, state.Last); ok {
				snapshot.Last = &record.Transaction{}
				history.Describe(snapshot.Last, tx)
				p.complete(snapshot.Last, p.rooms[id], tx)
				found.AddTo(snapshot.Last)
			}
		}
		s.Rooms[room.ID] = snapshot
	}
	return s
}

// Counters returns the sum over all rooms and sensors.
func (s Snapshot) Counters() (sum ordering.Counters) {
	for _, room := range s.Rooms {
		for _, sensor := range room.Sensors {
			sum = sum.Plus(sensor.Counters)
		}
	}
	return sum
}
