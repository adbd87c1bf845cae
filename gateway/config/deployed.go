package config

import (
	"fmt"
	"slices"

	"roomgate/drivers"
	"roomgate/gateway/model/record"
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
	case r.refused:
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

// deploy adds a deployed sensor, or says what is wrong with it and leaves no
// trace. A claim on a bus cannot be taken back, so the sensor is first tried on
// buses of its own. On the real ones it can then fail only by being refused its claim.
func (l *loader) deploy(d Deployed) Problems {
	used, buses := l.used, l.config.Buses
	l.config.Buses = &drivers.Buses{}
	problems := l.readDeployed(d, false)
	l.config.Buses = buses
	if problems != nil {
		return problems
	}
	l.used = used
	return l.readDeployed(d, true)
}

// readDeployed returns the sensor's problems, and takes it out again unless it
// has none and is to be kept.
func (l *loader) readDeployed(d Deployed, keep bool) Problems {
	own, files := &report{used: l.used}, l.report
	l.report = own
	defer func() { l.report, files.used = files, own.used }()
	t := parseDeployed(source{deployedName(d.ID), []byte(d.TOML)}, own)
	if t == nil {
		return own.inFileOrder(own.problems)
	}
	ids, sensors := len(l.sensors.inOrder), len(l.config.Sensors)
	l.readSensor(t)
	if keep && own.problems == nil {
		for _, w := range own.warnings {
			files.warn(w.Place, "%s", w.Message)
		}
		return nil
	}
	for _, sensor := range l.config.Sensors[sensors:] {
		l.releaseSources(sensor, t.at.File)
	}
	l.sensors.keepFirst(ids)
	l.config.Sensors, l.toldOfNoIngest = l.config.Sensors[:sensors], false
	if p, ok := l.profileTables[t.word("profile", "")]; ok && own.used.inherited <= maxInherited {
		p.clearFaults()
	}
	return own.inFileOrder(own.problems)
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
