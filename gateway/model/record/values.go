package record

import (
	"cmp"
	"slices"
)

// Quantity names what is measured. Its characters are those of an [ID].
type Quantity string

// The quantities with a fixed unit. Any other name passes through unchanged.
const (
	CO2               Quantity = "co2"                // ppm
	Temperature       Quantity = "temperature"        // °C
	SupplyTemperature Quantity = "supply_temperature" // °C
	AirFlow           Quantity = "air_flow"           // m³/h
	Humidity          Quantity = "humidity"           // %
	Damper            Quantity = "damper"             // %
	Pressure          Quantity = "pressure"           // hPa
	People            Quantity = "people"             // an observed head count
)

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
