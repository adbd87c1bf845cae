package config

import (
	"slices"
	"strings"
	"time"

	"roomgate/drivers"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
)

// profile is a [profile.NAME] table, and about its bytes when written out.
type profile struct {
	*node
	size int
}

func (l *loader) readProfiles(all *table) {
	for _, name := range all.keys() {
		all.asked = nil // No name is unknown, and there may be too many to list.
		t := all.child(name, "the keys below a header such as [profile.NAME]")
		if t == nil {
			l.profiles.incomplete = true
			continue
		}
		if t.Has("profile") {
			t.Reject("profile", "a profile cannot take from another; copy the keys here")
		}
		l.profiles.add(name, t.at)
		l.profileTables[name] = profile{t.node, len(t.appendCanonical(nil))}
	}
}

// applyProfile reports whether the table now has all the keys meant for it.
func (l *loader) applyProfile(t *table) bool {
	if !t.Has("profile") {
		return !slices.ContainsFunc(t.keys(), func(key string) bool { return nearest(key, []string{"profile"}) != "" })
	}
	name := t.word("profile", "")
	if !l.profiles.resolve(t, "profile", name) || !l.inherit(t, l.profileTables[name]) {
		return false
	}
	t.node = overlay(t.node, l.profileTables[name].node)
	return true
}

func (l *loader) readSensor(t *table) {
	complete := l.applyProfile(t)
	sensor := Sensor{ID: t.id("id", ""), Rooms: l.readSensorRooms(t), Driver: t.String("driver", "")}
	unique := l.sensors.declare(t, "id", sensor.ID)
	sensor.FlatAfter = t.Duration("flat_after", 6*time.Hour)
	hold := t.Duration("hold", 0)
	reads := l.readReads(t, hold)
	driver, found := l.findDriver(t, sensor.Driver)
	if !complete || !found {
		finishWithoutDriver(t, complete)
		return
	}

	setup := drivers.Setup{Settings: t, Buses: l.config.Buses, Interval: l.shortestInterval(sensor.Rooms), Timezone: l.config.Gateway.Timezone}
	if len(sensor.Rooms) > 0 {
		setup.Volume = float64(l.roomsByID[string(sensor.Rooms[0])].Volume)
	}
	for _, r := range reads {
		setup.Reads = append(setup.Reads, drivers.Read{From: r.Channel, Signed: quantity.Published(r.Quantity) == drivers.Celsius, Settings: r.table})
	}
	loans := setup.Buses.Loans()
	sensor.Device = driver.Configure(setup)
	sensor.Wired, sensor.Definition = setup.Buses.Loans() > loans, t.definition()
	l.readDeviceKeys(t, &sensor)
	sensor.Reads = bindReads(t, reads, sensor.Device.Channels(), hold)
	if !l.admitSeries(t, sensor) {
		return
	}
	if meant := t.finish(); unique && !slices.Contains(meant, "read") {
		l.claimSources(t, sensor)
	}
	l.config.Sensors = append(l.config.Sensors, sensor)
}

// finishWithoutDriver reports what is certain when the driver's keys are not
// known: typos of the keys that every sensor has.
func finishWithoutDriver(t *table, complete bool) {
	typos := slices.DeleteFunc(t.keys(), func(key string) bool {
		guess := nearest(key, t.asked)
		return (guess == "" || t.Has(guess)) && t.absentSynonym(key) == ""
	})
	if !complete {
		t.lacking = nil // The profile may well have them.
	}
	t.finishKeys(typos)
}

func (l *loader) findDriver(t *table, name string) (drivers.Driver, bool) {
	var known []string
	for _, driver := range l.available {
		if driver.Name == name {
			return driver, true
		}
		known = append(known, driver.Name)
	}
	if fix := choose(name, known, "see the list in the manual"); t.Has("driver") {
		t.Reject("driver", "there is no driver %.70q; %s", name, fix)
	} else {
		t.Reject("driver", "is missing; %s", fix)
	}
	return drivers.Driver{}, false
}

func (l *loader) readSensorRooms(t *table) []record.ID {
	ids := t.Strings("room", nil)
	if len(ids) == 0 {
		t.Reject("room", `is missing or empty; name the sensor's [[room]], as in room = "lab-1"`)
	}
	var rooms []record.ID
	listed := map[string]bool{}
	for _, id := range ids {
		if listed[id] {
			t.Reject("room", "lists %q twice; remove one", id)
		} else if l.rooms.resolve(t, "room", id) {
			rooms, listed[id] = append(rooms, record.ID(id)), true
		}
	}
	return rooms
}

func (l *loader) shortestInterval(rooms []record.ID) time.Duration {
	if len(rooms) == 0 {
		return l.pace.interval
	}
	shortest := maxInterval
	for _, id := range rooms {
		shortest = min(shortest, l.roomsByID[string(id)].Interval)
	}
	return shortest
}

// readDeviceKeys reads the keys that depend on how the device delivers.
func (l *loader) readDeviceKeys(t *table, sensor *Sensor) {
	if _, subscribed := sensor.Device.(drivers.Subscribed); subscribed {
		sensor.Ingest = l.readSensorIngest(t)
		if t.fields["warmup"] != nil {
			t.Reject("warmup", "the gateway cannot tell when a wireless sensor starts; remove the line")
		}
		return
	}
	if device, ok := sensor.Device.(drivers.WarmsUp); ok {
		sensor.Warmup = device.Warmup()
	}
	sensor.Warmup = t.Duration("warmup", sensor.Warmup)
	if t.fields["ingest"] != nil {
		t.Reject("ingest", "driver %q does not read from a broker; remove the line", sensor.Driver)
	}
}

func (l *loader) readSensorIngest(t *table) record.ID {
	name := t.word("ingest", "")
	switch known := l.ingests.inOrder; {
	case l.ingests.incomplete:
	case len(known) == 0:
		if !l.toldOfNoIngest {
			l.problem(t.placeOf("ingest"), `there is no broker to read from; add an [[ingest]] table with broker = "tcp://127.0.0.1:1883"`)
		}
		l.toldOfNoIngest = true
	case t.Has("ingest"):
		l.ingests.resolve(t, "ingest", name)
	case len(known) == 1:
		name = known[0]
	default:
		t.Reject("ingest", "is missing, and there are several; use one of: %s", strings.Join(known, ", "))
	}
	return record.ID(name)
}
