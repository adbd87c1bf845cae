//go:build system

package test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/gateway/model/record"
)

const (
	floorRooms = 40
	floorDay   = 24 * time.Hour
	floorSlot  = 5 * time.Minute
)

// floorDevice is a kind of sensor with its maker's default settings.
type floorDevice struct {
	keys    string
	gap     func(random *rand.Rand, busy bool) time.Duration
	payload func(at time.Time, co2 int) string
}

func every(period time.Duration) func(*rand.Rand, bool) time.Duration {
	return func(random *rand.Rand, _ bool) time.Duration {
		return period + time.Duration(random.IntN(1000)-500)*time.Millisecond
	}
}

func onChange(least, most time.Duration) func(*rand.Rand, bool) time.Duration {
	return func(random *rand.Rand, busy bool) time.Duration {
		mean := 3 * time.Hour
		if busy {
			mean = 8 * time.Minute
		}
		return min(least+time.Duration(random.ExpFloat64()*float64(mean)), most)
	}
}

var floorDevices = []floorDevice{
	{"read.co2 = {}\nread.temperature = {}", onChange(10*time.Second, time.Hour), func(_ time.Time, co2 int) string { // Zigbee2MQTT
		return fmt.Sprintf(`{"co2":%d,"temperature":21.4,"battery":90,"linkquality":96}`, co2)
	}},
	{"time = 'Time'\nread.co2.from = 'SCD40.CarbonDioxide'\nread.temperature.from = 'SCD40.Temperature'", every(5 * time.Minute), func(at time.Time, co2 int) string {
		return fmt.Sprintf(`{"Time":%q,"SCD40":{"CarbonDioxide":%d,"Temperature":21.4},"TempUnit":"C"}`, at.UTC().Add(time.Hour).Format("2006-01-02T15:04:05"), co2)
	}},
	{"time = 'params.ts'\nread.temperature.from = 'params.temperature:0.tC'", onChange(time.Minute, 2*time.Hour), func(at time.Time, co2 int) string {
		return fmt.Sprintf(`{"src":"ht","method":"NotifyFullStatus","params":{"ts":%.2f,"temperature:0":{"id":0,"tC":%.1f}}}`, float64(at.UnixMilli())/1000, 15+float64(co2)/100)
	}},
	{"time = 'time'\nread.co2.from = 'object.co2'", every(10 * time.Minute), func(at time.Time, co2 int) string { // ChirpStack
		return fmt.Sprintf(`{"time":%q,"deviceInfo":{"devEui":"00000000000000a1"},"fPort":85,"object":{"co2":%d}}`, at.Add(-200*time.Millisecond).Format(time.RFC3339Nano), co2)
	}},
}

type floorEvent struct {
	at time.Duration
	do func(*virtualGateway)
}

// floor is the configuration and the day of its rooms, with what must come of it.
type floor struct {
	random *rand.Rand
	toml   strings.Builder
	events []floorEvent
	// learned is when each room's sensors have all reported three times.
	learned [floorRooms]time.Duration
	pulses  [floorRooms][][2]time.Duration
}

func isBusy(at time.Duration) bool { return 7*time.Hour < at && at < 17*time.Hour }

func (f *floor) addSensor(room int, id, keys string) (topic string) {
	topic = fmt.Sprint("floor/", room, "/", id)
	fmt.Fprintf(&f.toml, "[[sensor]]\nid = 'r%d-%s'\nroom = 'r%[1]d'\ndriver = 'mqtt'\ntopic = %[3]q\n%s\n", room, id, topic, keys)
	return topic
}

func (f *floor) addDevice(room int, id string, d floorDevice) {
	topic := f.addSensor(room, id, d.keys)
	for at, n := time.Duration(f.random.IntN(600))*time.Second, 1; at < floorDay; at, n = at+d.gap(f.random, isBusy(at)), n+1 {
		co2 := 600 + f.random.IntN(50)
		f.events = append(f.events, floorEvent{at, func(g *virtualGateway) { g.publish(topic, d.payload(time.Now(), co2)) }})
		if n == 3 {
			f.learned[room] = max(f.learned[room], at)
		}
	}
}

