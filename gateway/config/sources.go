package config

import (
	"fmt"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/tomlfile"
)

// roomQuantity is what several sensors may deliver only if each names it.
type roomQuantity struct {
	room     record.ID
	quantity record.Quantity
}

// firstSource is the read that a room first gets a quantity from.
type firstSource struct {
	*tomlfile.Place
	named, summed bool
}

// claimSources reports what the sensor cannot add to a room that already gets it,
// once for each other sensor.
func (l *loader) claimSources(t *tomlfile.Table, sensor Sensor) {
	rivals := map[string]bool{}
	for _, read := range sensor.Reads {
		own := firstSource{new(t.OwnPlace("read", string(read.Quantity))), read.Named, read.Aggregate == record.SumOfAll}
		if read.Quantity == record.AirFlow && len(sensor.Rooms) > 1 {
			t.Reject("room", "air_flow cannot be shared, as each room gets only a part of it; use a [[sensor]] for each room, with that room's share as scale")
		}
		for _, room := range sensor.Rooms {
			first, taken := l.sources[roomQuantity{room, read.Quantity}]
			if !taken {
				l.sources[roomQuantity{room, read.Quantity}] = own
			} else if fix := own.clash(first, read.Quantity); fix != "" && (read.Named || !rivals[first.Table]) {
				rivals[first.Table] = true
				l.Reject(*own.Place, "room %q gets %.70s from both sensor %q and %s (%s); %s", room, read.Quantity, sensor.ID, first.Table, first.Position(), fix)
				break
			}
		}
	}
}

// clash says what to do if two sources cannot be combined.
func (s firstSource) clash(other firstSource, q record.Quantity) (fix string) {
	switch {
	case !s.named || !other.named:
		return fmt.Sprintf("to combine them, give each a line read.%.70s = {}, or else leave it out of one sensor's read.* lines "+
			"(without any, a sensor delivers all that it measures)", q)
	case s.summed != other.summed:
		return `only one has aggregate = "sum", so their numbers do not add up; set it on both or neither`
	}
	return ""
}

// releaseSources undoes claimSources for a sensor that is alone in its file.
func (l *loader) releaseSources(sensor Sensor, file string) {
	for _, read := range sensor.Reads {
		for _, room := range sensor.Rooms {
			if source := (roomQuantity{room, read.Quantity}); l.sources[source].Place != nil && l.sources[source].File == file {
				delete(l.sources, source)
			}
		}
	}
}
