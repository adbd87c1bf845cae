package config

import (
	"fmt"
	"slices"

	"roomgate/gateway/record"
)

// deployedName stands for the file in the place of a deployed table's key.
func deployedName(id record.ID) string { return fmt.Sprintf("<deployed %.70s>", id) }

// WithSensor is With for one more sensor, from the text of its table. It takes
// the place of a deployed one with its id. What is wrong with it is Problems.
func (c *Config) WithSensor(toml string) (*Config, record.ID, error) {
	r := &report{}
	var id record.ID
	if t := parseDeployed(source{"<toml>", []byte(toml)}, r); t != nil {
		id = t.id("id", "")
		t.reportLacking(nil)
	}
	if err := r.err(); err != nil {
		return nil, "", err
	}
	// It goes last, so that it gets the blame for any conflict.
	changes := c.Changes.withoutSensor(id)
	changes.Sensors = append(changes.Sensors, Deployed{id, toml})
	next, err := c.With(changes)
	if err == nil && next.leftOut[id] != nil {
		return nil, "", next.leftOut[id]
	}
	return next, id, err
}

// parseDeployed returns the one [[sensor]] table that the text must be, or nil.
func parseDeployed(s source, r *report) *table {
	const rule = "a deployed text is one [[sensor]] table and nothing else"
	r.files = append(r.files, s.name)
	root, _ := parseSource(s, r)
	sensors := root.fields["sensor"]
	others := slices.DeleteFunc(root.keys(), func(key string) bool { return key == "sensor" })
	switch {
	case root.crowded() != nil:
		r.problem(root.at, "has a table with over %d keys; %s", maxKeys, rule)
	case sensors == nil || len(sensors.items) == 0 || sensors.items[0].kind != tableKind:
		r.problem(Place{File: s.name, Line: 1}, "%s; begin with the line [[sensor]]", rule)
	case len(others) > 0:
		r.problem(root.fields[others[0]].at, "%s; put this into the gateway's configuration", rule)
	case len(sensors.items) > 1:
		r.problem(sensors.items[1].at, "%s; send a command for each", rule)
	default:
		return &table{node: sensors.items[0], report: r}
	}
	return nil
}

func (l *loader) readDeployed(d Deployed) {
	if t := parseDeployed(source{deployedName(d.ID), []byte(d.TOML)}, l.report); t != nil {
		l.readSensor(t)
	}
}

// WithoutSensor is With for one deployed sensor less. Its pause goes with it,
// unless the files have a sensor of that id.
func (c *Config) WithoutSensor(id record.ID) (*Config, error) {
	changes := c.Changes.withoutSensor(id)
	if inFiles := c.leftOut[id] != nil && c.HasSensor(id); !inFiles {
		changes = changes.WithPause(id, false)
	}
	return c.With(changes)
}

// HasSensor reports whether a sensor of this id runs, or is paused.
func (c *Config) HasSensor(id record.ID) bool {
	return slices.ContainsFunc(c.Sensors, func(s Sensor) bool { return s.ID == id })
}
