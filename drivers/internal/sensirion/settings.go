package sensirion

import (
	"math"

	"roomgate/drivers"
)

// Optional is a setting that may be left out.
type Optional struct {
	Value float64
	Given bool
}

// Setting is a word in a chip, and the code of the command that sets it.
type Setting struct{ Code, Word uint16 }

// Setting returns the value in units of 1/perUnit, or nothing if it is not given.
func (o Optional) Setting(code uint16, perUnit float64) []Setting {
	if !o.Given {
		return nil
	}
	return []Setting{{code, uint16(math.Round(o.Value * perUnit))}}
}

// ReadNumber reads an optional key that must lie between least and most.
func ReadNumber(settings drivers.Settings, key string, least, most float64, unit string) Optional {
	value := settings.Float(key, least)
	if math.IsNaN(value) || value < least || value > most {
		settings.Reject(key, "%v is out of range; use %v to %v (%s)", value, least, most, unit)
	}
	return Optional{value, settings.Has(key)}
}

// ReadAltitude reads altitude_m.
func ReadAltitude(settings drivers.Settings) Optional {
	return ReadNumber(settings, "altitude_m", 0, 3000, "metres above sea level")
}

// ReadPressure reads pressure_hpa, the alternative to altitude_m.
func ReadPressure(settings drivers.Settings) Optional {
	const key = "pressure_hpa"
	if settings.Has(key) && settings.Has("altitude_m") {
		settings.Reject(key, "says the same as altitude_m; remove one of the two")
	}
	return ReadNumber(settings, key, 700, 1200, "hPa at the sensor")
}

// ReadTemperatureOffset reads temperature_offset.
func ReadTemperatureOffset(settings drivers.Settings) Optional {
	return ReadNumber(settings, "temperature_offset", 0, 20, "°C by which the chip is warmer than the room")
}

// ReadAutoCalibration reads auto_calibration as 0 or 1.
func ReadAutoCalibration(settings drivers.Settings) Optional {
	const key = "auto_calibration"
	if settings.Bool(key, false) {
		return Optional{1, true}
	}
	return Optional{0, settings.Has(key)}
}
