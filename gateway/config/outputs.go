package config

import (
	"roomgate/drivers"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/tomlfile"
)

const maxOutputs = 5000

// Output is an [[output]] table.
type Output struct {
	ID         record.ID
	Driver     string
	Settings   drivers.Settings
	Min, Max   float64
	Definition tomlfile.Definition
}

// sensorOnly are the keys of a profile that an output passes over, so that it
// can share one with a sensor.
var sensorOnly = []string{"read", "room", "hold", "warmup", "flat_after", "max_gap", "max_registers"}

func (l *loader) readOutput(t *tomlfile.Table) {
	complete := l.applyProfile(t, sensorOnly...)
	output := Output{ID: readID(t, "id"), Driver: t.String("driver", "modbus"), Min: t.Float("min", 0), Max: t.Float("max", 0)}
	l.outputs.declare(t, "id", output.ID)
	driver, _ := drivers.Find(l.config.Drivers, output.Driver)
	if driver.ConfigureOutput == nil {
		t.Reject("driver", `%.70q has no outputs; use "modbus"`, output.Driver)
	}
	if !complete || driver.ConfigureOutput == nil {
		t.FinishTypos(complete)
		return
	}
	l.checkBounds(t, driver, output)
	output.Settings, output.Definition = t.Values(), t.Definition()
	l.config.Outputs = append(l.config.Outputs, output)
}

func (l *loader) checkBounds(t *tomlfile.Table, driver drivers.Driver, output Output) {
	minErr, maxErr := l.dryRun.Output(driver, t, output.Min, output.Max)
	deviceValid := !t.Rejected()
	check := func(key, word string, err error) {
		if !t.Has(key) {
			t.Reject(key, "is missing; give the %s value that a command may set", word)
		} else if deviceValid && err != nil {
			t.Reject(key, "%v", err)
		}
	}
	check("min", "least", minErr)
	check("max", "greatest", maxErr)
	if t.Valid("min") && t.Valid("max") && output.Min > output.Max {
		t.Reject("max", "%g is below min, %g; swap the two", output.Max, output.Min)
	}
}
