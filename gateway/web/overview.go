package web

import (
	"time"

	"roomgate/gateway/model/record"
)

// The types here are the JSON of /api: fields may be added, never changed.

// Overview is all that the page shows at once.
type Overview struct {
	// Program is "roomgate" or "roomgate-fog", and Name that of this one.
	Program string    `json:"program"`
	Name    string    `json:"name"`
	Version string    `json:"version"`
	Time    time.Time `json:"time"`
	Rooms   []Room    `json:"rooms"`
	Sensors []Part    `json:"sensors"`
	// Links are brokers, gateways and sinks.
	Links   []Part `json:"links"`
	Backlog uint64 `json:"backlog"`
	// Timings are those of the latest transactions, the newest last.
	Timings  []Timing `json:"timings"`
	Problems []string `json:"problems"`
}

// Room is a room's newest transaction, if it has one. A Stale one is in no
// total. A Gone one is that since it was renamed, moved or removed.
type Room struct {
	Gateway   record.ID         `json:"gateway"`
	Building  record.ID         `json:"building"`
	Floor     record.ID         `json:"floor"`
	ID        record.ID         `json:"id"`
	Time      time.Time         `json:"time,omitzero"`
	Stale     bool              `json:"stale"`
	Gone      bool              `json:"gone,omitempty"`
	Values    record.Values     `json:"values"`
	Occupancy *record.Occupancy `json:"occupancy,omitempty"`
	Queries   record.Queries    `json:"queries"`
}

// Part is something that works or does not.
type Part struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	State string `json:"state"`
	OK    bool   `json:"ok"`
	// Detail is its problem, or else where or what it is.
	Detail string `json:"detail"`
}

// Timing is where one transaction's time went, in seconds.
type Timing struct {
	Room record.ID `json:"room"`
	Time time.Time `json:"time"`
	// Wait is for its readings, and Service until it was on disk.
	Wait    float64 `json:"wait_s"`
	Service float64 `json:"service_s"`
	// Response adds its delivery to those. It is zero until then.
	Response float64 `json:"response_s,omitempty"`
}

// Point is a room at one time.
type Point struct {
	Time   time.Time `json:"time"`
	CO2    *float64  `json:"co2,omitempty"`
	People *int      `json:"people,omitempty"`
	// Low, High and AirChanges are the estimate's, where it has them.
	Low        *int    `json:"low,omitempty"`
	High       *int    `json:"high,omitempty"`
	AirChanges float64 `json:"air_changes,omitempty"`
	// Imputed is set if the estimate assumed an input, and Revised if the
	// transaction came late or again.
	Imputed bool `json:"imputed,omitempty"`
	Revised bool `json:"revised,omitempty"`
}

// PointOf takes the CO2 that was assumed where none was measured.
func PointOf(rec *record.Transaction) Point {
	p := Point{Time: rec.Time, Imputed: len(rec.Imputed) > 0, Revised: rec.Rev > 0 || rec.Late}
	for _, values := range []record.Values{rec.Imputed, rec.Values} {
		if co2, ok := values.Get(record.CO2); ok {
			p.CO2 = &co2
		}
	}
	if o := rec.Occupancy; o != nil {
		p.People, p.Low, p.High, p.AirChanges = new(o.Count), o.Low, o.High, o.AirChanges
	}
	return p
}
