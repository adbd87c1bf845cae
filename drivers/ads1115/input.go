package ads1115

import (
	"fmt"
	"math"
	"slices"
)

// fullScales are the chip's ranges in volts, by gain code.
var fullScales = []float64{6.144, 4.096, 2.048, 1.024, 0.512, 0.256}

// span is the two ends of a linear scale.
type span struct{ low, high float64 }

// signal is a transmitter's output, in volts or milliamperes.
type signal struct {
	name string
	span
	unit string
}

var signals = []signal{
	{"0-10V", span{0, 10}, "V"},
	{"2-10V", span{2, 10}, "V"},
	{"0-5V", span{0, 5}, "V"},
	{"4-20mA", span{4, 20}, "mA"},
}

// Shares of a signal's top.
const (
	// deadLevel is as much as an unpowered line shows.
	deadLevel = 0.005
	// faultLevel leaves room for a divider of 1 % resistors.
	faultLevel = 0.98
	overLevel  = 1.05
)

// openLevel is the share of a live zero below which the loop is open: 3.6 mA.
const openLevel = 0.9

// input is one pin and what is wired to it.
type input struct {
	pin, gain int
	supply    float64
	// perVolt is the line's volts or milliamperes for each volt at the pin.
	perVolt float64
	// signal is the zero value for a plain voltage.
	signal                    signal
	measures                  span
	allowZero, allowFullScale bool
}

// interpret turns conversion results into a value, or says why they are none.
func (in input) interpret(results []int16) (float64, error) {
	var volts float64
	for _, result := range results {
		volts += float64(result) * fullScales[in.gain] / (1 << 15) / float64(len(results))
	}
	if slices.Max(results) == math.MaxInt16 || slices.Min(results) == math.MinInt16 || volts > in.supply {
		return 0, fmt.Errorf("%s is clipped, which can damage the chip and falsify its other inputs; "+
			"check the divider or shunt, and supply_volts", pins[in.pin])
	}
	line := volts * in.perVolt
	if in.signal == (signal{}) {
		return round(line), nil
	}
	if problem := in.levelProblem(line); problem != "" {
		return 0, fmt.Errorf("%s is at %.2f %s: %s", pins[in.pin], line, in.signal.unit, problem)
	}
	share := min(max((line-in.signal.low)/(in.signal.high-in.signal.low), 0), 1)
	return round(in.measures.low + share*(in.measures.high-in.measures.low)), nil
}

// levelProblem says why a level on the line is no measurement, if it is none.
func (in input) levelProblem(line float64) string {
	low, high := in.signal.low, in.signal.high
	switch {
	case line < -deadLevel*high:
		return "check the polarity, and that the transmitter and the chip share a ground"
	case low > 0 && line < openLevel*low:
		return "the loop is open, or the transmitter is unpowered or reports a fault"
	case low == 0 && line < deadLevel*high && !in.allowZero:
		return "the line is open or the transmitter unpowered; if that level is a real value here, set allow_zero = true"
	case line > overLevel*high:
		return "that is beyond the signal; check the transmitter's output setting, and the divider or shunt"
	case line >= faultLevel*high && !in.allowFullScale:
		return "the transmitter is over range or reports a fault; if that level is a real value here, set allow_full_scale = true"
	}
	return ""
}

func round(number float64) float64 { return math.Round(number*1e4) / 1e4 }
