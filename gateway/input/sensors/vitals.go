package sensors

import (
	"math"
	"slices"
	"strings"

	"roomgate/drivers"
	"roomgate/gateway/config"
	"roomgate/gateway/model/record"
)

const (
	// A battery is low from lowPercent down, and until it is back at goodPercent.
	lowPercent, goodPercent = 15, 25
	// lowShare of its highest voltage is low for any kind of cell.
	lowShare = 0.85
)

// vitals is what a sensor has said of its battery and its radio.
type vitals struct {
	record.Vitals
	// SaysLow is the device's own word.
	SaysLow   bool    `json:"says_low,omitempty"`
	MostVolts float64 `json:"most_volts,omitempty"`
}

func (v *vitals) take(values []drivers.Value) {
	for _, value := range values {
		switch number := value.Number; {
		case value.Err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		case value.Channel == drivers.Battery && value.Unit == drivers.Volt:
			v.BatteryVolts, v.MostVolts = &number, max(v.MostVolts, number)
		case value.Channel == drivers.Battery:
			v.BatteryPercent = &number
		case value.Channel == drivers.BatteryLow:
			v.SaysLow = number != 0
		case value.Channel == drivers.RSSI:
			v.RSSI = &number
		case value.Channel == drivers.LinkQuality:
			v.LinkQuality = &number
		}
	}
	v.BatteryLow = v.SaysLow || v.isLow()
}

func (v *vitals) isLow() bool {
	switch {
	case v.BatteryPercent != nil:
		return *v.BatteryPercent <= lowPercent || v.BatteryLow && *v.BatteryPercent < goodPercent
	case v.BatteryVolts == nil:
		return false
	}
	volts := *v.BatteryVolts
	if v.BatteryLow {
		volts -= 0.05
	}
	return volts < lowShare*v.MostVolts || volts < 1.15 || 1.7 < volts && volts < 2.5 // One cell of 1.5 V, and one of 3 V.
}

// batteryValue gives the number of a read.battery the unit that it must be in.
func (v *vitals) batteryValue(read *config.Read, number float64) drivers.Value {
	value := drivers.Value{Channel: drivers.Battery, Number: number, Unit: drivers.Percent}
	switch unit := read.Unit; {
	case unit == drivers.Percent:
	case unit == "mV" || number > 500:
		value.Number, value.Unit = number/1000, drivers.Volt
	case unit == drivers.Volt || v.BatteryPercent == nil && 1 < number && number <= 15 && (number <= 4 || number != math.Trunc(number) || v.BatteryVolts != nil):
		value.Unit = drivers.Volt
	}
	return value
}

// differs reports whether enough has changed to tell the fog again.
func (v *vitals) differs(told record.Vitals) bool {
	moved := func(a, b *float64, by float64) bool {
		return (a == nil) != (b == nil) || a != nil && math.Abs(*a-*b) >= by
	}
	return v.BatteryLow != told.BatteryLow || moved(v.BatteryPercent, told.BatteryPercent, 5) || moved(v.BatteryVolts, told.BatteryVolts, 0.1) ||
		moved(v.RSSI, told.RSSI, 20) || moved(v.LinkQuality, told.LinkQuality, 100)
}

// noteVitals needs s.mu held.
func (s *Sensor) noteVitals(measured []Measurement, said []drivers.Value) {
	v := &s.state.vitals
	wasLow := v.BatteryLow
	for _, m := range measured {
		if read := &s.Reads[m.Read]; read.Quantity == record.Battery && m.Err == nil {
			said = slices.DeleteFunc(slices.Clone(said), func(value drivers.Value) bool { return value.Channel == drivers.Battery })
			said = append(said, v.batteryValue(read, m.Number))
		}
	}
	v.take(said)
	if v.BatteryLow && !wasLow {
		s.log.Warn(lowBattery(v.Vitals))
	} else if wasLow && !v.BatteryLow {
		s.log.Info("its battery is no longer low")
	}
}

func lowBattery(v record.Vitals) string {
	return strings.Replace("its battery is low ("+v.Battery()+"); replace it", " ()", "", 1)
}
