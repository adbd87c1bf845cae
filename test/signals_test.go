package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/gateway/model/record"
)

// signals runs a story on a room whose sensors, one for each set of keys, are
// called a, b and so on, like their topics. The clock starts on a slot.
func signals(t *testing.T, story func(*testing.T, *virtualGateway), tables string, sensors ...string) {
	synctest.Test(t, func(t *testing.T) {
		toml := "gateway.timezone = 'UTC'\n[[room]]\nid = 'lab'\nvolume = 150\n" + tables + "\n"
		for i, keys := range sensors {
			toml += fmt.Sprintf("[[sensor]]\nid = '%c'\nroom = 'lab'\ndriver = 'mqtt'\ntopic = '%[1]c'\n%s\n", 'a'+i, keys)
		}
		time.Sleep(time.Until(time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)))
		story(t, startVirtual(t, toml))
	})
}

// expectSeries compares a quantity in each record: "-" is missing, "(1)" held, and "1?" partial.
func (g *virtualGateway) expectSeries(q record.Quantity, want string) {
	g.t.Helper()
	var words []string
	for _, rec := range g.final("lab") {
		number, ok := rec.Values.Get(q)
		word := fmt.Sprint(number)
		if _, held := rec.Held.Get(q); held {
			word = "(" + word + ")"
		} else if !ok {
			word = "-"
		}
		words = append(words, word+strings.Repeat("?", len(rec.Partial)))
	}
	if got := strings.Join(words, " "); got != want {
		g.t.Errorf("%s is %s, want %s", q, got, want)
	}
}

func (g *virtualGateway) expectHealth(sensor int, health record.Health, problem string) {
	g.t.Helper()
	if s := g.status().Sensors[sensor]; s.Health != health || !strings.Contains(s.Problem, problem) {
		g.t.Errorf("it is %s (%s), want %s (%s)", s.Health, s.Problem, health, problem)
	}
}

// eachSlot publishes a payload a minute into each slot, and none for "-".
func (g *virtualGateway) eachSlot(topic, payloads string) {
	for payload := range strings.FieldsSeq(payloads) {
		g.sleep(time.Minute)
		if payload != "-" {
			g.publish(topic, payload)
		}
		g.sleep(4 * time.Minute)
	}
}

func TestStatesTakeWordsAndNumbers(t *testing.T) {
	for _, tc := range []struct {
		read, payload string
		want          float64
	}{
		{"door.from = 'magnet_status'", `{"magnet_status":"open"}`, 1},
		{"door.from = 'contact'", `{"contact":false}`, 1},
		{"window.from = 'state.contact'", `{"state":{"contact":1}}`, 0},
		{"door.from = 'contact'", `{"contact":"closed"}`, 0},
		{"door = { from = 'contact', scale = -1, offset = 1 }", `{"contact":false}`, 1},
		{"door = { from = 'contact', map = { true = 1, false = 0 } }", `{"contact":false}`, 0},
		{"presence = {}", `Occupied`, 1},
		{"motion = {}", `{"motion":17}`, 1},
		{"window = { unit = '%' }", `{"window":35}`, 35},
		{"window = { map = { gekippt = 0.5, 2 = 1 } }", `{"window":"Gekippt"}`, 0.5},
		{"window = { map = { gekippt = 0.5, 2 = 1 } }", `{"window":2}`, 1},
		{"fan_speed = { map = { low = 1, high = 3 } }", `{"fan_speed":"high"}`, 3},
		{"power.unit = 'kW'", `{"power":1.2}`, 1200},
		{"power = { unit = 'kW', max = 50 }", `{"power":1.2}`, 1200},
		{"power = { from = 'load_kw', max = 50 }", `{"load_kw":1.2}`, 1200},
		{"power = {}", `{"power":-1.2}`, -1.2},
		{"light.unit = '%'", `{"light":40}`, 40},
		{"battery = {}", `{"battery":2.9}`, 2.9},
		{"pressure.from = 'BMP280.Pressure'", `{"BMP280":{"Pressure":750},"PressureUnit":"mmHg"}`, 999.9179},
	} {
		signals(t, func(t *testing.T, g *virtualGateway) {
			g.eachSlot("a", tc.payload)
			if records := g.final("lab"); len(records) != 1 || records[0].Values[0].Number != tc.want {
				t.Errorf("read.%s of %s: %+v, want %v", tc.read, tc.payload, records, tc.want)
			}
		}, "", "read."+tc.read)
	}
	signals(t, func(_ *testing.T, g *virtualGateway) {
		g.publish("a", `{"door":"ajar"}`)
		g.expectHealth(0, record.Failing, `map = { "ajar" = 1 }`)
	}, "", "read.door = {}")
}

