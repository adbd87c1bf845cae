package config

import "roomgate/gateway/platform/tomlfile"

// The limits that keep the cost of loading in proportion to the files.
const (
	// maxInherited is the most bytes that all tables together take from profiles.
	maxInherited = 16 << 20
	// maxSeries is the most quantities in all rooms together.
	maxSeries = maxRooms * maxReads
)

// usage is how much of those limits a configuration has taken.
type usage struct{ inherited, series int }

// admitProfile counts a profile for one more table, and reports whether that may have it.
func (l *loader) admitProfile(t *tomlfile.Table, p profile) bool {
	l.used.inherited += p.size
	if l.used.inherited > maxInherited {
		l.Refuse(t.Place("profile"), "takes the profiles, counted for each table that uses one, over their limit of %d MiB; shorten them, or divide the sensors between gateways", maxInherited>>20)
	}
	return l.used.inherited <= maxInherited
}

// admitSeries counts what a sensor delivers, and reports whether there is room for it.
func (l *loader) admitSeries(t *tomlfile.Table, sensor Sensor) bool {
	l.used.series += len(sensor.Reads) * max(len(sensor.Rooms), 1)
	if l.used.series > maxSeries {
		l.Refuse(t.Start(), "takes the rooms over their limit of %d quantities in all; divide them between gateways", maxSeries)
	}
	return l.used.series <= maxSeries
}
