package quantity

import (
	"math"
	"strings"
	"testing"

	"roomgate/drivers"
	"roomgate/gateway/model/record"
)

func TestConversion(t *testing.T) {
	for _, tc := range []struct {
		quantity record.Quantity
		unit     drivers.Unit
		in, want float64
	}{
		{record.Temperature, "°F", 71.6, 22},
		{record.Temperature, "deg F", 70, 21.1111},
		{record.SupplyTemperature, "K", 293.15, 20},
		{record.Temperature, "", 21.123456, 21.123456},
		{record.AirFlow, "CFM", 100, 169.9011},
		{record.AirFlow, "l/s", 10, 36},
		{record.AirFlow, "m3/s", 0.5, 1800},
		{record.AirFlow, "m^3/h", 612, 612},
		{record.Pressure, "Pa", 101325, 1013.25},
		{record.Pressure, "kPa", 101.3, 1013},
		{"light", "lux", 585.2, 585.2},
	} {
		conversion, err := From(tc.quantity, tc.unit)
		if got := conversion.Apply(tc.in); err != nil || got != tc.want {
			t.Errorf("%s %v %s = %v, %v; want %v", tc.quantity, tc.in, tc.unit, got, err, tc.want)
		}
	}
	if _, err := From(record.AirFlow, "°C"); err == nil || !strings.Contains(err.Error(), "m³/h or cfm") {
		t.Errorf("a wrong unit gave %v, want the right ones named", err)
	}
}

func TestPlausible(t *testing.T) {
	for _, q := range []record.Quantity{record.CO2, "light"} {
		for number, want := range map[float64]bool{742: true, math.NaN(): false, math.Inf(1): false, 0: q == "light"} {
			if Plausible(q).Contains(number) != want {
				t.Errorf("%s %v: plausible is %t", q, number, !want)
			}
		}
	}
}

func TestParseVolume(t *testing.T) {
	for text, want := range map[string]record.Volume{
		"240 m3": 240, "240m³": 240, "240": 240, "1000 ft3": 28.316846592,
		"240 m2": 0, "-1": 0, "nan": 0, "": 0,
	} {
		if got, err := ParseVolume(text); math.Abs(float64(got-want)) > 1e-9 || (err != nil) != (want == 0) {
			t.Errorf("ParseVolume(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestParseAreaAndAirFlow(t *testing.T) {
	for text, want := range map[string]float64{
		"80": 80, "80 m2": 80, "80m²": 80, "1000 ft2": 92.90304, "1000 sq ft": 92.90304, "80 m3": 0, "0": 0, "-80": 0, "nan": 0, "m2": 0, "80,5 m2": 0,
	} {
		if got, err := ParseArea(text); math.Abs(got-want) > 1e-9 || (err != nil) != (want == 0) {
			t.Errorf("ParseArea(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]float64{
		"900": 900, "900 m³/h": 900, "250 L/s": 900, "0.25 m3/s": 900, "100cfm": 169.901079552, "900 m3": 0, "0 cfm": 0, "1e9": 0, "": 0,
	} {
		if got, err := ParseAirFlow(text); math.Abs(got-want) > 1e-9 || (err != nil) != (want == 0) {
			t.Errorf("ParseAirFlow(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}
