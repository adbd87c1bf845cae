package config

import (
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
)

func (l *loader) readRoom(t *table) {
	p := readPace(t, l.pace)
	room := Room{
		ID:       t.id("id", ""),
		Building: t.id("building", l.config.DefaultRoom.Building),
		Floor:    t.id("floor", l.config.DefaultRoom.Floor),
		Volume:   l.readVolume(t),
		Interval: p.interval,
		Timeout:  p.timeout,
		Model:    t.path("model", l.config.Gateway.ModelDir()),
	}
	if room.Model != "" {
		room.ModelAt, room.modelKey = t.placeOf("model"), t.String("model", "")
	}
	if l.rooms.declare(t, "id", room.ID) {
		l.config.Rooms = append(l.config.Rooms, room)
		l.roomsByID[string(room.ID)] = room
	}
	t.finish()
}

func (l *loader) readVolume(t *table) quantity.Volume {
	n := t.typed("volume", `it as "240 m3"`, textKind, integerKind, floatKind)
	if n == nil {
		l.warn(t.placeOf("volume"), `is not given, so occupancy is estimated for %v m3; add the room's own, as in volume = "240 m3"`, quantity.DefaultVolume)
		return quantity.DefaultVolume
	}
	volume, err := quantity.ParseVolume(n.text)
	if err != nil {
		t.Reject("volume", "%v", err)
	}
	return volume
}

func (l *loader) warnOfIdleRooms() {
	served := map[record.ID]bool{}
	for source := range l.sources {
		served[source.room] = true
	}
	for _, room := range l.config.Rooms {
		if !served[room.ID] {
			at := l.rooms.places[string(room.ID)]
			at.Key = ""
			l.warn(at, "has no sensor, so it produces nothing; add a [[sensor]] with room = %q", room.ID)
		}
	}
}
