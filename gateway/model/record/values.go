package record

import (
	"cmp"
	"slices"
)

// Quantity names what is measured. Its characters are those of an [ID].
type Quantity string

// The quantities with a fixed meaning. Any other name passes through unchanged.
const (
	CO2               Quantity = "co2"                // ppm
	Temperature       Quantity = "temperature"        // °C
	SupplyTemperature Quantity = "supply_temperature" // °C
	AirFlow           Quantity = "air_flow"           // m³/h
	Humidity          Quantity = "humidity"           // %
	Damper            Quantity = "damper"             // %
	Pressure          Quantity = "pressure"           // hPa
	People            Quantity = "people"             // an observed head count
	Power             Quantity = "power"              // W
	LightingPower     Quantity = "lighting_power"     // W
	Light             Quantity = "light"              // lx
	Sound             Quantity = "sound"              // dB
	WiFiDevices       Quantity = "wifi_devices"       // a count
	FanSpeed          Quantity = "fan_speed"          // in the device's own unit
	Battery           Quantity = "battery"            // % or V

	// The states are 0 or 1; a door or window is 1 when open.

	Motion   Quantity = "motion"
	Presence Quantity = "presence"
	Door     Quantity = "door"
	Window   Quantity = "window"

	// A door counter's running totals.

	PeopleIn  Quantity = "people_in"
	PeopleOut Quantity = "people_out"
)

// IsState reports whether q is on or off, and stands until it changes.
func (q Quantity) IsState() bool { return q == Motion || q == Presence || q == Door || q == Window }

// IsCounter reports whether q counts the people who pass a door.
func (q Quantity) IsCounter() bool { return q == PeopleIn || q == PeopleOut }

// Stands reports whether a value of q holds until its sensor says otherwise.
func (q Quantity) Stands() bool { return q.IsState() || q.IsCounter() }

// Value is a finite number for one quantity.
type Value struct {
	Quantity Quantity
	Number   float64
}

// Values is a JSON object from quantity to number.
type Values []Value

// Get returns the quantity's number.
func (vs Values) Get(q Quantity) (float64, bool) {
	for _, v := range vs {
		if v.Quantity == q {
			return v.Number, true
		}
	}
	return 0, false
}

// Sort puts them in the order of their quantities.
func (vs Values) Sort() {
	slices.SortFunc(vs, func(a, b Value) int { return cmp.Compare(a.Quantity, b.Quantity) })
}
