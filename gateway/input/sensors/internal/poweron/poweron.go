// Package poweron refuses the fixed values that sensors give while they start,
// whatever carries them to the gateway.
//
// Each is also a value that can be true, so it is refused only if the readings
// before it did not lead there, and most only for as long as a start takes. Any
// other value passes, however fast it came.
package poweron

import (
	"fmt"
	"math"
	"strings"
	"time"

	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
)

const (
	// warmup is an MH-Z19's three minutes, and one to spare.
	warmup = 4 * time.Minute
	// restart is how long a value is refused where there is little doubt that the device starts.
	restart = 15 * time.Minute
	forever = time.Duration(math.MaxInt64)
)

// mark is a value that some device gives in place of a measurement.
type mark struct {
	number float64
	// slack allows for a calibration offset in the device.
	slack float64
	// A reading within near of the last, and perMinute more for the time since, is true.
	near, perMinute float64
	// lasts is how long it is refused after other readings, and atFirst without any.
	lasts, atFirst time.Duration
	why            string
}

const (
	ds18b20 = "is what a DS18B20 gives after power-on, before it has measured; if it recurs, check the probe's supply"
	lost    = "is what a DS18B20's library gives when the probe does not answer; check its wiring"
	mhz19   = "is what an MH-Z19 or a similar sensor gives while it warms up; if it recurs, check the sensor's supply"
	unread  = "is what a device gives before its sensor has measured; if it recurs, check the sensor's supply and wiring"
)

var (
	co2Marks = []mark{
		{number: 0, lasts: forever, atFirst: forever, why: unread},
		{number: 1215, near: 100, perMinute: 10, lasts: restart, why: mhz19},
		{number: 410, near: 100, perMinute: 10, lasts: warmup, why: mhz19},
		// These are too usual to refuse unless another mark has just come.
		{number: 388, why: mhz19}, {number: 400, why: mhz19}, {number: 500, why: mhz19}, {number: 555, why: mhz19},
	}
	roomMarks = []mark{
		{number: 85, slack: 3, near: 15, lasts: forever, atFirst: forever, why: ds18b20},
		{number: -127, lasts: forever, atFirst: forever, why: lost},
		{number: 0, near: 8, perMinute: 0.1, lasts: warmup, why: unread},
	}
	// Heating water may well be at 85 °C. A quantity of the user's own may be in °F.
	pipeMarks = []mark{
		{number: 85, near: 30, lasts: time.Hour, atFirst: time.Minute, why: ds18b20},
		{number: 185, near: 54, lasts: time.Hour, atFirst: time.Minute, why: ds18b20},
		{number: -127, lasts: forever, atFirst: forever, why: lost},
		{number: -196.6, lasts: forever, atFirst: forever, why: lost},
	}
	humidityMarks = []mark{{number: 0, near: 10, lasts: warmup, why: unread}}
)

func marksOf(q record.Quantity) []mark {
	switch {
	case q == record.CO2:
		return co2Marks
	case q == record.Temperature:
		return roomMarks
	case q == record.Humidity:
		return humidityMarks
	case strings.Contains(string(q), "temperature"):
		return pipeMarks
	}
	return nil
}

// Filter follows one quantity of one sensor. The zero value is ready.
type Filter struct {
	// last is the latest true reading, and step its distance from the one before.
	last, step float64
	lastAt     time.Time
	// refused is the mark that has been coming since refusedAt, if any.
	refused   *mark
	refusedAt time.Time
	// starting is set when one mark has followed another.
	starting bool
}

// Check says why a number in q's published unit, measured at that time, is no
// measurement. Call it before checking the range: a CO2 of 0 shows a start.
func (f *Filter) Check(q record.Quantity, number float64, at time.Time) error {
	if m := f.match(q, number); m != nil {
		if m != f.refused {
			f.starting = f.refused != nil && at.Sub(f.refusedAt).Abs() < restart
			f.refused, f.refusedAt = m, at
		}
		if at.Sub(f.refusedAt).Abs() < f.refusedFor(m, number, at) {
			return fmt.Errorf("%g%s %s", number, quantity.Suffix(q), m.why)
		}
	}
	if !quantity.Plausible(q).Contains(number) {
		return nil // The caller refuses it, and it says nothing of the next.
	}
	step := 0.0
	if !f.lastAt.IsZero() {
		step = number - f.last
	}
	*f = Filter{last: number, step: step, lastAt: at}
	return nil
}

func (f *Filter) match(q record.Quantity, number float64) *mark {
	marks := marksOf(q)
	for i, m := range marks {
		if off := math.Abs(number - m.number); off < 0.005 || off <= m.slack && !f.lastAt.IsZero() {
			return &marks[i]
		}
	}
	return nil
}

func (f *Filter) refusedFor(m *mark, number float64, at time.Time) time.Duration {
	known, leap := !f.lastAt.IsZero(), number-f.last
	near := m.near + m.perMinute*at.Sub(f.lastAt).Abs().Minutes()
	if leap*f.step > 0 {
		near += math.Abs(f.step) // It was already heading there.
	}
	switch {
	case f.starting && (!known || math.Abs(leap) > 10):
		return max(m.lasts, restart)
	case !known:
		return m.atFirst
	case math.Abs(leap) > near:
		return m.lasts
	}
	return 0
}