func TestADeadPIRKeepsNoRoomOccupied(t *testing.T) {
	signals(t, func(t *testing.T, g *virtualGateway) {
		g.eachSlot("a", `{"motion":true,"linkquality":50}`)
		g.sleep(2 * time.Hour)
		g.publish("a", `{"linkquality":50}`)
		g.sleep(2 * time.Hour)
		g.expectHealth(0, record.OK, "")
		g.sleep(20 * time.Hour)
		g.expectSeries(record.Motion, "1"+strings.Repeat(" (1)", 60))
		g.expectHealth(0, record.Silent, "no reading on a")
	}, "", "read.motion = {}")
}

func TestARetainedStateFollowsWhatHappenedMeanwhile(t *testing.T) {
	signals(t, func(_ *testing.T, g *virtualGateway) {
		g.retained["a"] = "true"
		g.eachSlot("a", "true")
		g.restart(time.Minute)
		g.retained["a"] = "false"
		g.restart(time.Minute)
		g.sleep(8 * time.Minute)
		g.expectSeries(record.Presence, "1 1 (0)")
	}, "", "read.presence = {}")
}

func TestOfABacklogWithoutStampsPulsesAreOnlyKeptIfRecent(t *testing.T) {
	for down, want := range map[time.Duration]string{2 * time.Minute: "0 1", 22 * time.Minute: "0 (0) (0) (0) (0) 0"} {
		signals(t, func(_ *testing.T, g *virtualGateway) {
			g.eachSlot("a", "off")
			g.stop()
			g.publish("a", "on")
			g.publish("a", "off")
			time.Sleep(down)
			g.start()
			g.sleep(3 * time.Minute)
			g.expectSeries(record.Motion, want)
		}, "", "read.motion = {}")
	}
}

func TestSeveralSensorsMakeOneValue(t *testing.T) {
	signals(t, func(_ *testing.T, g *virtualGateway) {
		for i := range 4 {
			g.publish("a", `{"temperature":20,"air_flow":100,"window":0}`)
			if i < 3 {
				g.publish("b", `{"temperature":21.1,"air_flow":50,"window":1}`)
			}
			g.sleep(5 * time.Minute)
		}
		g.expectSeries(record.Temperature, "20.55 20.55 20.55 20??")
		g.expectSeries(record.AirFlow, "150 150 150 100??")
		g.expectSeries(record.Window, "1 1 1 1??")
	}, "", "read = { temperature = {}, air_flow = {}, window = {} }", "read = { temperature = {}, air_flow = {}, window = {} }")
}

func TestCounters(t *testing.T) {
	t.Run("one is as it says", func(t *testing.T) {
		signals(t, func(_ *testing.T, g *virtualGateway) {
			g.eachSlot("a", "500 510 - 3")
			g.expectSeries(record.PeopleIn, "500 510 (510) 3")
		}, "", "read.people_in = {}")
	})
	t.Run("each of two is followed by itself", func(t *testing.T) {
		signals(t, func(_ *testing.T, g *virtualGateway) {
			g.publish("b", "65530")
			g.eachSlot("a", "500 0")
			g.restart(0)
			g.eachSlot("a", "502 502 503 504 505 3")
			g.eachSlot("b", "4")
			g.expectSeries(record.PeopleIn, "65530? 66030 66030 66032 66032 66033 66034 66035 66038 66048")
		}, "", "read.people_in = {}", "read.people_in = {}")
	})
	t.Run("counts are no total", func(t *testing.T) {
		signals(t, func(_ *testing.T, g *virtualGateway) {
			g.eachSlot("a", "3 0 2 1 4 0 5")
			g.expectSeries(record.PeopleIn, "3 0 2 1 4 0 5")
			g.restart(0)
			g.expectHealth(0, record.Failing, `add aggregate = "sum" to read.people_in`)
		}, "", "read.people_in = {}")
	})
	t.Run("counts are summed, also after an outage", func(t *testing.T) {
		signals(t, func(_ *testing.T, g *virtualGateway) {
			g.sleep(time.Second)
			g.publish("a", "2")
			g.eachSlot("a", "2 -")
			g.stop()
			g.eachSlot("a", "1 1 5")
			g.start()
			g.sleep(5 * time.Minute)
			g.expectSeries(record.PeopleIn, "4 (0) (0) (0) (0) 7")
		}, "", "read.people_in.aggregate = 'sum'")
	})
}

