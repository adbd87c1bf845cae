package mqtt

import (
	"strings"
	"testing"

	"roomgate/drivers"
)

func TestVitals(t *testing.T) {
	// Of several payloads, the last one's count.
	for _, tc := range []struct{ sensor, payloads, want string }{
		{"v", `{"v":1,"battery":3,"voltage":2500,"battery_low":true,"linkquality":96}`, "battery=3% battery_low=1 link_quality=96"},
		{"v", `{"battery":null,"voltage":2900,"linkquality":0}`, "battery=2.9V link_quality=0"},
		{"v", `{"v":1,"battery_state":"middle","linkquality":9}`, "battery_low=0 link_quality=9"},
		{"v", `{"v":1,"voltage":230,"linkquality":96}`, "link_quality=96"},
		{"v", `{"v":1,"voltage":2301,"linkquality":96}`, "link_quality=96"},
		{"v", `{"v":1,"voltage":230,"battery_low":false}`, "battery_low=0"},
		{"ENERGY.Power", `{"ENERGY":{"Power":4,"Voltage":24}}`, ""},
		{"S.v", `{"Time":"x","UptimeSec":9,"Vcc":3.2,"Wifi":{"RSSI":76,"Signal":-62}}`, "rssi=-62"},
		{"A.v", `{"B":{"Battery":5},"A":{"v":1,"Battery":80,"RSSI":-70}}`, "battery=80% rssi=-70"},
		{"ZbReceived.a.v", `{"ZbReceived":{"a":{"BatteryVoltage":2.9,"BatteryPercentage":70,"LinkQuality":50}}}`, "battery=70% link_quality=50"},
		{"params.v", `{"method":"NotifyStatus","params":{"devicepower:0":{"battery":{"V":5.3,"percent":67},"external":{"present":false}},"wifi":{"rssi":-58}}}`, "battery=67% rssi=-58"},
		{"params.v", `{"params":{"v":1,"devicepower:0":{"battery":{"V":0.4,"percent":0},"external":{"present":true}}}}`, ""},
		{"params.switch:0.apower", `{"params":{"switch:0":{"apower":4,"voltage":231.2}}}`, ""},
		{"object.v", `{"object":{"v":1,"vdd":3612},"rxInfo":[{"rssi":-110},{"rssi":-87},{},{"rssi":-99}]}`, "battery=3.612V rssi=-87"},
		{"object.v", `{"deviceInfo":{"devEui":"a1"},"margin":7,"batteryLevel":4.3}`, "battery=4.3%"},
		{"object.v", `{"deviceInfo":{"devEui":"a1"},"margin":7,"batteryLevel":0,"batteryLevelUnavailable":true}`, ""},
		{"objectJSON.v", `{"objectJSON":"{\"v\":1,\"BatV\":3.05}","rxInfo":[{"rssi":-57}]}`, "battery=3.05V rssi=-57"},
		{"v", `{"end_device_ids":{},"uplink_message":{"rx_metadata":[{"rssi":-35}],"last_battery_percentage":{"value":52.5}}}`, "battery=52.5% rssi=-35"},
		{"v", `{"end_device_ids":{},"uplink_message":{"decoded_payload":{"battery":40},"last_battery_percentage":{"value":52.5}}}`, "battery=40%"},
		{"v", `{"v":1,"battery":"87","rssi":0}`, "battery=87%"},
		{"v", `{"v":1,"battery":3.6,"vdd":3600}`, "battery=3.6V"},
		{"v", `{"v":1,"battery":2950}`, "battery=2.95V"},
		{"v", `{"v":1,"battery":255}`, ""},
		{"v", `{"v":1,"battery":"LOW"}`, "battery_low=1"},
		{"v", `{"v":1,"battery_ok":0}`, "battery_low=1"},
		{"v", `{"v":1,"battery":3}`, ""},
		{"v", `{"v":1,"battery":12.6}`, ""},
		{"v", `{"v":1,"battery":3.1} {"v":1,"battery":3}`, "battery=3V"},
		{"v", `{"v":1,"battery":6} {"v":1,"battery":3.5}`, "battery=3.5%"},
		{"batch=l time=t v", `{"battery":87,"l":[{"t":1772409660,"v":1}]}`, "battery=87%"},
		{"batch=l where:id=5 v", `{"battery":87,"l":[{"id":9,"battery":20},{"id":5,"v":1}]}`, ""},
	} {
		d, _ := sensor(t, tc.sensor)
		var vitals []drivers.Value
		for payload := range strings.FieldsSeq(tc.payloads) {
			samples, err := d.Decode([]byte(payload), false)
			if err != nil || len(samples) != 1 {
				t.Fatalf("%s gave %q, %v", payload, show(samples), err)
			}
			vitals = samples[0].Vitals
		}
		if got := strings.TrimPrefix(show([]drivers.Sample{{Values: vitals}}), "-"); got != tc.want {
			t.Errorf("%s gave %q, want %q", tc.payloads, got, tc.want)
		}
	}
}
