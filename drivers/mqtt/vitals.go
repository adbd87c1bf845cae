package mqtt

import (
	"math"
	"strconv"
	"strings"

	"roomgate/drivers"
)

// vital is what a key says of the device itself.
type vital int

const (
	charge      vital = iota // of the battery, in a unit that the number must tell
	percent                  // of the battery
	lastPercent              // as a server remembers it
	volts                    // of the battery, or millivolts
	voltage                  // of the battery or of the mains
	low
	fine
	rssi
	linkQuality
	vitalCount
)

// vitalKeys are folded.
var vitalKeys = map[string]vital{
	"battery": charge, "bat": charge, "batt": charge, "batterylevel": charge,
	"batterypercent": percent, "batterypercentage": percent, "batterypct": percent,
	"batteryvoltage": volts, "batteryv": volts, "batterymv": volts, "batv": volts, "battv": volts, "vbat": volts, "vdd": volts,
	"voltage":    voltage,
	"batterylow": low, "lowbattery": low, "batterystate": low, "batteryok": fine,
	"rssi": rssi, "wifirssi": rssi, "linkquality": linkQuality, "lqi": linkQuality,
}

// vitalPaths are those of Shelly, Tasmota and The Things Stack.
var vitalPaths = []struct {
	path
	vital
}{
	{"params.devicepower:0.battery.percent", percent}, {"params.devicepower:0.battery.V", volts},
	{"battery.percent", percent}, {"battery.V", volts}, {"bat.value", percent},
	{"params.wifi.rssi", rssi}, {"wifi.rssi", rssi}, {"wifi_sta.rssi", rssi}, {"Wifi.Signal", rssi},
	{"uplink_message.last_battery_percentage.value", lastPercent},
}

// withoutBattery are true in a device whose battery level means nothing.
var withoutBattery = []path{"externalPowerSource", "batteryLevelUnavailable", "params.devicepower:0.external.present", "external.present"}

// findVitals returns the text of each that is in one of the holders, or in a usual place in object.
func findVitals(object node, holders []node) (found [vitalCount]string) {
	note := func(v vital, n node) {
		if found[v] == "" && n.isSingle() {
			found[v] = n.text()
		}
	}
	holders = append(make([]node, 0, 8), holders...) // This stays off the heap.
	// Most messages are flat, and a search of nested places would take as long as their decoding.
	flat := object.isFlat()
	if !flat {
		for _, p := range codecOutputs {
			holders = append(holders, p.at(object))
		}
	}
	for _, holder := range append(holders, object) {
		var keys [vitalCount]string // Of two keys for one vital, always the same.
		for key, value := range holder.members() {
			if v, ok := vitalKeys[fold(key)]; ok && value != nil && key > keys[v] {
				keys[v] = key
			}
		}
		for v, key := range keys {
			if key != "" {
				note(vital(v), holder.below(holder.members()[key]))
			}
		}
	}
	if flat {
		return found
	}
	for _, usual := range vitalPaths {
		note(usual.vital, usual.at(object))
	}
	// Of the LoRaWAN gateways that heard it, the nearest counts.
	for _, p := range []path{"rxInfo", "uplink_message.rx_metadata"} {
		gateways, _ := p.at(object).value.([]any)
		for _, gateway := range gateways {
			if heard := path("rssi").at(node{value: gateway}).text(); numberOf(heard) < 0 && !(numberOf(found[rssi]) > numberOf(heard)) {
				found[rssi] = heard
			}
		}
	}
	return found
}

// vitals returns what object says of the device's battery and radio. The
// holders are the objects within it that have the sensor's fields.
func (d *device) vitals(object node, holders ...node) []drivers.Value {
	found := findVitals(object, holders)
	var vitals []drivers.Value
	add := func(channel drivers.ChannelName, number float64, unit drivers.Unit) {
		vitals = append(vitals, drivers.Value{Channel: channel, Number: number, Unit: unit})
	}
	if number, unit := d.battery(found, object); unit != "" {
		add(drivers.Battery, number, unit)
	}
	if isLow, ok := batteryLow(found); ok {
		add(drivers.BatteryLow, isLow, "")
	}
	// Tasmota's RSSI is a percentage, and 0 is what others send when they do not know.
	if dBm := numberOf(found[rssi]); -200 < dBm && dBm < 0 {
		add(drivers.RSSI, dBm, "")
	}
	if quality := numberOf(found[linkQuality]); 0 <= quality && quality <= 255 {
		add(drivers.LinkQuality, quality, "")
	}
	return vitals
}

// battery prefers a percentage. It returns no unit where it would have to guess.
func (d *device) battery(found [vitalCount]string, object node) (float64, drivers.Unit) {
	if found == ([vitalCount]string{}) {
		return 0, ""
	}
	for _, p := range withoutBattery {
		if p.at(object).value == true {
			return 0, ""
		}
	}
	level, inVolts := numberOf(found[percent]), numberOf(found[volts])
	if n := numberOf(found[charge]); math.IsNaN(level) && !math.IsNaN(n) {
		whole := !strings.Contains(found[charge], ".")
		switch {
		case n <= 100 && (n > 15 || whole && (n > 5 || !math.IsNaN(inVolts))), object.has("linkquality"), object.has("margin"):
			level, d.batteryUnit = n, drivers.Percent
		case n >= 1000 && n <= 5000, n > 1 && n <= 5 && !whole && d.batteryUnit == "":
			inVolts, d.batteryUnit = n, drivers.Volt
		case d.batteryUnit == drivers.Volt && n <= 5:
			inVolts = n
		case d.batteryUnit == drivers.Percent: // Alone, 3 or 12.5 may be either.
			level = n
		}
	}
	// Zigbee2MQTT's voltage is a battery's in mV, or the mains' in V.
	hasBattery := object.has("battery") || object.has("battery_low")
	if mV := numberOf(found[voltage]); math.IsNaN(inVolts) && hasBattery && !object.has("power") && 1000 <= mV && mV <= 10_000 {
		inVolts = mV
	}
	if inVolts >= 1000 {
		inVolts /= 1000
	}
	if math.IsNaN(level) {
		level = numberOf(found[lastPercent])
	}
	switch {
	case 0 <= level && level <= 100:
		return level, drivers.Percent
	case 0 < inVolts && inVolts <= 30:
		return inVolts, drivers.Volt
	}
	return 0, ""
}

func batteryLow(found [vitalCount]string) (isLow float64, known bool) {
	for _, word := range []string{found[low], found[charge]} {
		switch strings.ToLower(word) {
		case "low", "critical", "empty":
			return 1, true
		case "ok", "normal", "good", "medium", "middle", "high", "full":
			return 0, true
		}
	}
	for _, v := range []vital{low, fine} {
		if found[v] == "" {
			continue // As in most messages, where an error would be dear.
		}
		if flag, err := parseNumber(found[v]); err == nil && (flag == 0 || flag == 1) {
			if v == fine {
				flag = 1 - flag
			}
			return flag, true
		}
	}
	return 0, false
}

// numberOf returns NaN, which is in no range, for anything but a number.
func numberOf(text string) float64 {
	if text == "" {
		return math.NaN()
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return number
}
