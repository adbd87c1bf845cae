package mqtt

import (
	"strings"

	"github.com/tidwall/gjson"

	"roomgate/drivers"
)

// units are those that a Tasmota message names for all its fields.
type units struct{ temperature, pressure drivers.Unit }

// unitsIn returns the units that object names, and otherwise those of outer.
func unitsIn(object gjson.Result, outer units) units {
	switch path("TempUnit").in(object).Str {
	case "C":
		outer.temperature = drivers.Celsius
	case "F":
		outer.temperature = drivers.Fahrenheit
	}
	// One that the gateway cannot convert is passed on, to be refused by name.
	switch name := path("PressureUnit").in(object).Str; name {
	case "hPa", "mmHg", "inHg":
		outer.pressure = drivers.Unit(name)
	}
	return outer
}

// of returns the unit of a field of object, or "".
func (u units) of(field path, object gjson.Result) drivers.Unit {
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
func isShellyUpdate(root gjson.Result) bool {
	method := path("method").in(root).Str
	return method == "NotifyStatus" || method == "NotifyEvent"
}
