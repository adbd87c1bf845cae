package record

import (
	"cmp"
	"fmt"
)

// Health is one word for how a sensor is doing.
type Health string

// The states of a sensor.
const (
	// Starting has delivered nothing yet, and nothing is known to be wrong.
	Starting  Health = "starting"
	WarmingUp Health = "warming_up"
	OK        Health = "ok"
	// Failing does not answer, or its last answer was of no use.
	Failing Health = "failing"
	// Flat delivers a value that has stopped changing.
	Flat Health = "flat"
	// Silent has sent nothing for several slots.
	Silent Health = "silent"
	// Paused is neither read nor awaited, by command.
	Paused Health = "paused"
)

// IsFault reports whether the sensor needs attention.
func (h Health) IsFault() bool { return h == Failing || h == Silent || h == Flat }

// Vitals are what a sensor has last said of its battery and its radio.
type Vitals struct {
	BatteryPercent *float64 `json:"battery_percent,omitempty"`
	BatteryVolts   *float64 `json:"battery_volts,omitempty"`
	BatteryLow     bool     `json:"battery_low,omitempty"`
	RSSI           *float64 `json:"rssi_dbm,omitempty"`
	// LinkQuality is Zigbee's, from 0 to 255.
	LinkQuality *float64 `json:"link_quality,omitempty"`
}

// Battery returns "87 %", "2.9 V" or "".
func (v Vitals) Battery() string {
	return cmp.Or(describe("%.3g %%", v.BatteryPercent), describe("%.3g V", v.BatteryVolts))
}

// Signal returns "-71 dBm", "96 of 255" or "".
func (v Vitals) Signal() string {
	return cmp.Or(describe("%.0f dBm", v.RSSI), describe("%.0f of 255", v.LinkQuality))
}

func describe(format string, number *float64) string {
	if number == nil {
		return ""
	}
	return fmt.Sprintf(format, *number)
}
