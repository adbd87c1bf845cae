package sdp8xx

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"roomgate/drivers"
	"roomgate/drivers/internal/sensirion"
)

const (
	// calibratedAt is the barometric pressure, in hPa, at which the chip's
	// thermal element reads true.
	calibratedAt = 966
	// standardDensity, in kg/m³, is the air that K-factors are given for.
	standardDensity = 1.2
	// noiseFloor, in Pa, is as far below zero as a duct at rest is believed.
	noiseFloor = -5
)

// kUnits holds what one unit of each kind of K-factor is in m³/h per √Pa.
var kUnits = map[string]float64{
	"m3/h,pa":   1,
	"l/s,pa":    3.6,
	"cfm,inh2o": 1.699011 / math.Sqrt(249.089),
}

// readKFactor returns m³/h per √Pa, or 0 if nothing asks for flow. After a
// rejection it is still not 0, so that the channel is not reported as unknown
// as well.
func readKFactor(setup drivers.Setup) float64 {
	settings := setup.Settings
	k, unit := settings.Float("k_factor", 1), settings.String("k_unit", "")
	isFlow := func(read drivers.Read) bool { return read.From == flowChannel }
	if !settings.Has("k_factor") && !settings.Has("k_unit") && !slices.ContainsFunc(setup.Reads, isFlow) {
		return 0
	}
	if !settings.Has("k_factor") || !(k > 0) || math.IsInf(k, 0) {
		settings.Reject("k_factor", "air flow needs the positive K of flow = K·√pressure, from the probe's or fan's data sheet")
		return 1
	}
	factor, ok := kUnits[strings.NewReplacer(" ", "", "³", "3").Replace(strings.ToLower(unit))]
	if !ok {
		settings.Reject("k_unit", `give the flow and pressure units of k_factor: "m3/h, Pa", "L/s, Pa" or "cfm, inH2O"`)
		return 1
	}
	return k * factor
}

// air is what the configuration says of the air in the duct. The zero value
// says nothing, and corrects nothing.
type air struct{ hectopascals, celsius float64 }

func readAir(settings drivers.Settings) air {
	const temperatureKey = "air_temperature"
	altitude, pressure := sensirion.ReadAltitude(settings), sensirion.ReadPressure(settings)
	temperature := sensirion.ReadNumber(settings, temperatureKey, -40, 85, "°C in the duct")
	a := air{celsius: 20}
	if temperature.Given {
		a.celsius = temperature.Value
	}
	switch {
	case pressure.Given:
		a.hectopascals = pressure.Value
	case altitude.Given: // The standard atmosphere.
		a.hectopascals = 1013.25 * math.Pow(1-2.25577e-5*altitude.Value, 5.25588)
	case temperature.Given:
		settings.Reject(temperatureKey, "the air's density also needs altitude_m or pressure_hpa; add one of them")
	}
	return a
}

func (a air) truePascals(reading float64) float64 {
	if a.hectopascals == 0 {
		return reading
	}
	return reading * calibratedAt / a.hectopascals
}

// flow is in m³/h.
func (a air) flow(kFactor, pascals float64) (float64, error) {
	if pascals < noiseFloor {
		return 0, fmt.Errorf("the pressure is %.0f Pa; swap the two tubes, unless the air really flows backwards", pascals)
	}
	density := standardDensity
	if a.hectopascals != 0 {
		density = 100 * a.hectopascals / (287.05 * (a.celsius + 273.15))
	}
	flow := kFactor * math.Sqrt(max(pascals, 0)*standardDensity/density)
	return math.Round(flow*10) / 10, nil
}
