package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/occupancy"
	"roomgate/gateway/record"
	"roomgate/ordering"
)

// Configure returns the pipeline of a gateway. A room whose model cannot be
// used gets the untrained estimator, and the reason is among the problems.
func Configure(cfg *config.Config, log *slog.Logger) (Config, config.Problems) {
	c := Config{Gateway: cfg.Gateway.ID, Ordering: ordering.Config(cfg.Ordering), History: cfg.Gateway.History, Log: log}
	for _, uplink := range cfg.Uplinks {
		c.Uplinks = append(c.Uplinks, uplink.Name)
	}
	sensors := map[record.ID][]ordering.Sensor{}
	for _, sensor := range cfg.Sensors {
		for _, room := range sensor.Rooms {
			for _, read := range sensor.Reads {
				sensors[room] = append(sensors[room], ordering.Sensor{Quantity: ordering.Quantity(read.Quantity), Hold: read.Hold})
			}
		}
	}
	var problems config.Problems
	models := map[string]*occupancy.Model{}
	for _, r := range cfg.Rooms {
		room := Room{
			ID: r.ID, Building: r.Building, Floor: r.Floor, Interval: r.Interval, Timeout: r.Timeout, Sensors: sensors[r.ID],
			Space: occupancy.Room{Volume: r.Volume, Interval: r.Interval, Timezone: cfg.Gateway.Timezone},
		}
		for _, sensor := range room.Sensors {
			room.Space.Quantities = append(room.Space.Quantities, record.Quantity(sensor.Quantity))
		}
		if r.Model != "" {
			if err := room.loadModel(r.Model, models); err != nil {
				problems = append(problems, config.Problem{Place: r.ModelAt, Message: err.Error()})
			}
		}
		c.Rooms = append(c.Rooms, room)
	}
	return c, problems
}

// loadModel keeps one copy of a model that many rooms name.
func (r *Room) loadModel(path string, loaded map[string]*occupancy.Model) (err error) {
	if loaded[path] == nil {
		if loaded[path], err = occupancy.Load(path); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s does not exist; copy it there, train it with `roomgate train --room %s`, or remove the line", path, r.ID)
		} else if err != nil {
			return err
		}
	}
	if err = loaded[path].Fits(r.Space); err == nil {
		r.Model = loaded[path]
	}
	return err
}
