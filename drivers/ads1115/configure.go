package ads1115

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"roomgate/drivers"
)

const (
	supplyKey     = "supply_volts"
	defaultSupply = 3.3
)

var pins = []drivers.ChannelName{"ain0", "ain1", "ain2", "ain3"}

// readInputs claims the configured inputs, or all four as plain voltages.
func readInputs(setup drivers.Setup, chip *converter) []input {
	supply := readSupply(setup.Settings, chip)
	reader := "another sensor"
	if id := setup.Settings.String("id", ""); id != "" {
		reader = fmt.Sprintf("sensor %.70q", id)
	}
	var inputs []input
	refused := setup.Settings.Float(supplyKey, defaultSupply) != chip.supply
	if len(setup.Reads) == 0 {
		for pin := range pins {
			inputs = append(inputs, input{pin: pin, gain: gainFor(supply), supply: supply, perVolt: 1})
		}
		if pin := slices.IndexFunc(chip.readers[:], func(other string) bool { return other != "" }); pin >= 0 {
			setup.Settings.Reject("read", `is missing, which means all inputs, but %s already reads %s of this chip; `+
				`name this sensor's own, as in read.co2 = { from = "ain1" }`, chip.readers[pin], pins[pin])
			return inputs
		}
	}
	for _, read := range setup.Reads {
		in := readInput(read.Settings, supply)
		in.pin = slices.Index(pins, read.From)
		switch {
		case in.pin < 0:
			read.Settings.Reject("from", `%q is not an input; set from = "ain0", "ain1", "ain2" or "ain3"`, read.From)
			continue
		case slices.ContainsFunc(inputs, func(other input) bool { return other.pin == in.pin }):
			read.Settings.Reject("from", "another quantity already reads %s; give each its own input", read.From)
			continue
		case chip.readers[in.pin] != "":
			read.Settings.Reject("from", "%s already reads %s of %s; give each its own input, or list both rooms in one sensor",
				chip.readers[in.pin], read.From, chip.Device)
			refused = true
		}
		inputs = append(inputs, in)
	}
	if refused {
		return inputs
	}
	for _, in := range inputs {
		chip.readers[in.pin] = reader
	}
	return inputs
}

func readSupply(settings drivers.Settings, chip *converter) float64 {
	supply := settings.Float(supplyKey, defaultSupply)
	if !(supply >= 2 && supply <= 5.5) {
		settings.Reject(supplyKey, "%v is out of range; give the chip's VDD, 2 to 5.5", supply)
		return 5.5
	}
	chip.supply = cmp.Or(chip.supply, supply)
	if supply != chip.supply {
		settings.Reject(supplyKey, "is %v here, but %v for another sensor on %s; give all of them the chip's VDD", supply, chip.supply, chip.Device)
	}
	return max(supply, chip.supply)
}

func readInput(settings drivers.Settings, supply float64) input {
	in := input{
		supply:         supply,
		gain:           gainFor(supply),
		allowZero:      settings.Bool("allow_zero", false),
		allowFullScale: settings.Bool("allow_full_scale", false),
	}
	signalName, rangeText := settings.String("signal", ""), settings.String("range", "")
	divider, ohms := settings.Float("divider", 1), settings.Float("shunt_ohms", 0)
	known := slices.IndexFunc(signals, func(s signal) bool {
		return strings.EqualFold(s.name, strings.ReplaceAll(signalName, " ", ""))
	})
	if known < 0 {
		if slices.ContainsFunc([]string{"signal", "range", "shunt_ohms", "allow_zero", "allow_full_scale"}, settings.Has) {
			settings.Reject("signal", `give the transmitter's output: "0-10V", "2-10V", "0-5V" or "4-20mA"`)
			in.signal = signals[0] // In volts, the quantity's unit would be rejected as well.
			return in
		}
		in.wireDivider(settings, divider)
		return in
	}

	in.signal = signals[known]
	measures, ok := parseRange(rangeText)
	in.measures = measures
	if !ok {
		settings.Reject("range", `give what the two ends of the signal stand for, like "0..2000" or "-35..35"`)
	}
	if in.signal.unit == "mA" {
		in.wireShunt(settings, ohms)
	} else {
		in.wireDivider(settings, divider)
	}
	in.gain = gainFor(in.signal.high / in.perVolt)
	return in
}

func (in *input) wireDivider(settings drivers.Settings, divider float64) {
	in.perVolt = divider
	switch top := in.signal.high; {
	case settings.Has("shunt_ohms"):
		settings.Reject("shunt_ohms", `is for signal = "4-20mA"; a voltage takes divider`)
	case !(divider >= 1 && divider <= 1000):
		settings.Reject("divider", "give the line's volts for each volt at the pin, 1 to 1000: 4 for 30 kΩ over 10 kΩ")
	case top/divider > in.supply:
		settings.Reject("divider", "%v V would put %.3g V on a chip that has %v V (supply_volts), and damage it; "+
			"wire a divider such as 30 kΩ over 10 kΩ and set divider = 4", top, top/divider, in.supply)
	}
}

func (in *input) wireShunt(settings drivers.Settings, ohms float64) {
	in.perVolt = 1000 / ohms
	switch atPin := in.signal.high / in.perVolt; {
	case settings.Has("divider"):
		settings.Reject("divider", "is for a voltage; a current loop takes shunt_ohms alone")
	case !(ohms >= 1):
		settings.Reject("shunt_ohms", "give the resistor that the loop's current flows through, such as 120")
	case atPin > in.supply:
		settings.Reject("shunt_ohms", "20 mA would put %.3g V on a chip that has %v V (supply_volts), and damage it; "+
			"wire a smaller shunt, such as 120 Ω", atPin, in.supply)
	}
}

// gainFor picks the narrowest range that shows volts with a tenth to spare.
func gainFor(volts float64) int {
	gain := len(fullScales) - 1
	for gain > 0 && fullScales[gain] < 1.1*volts {
		gain--
	}
	return gain
}

func parseRange(text string) (span, bool) {
	lowText, highText, _ := strings.Cut(text, "..")
	low, lowErr := strconv.ParseFloat(strings.TrimSpace(lowText), 64)
	high, highErr := strconv.ParseFloat(strings.TrimSpace(highText), 64)
	width := math.Abs(high - low)
	// "0...2000" would otherwise end at .2.
	return span{low, high}, lowErr == nil && highErr == nil && width > 0 && width < 1e12 && !strings.Contains(text, "...")
}
