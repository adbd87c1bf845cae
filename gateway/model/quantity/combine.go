package quantity

import (
	"slices"
	"strconv"

	"roomgate/gateway/model/record"
)

// IsAdditive reports whether each of a room's sensors for q measures a part of it.
func IsAdditive(q record.Quantity) bool {
	switch q {
	case record.People, record.AirFlow, record.Power, record.LightingPower, record.WiFiDevices:
		return true
	}
	return q.IsCounter()
}

// Combine makes a room's value of those of its sensors.
func Combine(q record.Quantity, numbers []float64) float64 {
	switch {
	case q.IsState():
		return slices.Max(numbers)
	case q == record.Battery:
		return slices.Min(numbers)
	}
	share, total := 1/float64(len(numbers)), 0.0
	if IsAdditive(q) {
		share = 1
	}
	for _, number := range numbers {
		total += share * number
	}
	return Tidy(min(max(total, anyNumber.Min), anyNumber.Max))
}

// Tidy drops the noise of arithmetic, which makes 217 × 0.1 21.700000000000003.
func Tidy(number float64) float64 {
	tidy, err := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 12, 64), 64)
	if err != nil {
		return number
	}
	return tidy
}
