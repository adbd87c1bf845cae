package mqtt

import (
	"strings"

	"roomgate/drivers"
)

// units are those that a Tasmota message names for all its fields.
type units struct{ temperature, pressure drivers.Unit }

// unitsIn returns the units that object names, and otherwise those of outer.
func unitsIn(object node, outer units) units {
	switch unit, _ := object.child("TempUnit"); unit.value {
	case "C":
		outer.temperature = drivers.Celsius
	case "F":
		outer.temperature = drivers.Fahrenheit
	}
	// One that the gateway cannot convert is passed on, to be refused by name.
	switch unit, _ := object.child("PressureUnit"); unit.value {
	case "hPa", "mmHg", "inHg":
		outer.pressure = drivers.Unit(unit.text())
	}
	return outer
}

// of returns the unit of a field of object, or "".
func (u units) of(field path, object node) drivers.Unit {
	switch key := field.lastKey(); {
	case strings.HasPrefix(key, "Temperature"), key == "DewPoint":
		return unitsIn(object, u).temperature
	case key == "Pressure", key == "SeaPressure":
		return unitsIn(object, u).pressure
	}
	return ""
}

// isShellyUpdate recognises the messages in which a Shelly reports only what
// changed, which is often nothing that the sensor reads.
func isShellyUpdate(root node) bool {
	method, _ := root.child("method")
	return method.value == "NotifyStatus" || method.value == "NotifyEvent"
}