const overLimit = "[[query]]\nid = 'air'\nquantity = 'co2'\nfunction = 'min'\nwindow = '15m'\nabove = 1200"

func TestAHeldValueAddsNoEvidence(t *testing.T) {
	var counts [2][]int
	for i, hold := range []string{"0", "'45m'"} {
		signals(t, func(t *testing.T, g *virtualGateway) {
			for _, co2 := range []string{"500", "500", "2600", "-", "-", "-", "-", "-", "-", "-", "-", "-", "-"} {
				if co2 != "-" {
					g.publish("a", co2)
				}
				g.publish("b", "21")
				g.sleep(5 * time.Minute)
			}
			for _, rec := range g.final("lab")[:9] {
				counts[i] = append(counts[i], rec.Occupancy.Count)
			}
			if g.logged("above 1200") > 0 {
				t.Errorf("hold %s: one reading raised an alert", hold)
			}
		}, overLimit, "read.co2.hold = "+hold, "read.temperature = {}")
	}
	if fmt.Sprint(counts[0]) != fmt.Sprint(counts[1]) {
		t.Errorf("the estimates are %v without a hold, and %v with one", counts[0], counts[1])
	}
}

func TestASlowSensorRaisesAndKeepsAnAlert(t *testing.T) {
	signals(t, func(t *testing.T, g *virtualGateway) {
		for i, co2 := range []string{"500", "500", "500", "1300", "1400", "1400", "1400", "900"} {
			g.publish("a", co2)
			g.sleep(20 * time.Minute)
			g.restart(0)
			g.sleep(10 * time.Minute)
			if alert := g.status().Rooms[0].Queries; i > 1 && alert[0].Alert != (4 <= i && i <= 6) {
				t.Errorf("after reading %d: %+v", i, alert)
			}
		}
		if n := g.logged("above 1200"); n != 1 {
			t.Errorf("it was raised %d times", n)
		}
	}, overLimit, "read.co2 = {}")
}

func TestALowBatteryAndASilenceStandUntilAReadingSaysOtherwise(t *testing.T) {
	signals(t, func(t *testing.T, g *virtualGateway) {
		g.eachSlot("a", strings.Repeat(`{"temperature":21,"battery":9,"rssi":-80} `, 4))
		g.expectHealth(0, record.OK, "its battery is low (9 %)")
		g.sleep(3 * time.Hour)
		g.restart(time.Minute)
		g.expectHealth(0, record.Silent, "no reading on a for 3h")
		if s := g.status(); len(s.Rooms[0].Queries) != 1 || !s.Sensors[0].BatteryLow || s.Sensors[0].Signal() != "-80 dBm" {
			t.Errorf("%+v", s)
		}
		g.eachSlot("a", `{"temperature":21,"battery":100} {"temperature":21,"battery":100}`)
		g.expectHealth(0, record.OK, "")
		if s := g.status(); s.Rooms[0].Queries[0].Alert || s.Sensors[0].BatteryLow || g.logged("battery is low") != 1 {
			t.Errorf("%+v", s)
		}
	}, "[[query]]\nid = 'flat'\nquantity = 'battery'\nfunction = 'max'\nwindow = '10m'\nbelow = 20", "read = { temperature = {}, battery = {} }")
}

func TestStatusNamesWhatNeverCame(t *testing.T) {
	signals(t, func(_ *testing.T, g *virtualGateway) {
		g.eachSlot("b", `{"co2":600,"temp":21} {"co2":601,"temp":21} {"co2":602,"temp":21}`)
		g.expectHealth(0, record.Starting, "nothing has come on a yet")
		g.expectHealth(1, record.Failing, `no message has had "tmp"`)
	}, "", "hold = '45m'\nread.humidity = {}", "hold = '45m'\nread.co2 = {}\nread.temperature.from = 'tmp'")
}

