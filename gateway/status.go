package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roomgate/gateway/core/pipeline"
	"roomgate/gateway/input/sensors"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/socket"
	"roomgate/ordering"
	"roomgate/store"
)

const statusMethod socket.Method[struct{}, status] = "status"

// Status asks the running daemon how it is doing.
func Status(ctx context.Context, o Options) error {
	return ask(ctx, o, statusMethod, func(s status) error {
		if o.JSON {
			return cli.WriteJSON(o.Stdout, s)
		}
		return s.writeText(o.Stdout)
	})
}

// ask calls the daemon that runs with the options' configuration.
func ask[Answer any](ctx context.Context, o Options, method socket.Method[struct{}, Answer], receive func(Answer) error) error {
	stateDir, err := cli.StateDir(o.Config)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	switch err = method.Call(ctx, stateDir, struct{}{}, receive); {
	case errors.Is(err, socket.ErrNotRunning):
		return fmt.Errorf("%w in %s; start it with `systemctl start roomgate` or `roomgate run`, or restart it if state_dir has changed", err, stateDir)
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("the daemon does not answer; its disk may be stuck, see journalctl -u roomgate")
	}
	return err
}

// status is the JSON of `roomgate status`: fields may be added, never changed.
type status struct {
	Gateway      record.ID       `json:"gateway"`
	Version      string          `json:"version"`
	Epoch        record.Epoch    `json:"epoch"`
	Time         time.Time       `json:"time"`
	Uptime       int64           `json:"uptime_s"`
	ClockTrusted bool            `json:"clock_trusted"`
	Rooms        []roomStatus    `json:"rooms"`
	Sensors      []sensorStatus  `json:"sensors"`
	Ingests      []linkStatus    `json:"ingests"`
	Uplinks      []uplinkStatus  `json:"uplinks"`
	Removed      []removedUplink `json:"removed_uplinks"`
	Backlog      uint64          `json:"backlog"`
	Waiting      waiting         `json:"waiting"`
	Counters     cli.Counters    `json:"counters"`
	Store        storeStatus     `json:"store"`

	snapshot pipeline.Snapshot
}

type storeStatus struct {
	UsedBytes      store.Bytes `json:"used_bytes"`
	FileBytes      store.Bytes `json:"file_bytes"`
	QuotaBytes     store.Bytes `json:"quota_bytes"`
	DroppedRecords uint64      `json:"dropped_records"`
	DroppedHistory uint64      `json:"dropped_history"`
	LostRecords    uint64      `json:"lost_records"`
	Problem        string      `json:"problem,omitempty"`
}

type roomStatus struct {
	ID        record.ID         `json:"id"`
	Building  record.ID         `json:"building"`
	Floor     record.ID         `json:"floor"`
	Time      time.Time         `json:"time,omitzero"`
	Stale     bool              `json:"stale"`
	Values    record.Values     `json:"values,omitempty"`
	Missing   []record.Quantity `json:"missing,omitempty"`
	Occupancy *record.Occupancy `json:"occupancy,omitempty"`
	Queries   record.Queries    `json:"queries,omitempty"`
}

type sensorStatus struct {
	ID          record.ID      `json:"id"`
	Driver      string         `json:"driver"`
	Rooms       []record.ID    `json:"rooms"`
	Health      sensors.Health `json:"health"`
	Problem     string         `json:"problem,omitempty"`
	LastReading time.Time      `json:"last_reading,omitzero"`
	Values      record.Values  `json:"values,omitempty"`
	Errors      uint64         `json:"errors"`
	Ignored     uint64         `json:"ignored_while_paused,omitempty"`
	Counters    cli.Counters   `json:"counters"`
}

type linkStatus struct {
	Name      record.ID `json:"name"`
	Broker    string    `json:"broker"`
	Connected bool      `json:"connected"`
	Since     time.Time `json:"since,omitzero"`
	Problem   string    `json:"problem,omitempty"`
}

type uplinkStatus struct {
	linkStatus
	Backlog uint64 `json:"backlog"`
	// Unconfirmed is the part of the backlog that a broker has acknowledged.
	Unconfirmed uint64 `json:"unconfirmed"`
	Parked      uint64 `json:"parked"`
}

