package quantity

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"roomgate/drivers"
	"roomgate/gateway/model/record"
)

var (
	volumes  = kind{[]unit{{name: "m³"}, {"ft³", "", Conversion{factor: 0.028316846592}}}, Range{1, 1e6}}
	areas    = kind{[]unit{{"m²", "sqm", Conversion{}}, {"ft²", "sqft", Conversion{factor: 0.09290304}}}, Range{0.5, 100_000}}
	airFlows = kind{kinds[record.AirFlow].units, Range{1, 1e6}}
)

// ParseVolume reads "240 m3" or "8500 ft3". A bare number is m³.
func ParseVolume(text string) (record.Volume, error) {
	number, err := volumes.parse(text, `a volume from 1 to 1000000 m3; write it as "240 m3" or "8500 ft3"`)
	return record.Volume(number), err
}

// ParseArea reads "80 m2" or "860 ft2". A bare number is m².
func ParseArea(text string) (float64, error) {
	return areas.parse(text, `an area from 0.5 to 100000 m2; write it as "80 m2" or "860 ft2"`)
}

// ParseAirFlow reads a flow in any unit of air_flow. A bare number is m³/h.
func ParseAirFlow(text string) (float64, error) {
	return airFlows.parse(text, `an air flow from 1 to 1000000 m3/h; write it as "900 m3/h", "250 L/s", "0.25 m3/s" or "530 cfm"`)
}

// parse reads a number and its unit, and gives it in the first of k's units.
func (k kind) parse(text, want string) (float64, error) {
	plain := normalise(drivers.Unit(text))
	spelling := strings.TrimLeft(plain, "0123456789._e+-")
	number, err := strconv.ParseFloat(strings.TrimSuffix(plain, spelling), 64)
	i := slices.IndexFunc(k.units, func(u unit) bool { return spelling == "" || u.isSpelled(spelling) })
	if i >= 0 {
		number *= cmp.Or(k.units[i].conversion.factor, 1)
	}
	if err != nil || i < 0 || !k.plausible.Contains(number) {
		return 0, fmt.Errorf("%.70q is not %s", text, want)
	}
	return number, nil
}