func TestValuesOfAStartingDeviceAreDropped(t *testing.T) {
	signals(t, func(_ *testing.T, g *virtualGateway) {
		g.eachSlot("a", "20.5 85.0 20.5 29")
		g.expectSeries(record.Temperature, "20 20 28.5")
	}, "", "read.temperature.offset = -0.5\nhold = 0")
}

func TestALateReadingCountsOnceInAQuery(t *testing.T) {
	signals(t, func(t *testing.T, g *virtualGateway) {
		send := func(age time.Duration, co2 int) {
			g.publish("a", fmt.Sprintf(`{"t":%d,"co2":%d}`, time.Now().Add(-age).Unix(), co2))
		}
		send(0, 400)
		g.sleep(11 * time.Minute)
		send(time.Minute, 1000)
		g.sleep(10 * time.Minute)
		g.expectSeries(record.CO2, "400 (400) 1000 (1000) (1000)")
		if got := g.status().Rooms[0].Queries[0].Value; got != 700 {
			t.Errorf("the mean of 400 and 1000 is %v", got)
		}
	}, "[[query]]\nid = 'air'\nquantity = 'co2'\nfunction = 'mean'\nwindow = 3", "time = 't'\nread.co2.hold = '1h'")
}

func TestAnAlertFollowsWhatStandsAfterAnAggregate(t *testing.T) {
	signals(t, func(t *testing.T, g *virtualGateway) {
		g.sleep(time.Minute)
		g.publish("a", "90")
		g.publish("a", "40")
		g.sleep(10 * time.Minute)
		g.expectSeries(record.Sound, "90 (40)")
		if got := g.status().Rooms[0].Queries[0]; got.Value != 40 || got.Alert {
			t.Errorf("%+v", got)
		}
	}, "[[query]]\nid = 'loud'\nquantity = 'sound'\nfunction = 'max'\nwindow = '5m'\nabove = 80", "read.sound = { aggregate = 'max', hold = '1h' }")
}

func TestTheStateOfAPausedSensorEnds(t *testing.T) {
	signals(t, func(_ *testing.T, g *virtualGateway) {
		g.publish("b", "off")
		g.eachSlot("a", "on -")
		g.sleep(time.Minute)
		g.config.Sensors[0].Paused = true
		g.restart(0)
		g.sleep(10 * time.Minute)
		g.expectSeries(record.Motion, "0? 1 (1) (0)? (0)?")
	}, "", "read.motion = {}", "read.motion = {}")
}

func TestARetainedMessageBringsNoDeadSensorBack(t *testing.T) {
	signals(t, func(_ *testing.T, g *virtualGateway) {
		g.retained["a"] = fmt.Sprintf(`{"t":%d,"co2":600}`, time.Now().Unix())
		g.publish("a", g.retained["a"])
		g.sleep(time.Hour)
		g.restart(time.Minute)
		g.expectHealth(0, record.Silent, "no reading on a for 1h")
	}, "", "time = 't'\nread.co2 = {}")
}

func TestAPowerCutMakesNoSensorSilent(t *testing.T) {
	signals(t, func(_ *testing.T, g *virtualGateway) {
		g.publish("a", "open")
		g.sleep(20 * time.Hour)
		g.publish("b", "600") // That has the sensors' health written.
		g.sleep(time.Hour)
		g.publish("a", "closed")
		g.sleep(time.Minute)
		path := filepath.Join(g.dir, "sensors.json")
		beforeTheCut, err := os.ReadFile(path)
		g.must(err)
		g.stop()
		g.must(os.WriteFile(path, beforeTheCut, 0o600))
		g.start()
		g.sleep(10 * time.Hour)
		g.expectHealth(0, record.Starting, "")
	}, "", "read.door = {}", "read.co2 = {}")
}

func TestAFieldThatNeedNotHaveComeIsNamedButNoFault(t *testing.T) {
	signals(t, func(_ *testing.T, g *virtualGateway) {
		g.eachSlot("a", strings.Repeat(`{"deviceInfo":{"devEui":"a1"},"fCnt":1,"fPort":0} `, 4))
		g.expectHealth(0, record.Starting, `no message has had "object.co2"`)
		g.eachSlot("b", strings.Repeat(`{"power":5} `, 4))
		g.expectHealth(1, record.OK, `no message has had "door"`)
	}, "", "read.co2.from = 'object.co2'\nhold = '1h'", "read = { power = {}, door = {} }")
}
