package mqtt

import (
	"cmp"
	"strings"

	"roomgate/drivers"
)

// tasmotaUnits are those that a Tasmota message names for all its fields. One
// that the gateway cannot convert is passed on, to be refused by name.
var tasmotaUnits = map[string]map[string]drivers.Unit{
	"TempUnit":     {"C": drivers.Celsius, "F": drivers.Fahrenheit},
	"PressureUnit": {"hPa": "hPa", "mmHg": "mmHg", "inHg": "inHg"},
}

// unitOf returns the unit that object, or else root, names for a field.
func unitOf(field path, object, root node) drivers.Unit {
	var key string
	switch name := field.lastKey(); {
	case strings.HasPrefix(name, "Temperature"), name == "DewPoint":
		key = "TempUnit"
	case name == "Pressure", name == "SeaPressure":
		key = "PressureUnit"
	default:
		return ""
	}
	return cmp.Or(tasmotaUnits[key][object.stringAt(key)], tasmotaUnits[key][root.stringAt(key)])
}

// isShellyUpdate recognises the messages in which a Shelly reports only what
// changed, which is often nothing that the sensor reads.
func isShellyUpdate(root node) bool {
	return root.stringAt("method") == "NotifyStatus" || root.stringAt("method") == "NotifyEvent"
}