// addPIR adds a Zigbee one, which has no stamps and is on for 90 s at a time.
func (f *floor) addPIR(room int) {
	topic := f.addSensor(room, "pir", "read.motion.from = 'occupancy'")
	say := func(at time.Duration, on bool) {
		f.events = append(f.events, floorEvent{at, func(g *virtualGateway) { g.publish(topic, fmt.Sprintf(`{"occupancy":%t,"battery":80}`, on)) }})
	}
	for at := time.Duration(f.random.IntN(600)) * time.Second; at < floorDay; at += 100*time.Second + onChange(0, time.Hour)(f.random, isBusy(at)) {
		if isBusy(at) {
			say(at, true)
			f.pulses[room] = append(f.pulses[room], [2]time.Duration{at, at + 90*time.Second})
		}
		say(at+90*time.Second, false)
	}
}

func TestSystemAFloorOfWirelessSensorsNeedsNoTuning(t *testing.T) {
	const down = 2 * time.Minute
	restarts := []time.Duration{3*time.Hour + time.Minute, 9*time.Hour + 4*time.Minute, 12*time.Hour + 31*time.Minute, 15*time.Hour + 59*time.Minute}
	synctest.Test(t, func(t *testing.T) {
		f := &floor{random: rand.New(rand.NewPCG(1, 1))}
		f.toml.WriteString("gateway.timezone = 'Europe/Berlin'\n")
		for room := range floorRooms {
			fmt.Fprintf(&f.toml, "[[room]]\nid = 'r%d'\nvolume = 100\n", room)
			f.addDevice(room, "air", floorDevices[room%4])
			if room%5 == 0 {
				f.addDevice(room, "second", floorDevices[2])
			}
			f.addPIR(room)
		}
		for _, at := range restarts {
			f.events = append(f.events, floorEvent{at, func(g *virtualGateway) { g.stop() }}, floorEvent{at + down, (*virtualGateway).start})
		}
		slices.SortStableFunc(f.events, func(a, b floorEvent) int { return cmp.Compare(a.at, b.at) })

		time.Sleep(time.Until(time.Date(2026, 6, 2, 0, 0, 0, 0, time.UTC))) // In summer, Tasmota's zone is not Berlin's.
		midnight, g := time.Now(), startVirtual(t, f.toml.String())
		for _, e := range f.events {
			g.sleep(time.Until(midnight.Add(e.at)))
			e.do(g)
		}
		g.sleep(floorSlot)

		overlaps := func(from, to, slot time.Duration) bool { return from <= slot && to > slot-floorSlot }
		arrival := func(at time.Duration) time.Duration {
			if i := slices.IndexFunc(restarts, func(r time.Duration) bool { return r <= at && at < r+down }); i >= 0 {
				return restarts[i] + down
			}
			return at
		}
		first := map[string]timedRecord{}
		for _, rec := range slices.Backward(g.records) {
			first[fmt.Sprint(rec.Room, " ", rec.Time.Sub(midnight))] = rec
		}
		for room := range floorRooms {
			id := record.ID(fmt.Sprint("r", room))
			for slot := f.learned[room].Truncate(floorSlot) + floorSlot; slot < floorDay; slot += floorSlot {
				due := slot
				if room%4 == 1 { // The reading nearest to the slot may be yet to be taken.
					due += floorSlot / 2
				}
				rec, ok := first[fmt.Sprint(id, " ", slot)]
				if !ok || rec.Late || rec.at.Sub(midnight) > arrival(due) || len(rec.Missing)+len(rec.Partial) > 0 || room%4 != 2 && rec.Occupancy == nil {
					t.Errorf("%s at %v: %t, %+v", id, slot, ok, rec)
					break
				}
			}
			for _, rec := range g.final(id) {
				slot := rec.Time.Sub(midnight)
				want := slices.ContainsFunc(f.pulses[room], func(p [2]time.Duration) bool { return overlaps(arrival(p[0]), arrival(p[1]), slot) })
				if motion, _ := rec.Values.Get(record.Motion); (motion == 1) != want {
					t.Errorf("%s at %v: motion is %v", id, slot, motion)
				}
			}
		}
		for _, sensor := range g.status().Sensors {
			if sensor.Health != record.OK && sensor.Health != record.Flat {
				t.Errorf("%+v", sensor)
			}
		}
		if zones := g.logged("its clock is at UTC+1"); zones != floorRooms/4 {
			t.Errorf("%d lines name a zone", zones)
		}
	})
}
