package sensirion

import (
	"math"

	"roomgate/drivers"
)

// Celsius converts the temperature word of an SCD4x, SHT3x or SHT4x.
func Celsius(word uint16) float64 { return -45 + 175*Fraction(word) }

// Fraction maps a word to 0..1.
func Fraction(word uint16) float64 { return float64(word) / math.MaxUint16 }

// ClimateChannels are the channels of Climate's values.
func ClimateChannels() []drivers.Channel {
	return []drivers.Channel{{Name: "temperature", Unit: drivers.Celsius}, {Name: "humidity", Unit: drivers.Percent}}
}

// Climate returns a temperature and a relative humidity, rounded to the chips'
// resolution.
func Climate(celsius, percent float64) []drivers.Value {
	return []drivers.Value{
		{Channel: "temperature", Number: math.Round(celsius*100) / 100},
		{Channel: "humidity", Number: math.Round(min(max(percent, 0), 100)*100) / 100},
	}
}
