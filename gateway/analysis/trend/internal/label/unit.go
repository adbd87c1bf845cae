package label

import (
	"strings"
	"unicode"

	"roomgate/drivers"
)

// units also holds units that no quantity converts from: a column in one of
// them must not be taken as if it had none.
var units = func() map[string]drivers.Unit {
	bySpelling := byWord(map[drivers.Unit]string{
		"°C": "c °c degc degreec degreesc celsius degreescelsius gradc ℃", "K": "k kelvin",
		"°F":  "f °f degf degreef degreesf fahrenheit degreesfahrenheit ℉",
		"ppm": "ppm ppmv partspermillion", "%": "% %rh rh% %rf %open percent pct",
		"m³/h": "m3/h m3h m3/hr m3ph cmh", "m³/s": "m3/s m3s", "L/s": "l/s ls lps", "cfm": "cfm ft3/min",
		"hPa": "hpa mbar", "Pa": "pa", "kPa": "kpa", "count": "count people persons",
	})
	for unit := range strings.FieldsSeq("ppb lux lx dB dBA dBm V mV mA W kW Wh kWh Hz rpm m/s km/h mph mm psi bar inHg mmHg " +
		"inH2O inwc gpm L/min L/h m³/min g/kg g/m³ mg/m³ µg/m³ ug/m³ W/m² Bq/m³") {
		bySpelling[unitKey(unit)] = drivers.Unit(unit)
	}
	return bySpelling
}()

// "Â" is what is left of UTF-8 that was once opened as Windows-1252.
var unitFiller = strings.NewReplacer(" ", "", "_", "", ".", "", "^", "", "â", "", "³", "3", "²", "2", "º", "°", "˚", "°", "\ufffd", "°")

func unitKey(text string) string { return unitFiller.Replace(strings.ToLower(text)) }

// Unit returns the unit that text spells, with or without brackets, or "".
func Unit(text string) drivers.Unit { return units[unitKey(strings.Trim(text, "()[]"))] }

var brackets = pattern(`\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}`)

// CutUnit splits "Temp (°F)", "Temp, °F" or "temp_f" into name and unit.
func CutUnit(text string) (name string, unit drivers.Unit) {
	name = strings.TrimSpace(brackets().ReplaceAllStringFunc(text, func(bracket string) string {
		if u := Unit(bracket[1 : len(bracket)-1]); u != "" {
			unit = u
			return ""
		}
		if strings.Contains(bracket, "S/N") { // a HOBO logger's serial numbers
			return ""
		}
		return bracket
	}))
	if unit != "" {
		return name, unit
	}
	const longestUnit = 24
	previous := rune(0)
	for i, r := range name {
		boundary := strings.ContainsRune(" ,_-./:", previous) || strings.ContainsRune("°º%℃℉", r) ||
			unicode.IsLower(previous) && unicode.IsUpper(r)
		previous = r
		if i == 0 || !boundary || len(name)-i > longestUnit {
			continue
		}
		// "count" and "people" end many a name of which they are no unit.
		if u := Unit(name[i:]); u != "" && u != "count" {
			return strings.TrimSuffix(strings.TrimRight(name[:i], " ,_-./:Â"), " in"), u
		}
	}
	return name, ""
}
