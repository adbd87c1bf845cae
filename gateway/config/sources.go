package config

import (
	"fmt"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/tomlfile"
)

// roomQuantity is what exactly one sensor may deliver.
type roomQuantity struct {
	room     record.ID
	quantity record.Quantity
}

// claimSources reports what the sensor delivers to a room that already gets it,
// once for each other sensor.
func (l *loader) claimSources(t *tomlfile.Table, sensor Sensor) {
	rivals := map[string]bool{}
	for _, read := range sensor.Reads {
		at := t.OwnPlace("read", string(read.Quantity))
		if read.Quantity == record.AirFlow && len(sensor.Rooms) > 1 {
			t.Reject("room", "air_flow cannot be shared, as each room gets only a part of it; use a [[sensor]] for each room, with that room's share as scale")
		}
		for _, room := range sensor.Rooms {
			source := roomQuantity{room, read.Quantity}
			first, taken := l.sources[source]
			if !taken {
				l.sources[source] = at
			} else if t.Has("read") || !rivals[first.Table] {
				rivals[first.Table] = true
				l.Reject(at, "room %q gets %.70s from both sensor %q and %s (%s); %s",
					room, read.Quantity, sensor.ID, first.Table, first.Position(), twoSourcesFix(read))
				break
			}
		}
	}
}

// releaseSources undoes claimSources for a sensor that is alone in its file.
func (l *loader) releaseSources(sensor Sensor, file string) {
	for _, read := range sensor.Reads {
		for _, room := range sensor.Rooms {
			if source := (roomQuantity{room, read.Quantity}); l.sources[source].File == file {
				delete(l.sources, source)
			}
		}
	}
}

func twoSourcesFix(read Read) string {
	return fmt.Sprintf("leave it out of one sensor's read.* lines (without any, a sensor delivers all that it measures), or rename one: read.%.70s_2 = { from = %.70q }",
		read.Quantity, read.Channel)
}