type removedUplink struct {
	Name    record.ID `json:"name"`
	Backlog uint64    `json:"backlog"`
	KeptFor int64     `json:"kept_for_s"`
}

type waiting struct {
	InMemory int `json:"in_memory"`
	OnDisk   int `json:"on_disk"`
}

func (d *daemon) answerStatus(ctx context.Context, _ struct{}, send func(status) error) error {
	s, err := d.status(ctx)
	if err != nil {
		return err
	}
	return send(s)
}

func (d *daemon) status(ctx context.Context) (status, error) {
	parts := d.current()
	snapshot, err := d.live.Snapshot(ctx)
	if err != nil {
		return status{}, err
	}
	now := d.clock.Read()
	s := status{
		Gateway: parts.config.Gateway.ID, Version: d.version, Epoch: snapshot.Epoch,
		Time: forReport(d.live.Now()), Uptime: int64(now.Running.Seconds()), ClockTrusted: now.Trusted,
		Rooms: []roomStatus{}, Sensors: []sensorStatus{}, Ingests: []linkStatus{}, Uplinks: []uplinkStatus{}, Removed: []removedUplink{},
		Backlog: snapshot.Backlog, Waiting: waiting{snapshot.InMemory, snapshot.OnDisk}, Counters: cli.Counters(snapshot.Counters()),
	}
	s.snapshot = snapshot
	s.Store = storeStatus{
		snapshot.Space.Used, snapshot.Space.File, store.Bytes(parts.config.Gateway.Quota),
		snapshot.Counts.DroppedRecords, snapshot.Counts.DroppedHistory, snapshot.Counts.LostRecords, snapshot.SpaceProblem,
	}
	for _, room := range parts.config.Rooms {
		r := roomStatus{ID: room.ID, Building: room.Building, Floor: room.Floor}
		if last := snapshot.Rooms[room.ID].Last; last != nil {
			r.Time, r.Values, r.Missing, r.Occupancy, r.Queries = last.Time, last.Values, last.Missing, last.Occupancy, last.Queries
		}
		if r.Stale = s.Time.Sub(r.Time) > 2*room.Interval+room.Timeout; r.Stale {
			r.Queries = nil // An alert is about the present.
		}
		s.Rooms = append(s.Rooms, r)
	}
	for _, sensor := range parts.sensors.All() {
		s.Sensors = append(s.Sensors, statusOfSensor(sensor, snapshot))
	}
	for _, in := range parts.ingests {
		s.Ingests = append(s.Ingests, statusOfLink(in.config.Name, in.Status()))
	}
	for _, up := range parts.uplinks {
		s.Uplinks = append(s.Uplinks, uplinkStatus{statusOfLink(up.config.Name, up.Status()), up.outbox.Backlog(), up.outbox.Unconfirmed(), up.Parked()})
	}
	for _, up := range snapshot.Removed {
		s.Removed = append(s.Removed, removedUplink{up.Name, up.Backlog, int64(up.KeptFor.Seconds())})
	}
	return s, nil
}

func statusOfSensor(sensor *sensors.Sensor, snapshot pipeline.Snapshot) sensorStatus {
	own := sensor.Status()
	s := sensorStatus{
		ID: sensor.ID, Driver: sensor.Driver, Rooms: sensor.Rooms, Health: own.Health, Problem: own.Problem,
		LastReading: forReport(own.Last), Values: own.Values, Errors: own.Errors, Ignored: own.Ignored,
	}
	var sum ordering.Counters
	for _, room := range sensor.Rooms {
		for _, read := range sensor.Reads {
			state := snapshot.Rooms[room].Sensors[read.Quantity]
			sum = sum.Plus(state.Counters)
			if state.Silent && s.Problem == "" {
				s.Health = sensors.Silent
				s.Problem = fmt.Sprintf("%s no longer waits for its %s, which has not come for several slots; try `roomgate read %s`", room, read.Quantity, sensor.ID)
			}
		}
	}
	s.Counters = cli.Counters(sum)
	return s
}

func statusOfLink(name record.ID, s mqtt.Status) linkStatus {
	return linkStatus{name, s.Broker, s.Connected, forReport(s.Since), s.Problem}
}

func forReport(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }
