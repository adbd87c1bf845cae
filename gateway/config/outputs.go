package config

import (
	"slices"

	"roomgate/drivers"
	"roomgate/gateway/model/record"
)

const maxOutputs = 5000

// Output is an [[output]] table.
type Output struct {
	ID         record.ID
	Device     drivers.Output
	Min, Max   float64
	Definition Definition
}

// sensorOnly are the keys of a profile that an output passes over, so that it
// can share one with a sensor.
var sensorOnly = []string{"read", "room", "hold", "warmup", "flat_after", "max_gap", "max_registers"}

func (l *loader) readOutput(t *table) {
	own := t.node
	complete := l.applyProfile(t)
	for _, key := range sensorOnly {
		if own.fields[key] == nil && t.fields[key] != nil {
			delete(t.fields, key) // With a profile, the table is a copy.
		}
	}
	output := Output{ID: t.id("id", ""), Min: t.Float("min", 0), Max: t.Float("max", 0)}
	l.outputs.declare(t, "id", output.ID)
	name := t.String("driver", "modbus")
	i := slices.IndexFunc(l.available, func(d drivers.Driver) bool { return d.Name == name && d.ConfigureOutput != nil })
	if i < 0 {
		t.Reject("driver", `%.70q has no outputs; use "modbus"`, name)
	}
	if !complete || i < 0 {
		finishWithoutDriver(t, complete)
		return
	}
	output.Device, output.Definition = l.available[i].ConfigureOutput(drivers.Setup{Settings: t, Buses: l.config.Buses}), t.definition()
	checkBounds(t, output)
	t.finish()
	l.config.Outputs = append(l.config.Outputs, output)
}

func checkBounds(t *table, output Output) {
	deviceSound := !t.rejected
	check := func(key, word string, bound float64) {
		if !t.Has(key) {
			t.Reject(key, "is missing; give the %s value that a command may set", word)
		} else if err := output.Device.Check(bound); deviceSound && err != nil {
			t.Reject(key, "%v", err)
		}
	}
	check("min", "least", output.Min)
	check("max", "greatest", output.Max)
	if t.sound("min") && t.sound("max") && output.Min > output.Max {
		t.Reject("max", "%g is below min, %g; swap the two", output.Max, output.Min)
	}
}
