package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"roomgate/gateway/config"
	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/core/query"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/ordering"
	"roomgate/store"
)

// The limits that stop a flood. Readings that wait get a quarter of the quota.
const (
	waitingSize = 100
	mostWaiting = 500_000
	lateBurst   = 20_000
)

// Configure returns the pipeline of a gateway. A room whose model cannot be
// used gets the untrained estimator, and the reason is among the problems.
func Configure(cfg *config.Config, log *slog.Logger) (Config, config.Problems) {
	o := cfg.Ordering
	c := Config{
		Gateway: cfg.Gateway.ID, History: cfg.Gateway.History, Quota: store.Bytes(cfg.Gateway.Quota), Log: log,
		Ordering: ordering.Config{Buffer: o.Buffer, ReviseFor: o.ReviseFor, SilentAfter: o.SilentAfter, MaxAhead: o.MaxAhead, MaxAge: o.MaxAge},
	}
	if c.Quota > 0 {
		c.Ordering.MaxWaiting, c.Ordering.LateBurst = int(min(c.Quota/4/waitingSize, mostWaiting)), lateBurst
	}
	for _, uplink := range cfg.Uplinks {
		if c.Uplinks = append(c.Uplinks, uplink.Name); uplink.Confirm == protocol.ByReceipt {
			c.Receipted = append(c.Receipted, uplink.Name)
		}
	}
	sensors := map[record.ID][]ordering.Sensor{}
	for _, sensor := range cfg.Sensors {
		for _, room := range sensor.Rooms {
			for _, read := range sensor.Reads {
				sensors[room] = append(sensors[room], ordering.Sensor{Quantity: ordering.Quantity(read.Quantity), Hold: read.Hold})
			}
		}
	}
	queries := map[record.ID][]query.Query{}
	for _, q := range cfg.Queries {
		for _, room := range q.Rooms {
			queries[room] = append(queries[room], q.Query)
		}
	}
	var problems config.Problems
	models := map[string]loadedModel{}
	for _, r := range cfg.Rooms {
		room := Room{
			ID: r.ID, Building: r.Building, Floor: r.Floor, Interval: r.Interval, Timeout: r.Timeout, Sensors: sensors[r.ID], Queries: queries[r.ID],
			Space: occupancy.Room{Volume: r.Volume, Interval: r.Interval, Timezone: cfg.Gateway.Timezone},
		}
		for _, sensor := range room.Sensors {
			room.Space.Quantities = append(room.Space.Quantities, record.Quantity(sensor.Quantity))
		}
		if r.Model != "" {
			if err := room.loadModel(r.Model, models); err != nil {
				problems = append(problems, r.ModelAt.Problem("%v", err))
			}
		}
		c.Rooms = append(c.Rooms, room)
	}
	return c, problems
}

type loadedModel struct {
	model *occupancy.Model
	err   error
}

// loadModel reads a file once, however many rooms name it.
func (r *Room) loadModel(path string, loaded map[string]loadedModel) error {
	file, known := loaded[path]
	if !known {
		file.model, file.err = occupancy.Load(path)
		loaded[path] = file
	}
	if errors.Is(file.err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist; copy it there, train it with `roomgate train --room %s`, or remove the line", path, r.ID)
	} else if file.err != nil {
		return file.err
	}
	err := file.model.Fits(r.Space)
	if err == nil {
		r.Model = file.model
	}
	return err
}
