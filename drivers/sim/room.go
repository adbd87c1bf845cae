package sim

import (
	"cmp"
	"math"
	"sort"
	"strconv"
	"strings"
	"time"

	"roomgate/drivers"
)

const (
	outdoorCO2 = 420.0 // ppm
	// co2PerPerson is 0.005 L/s, in m³/h.
	co2PerPerson = 0.005 * 3.6
	// Ventilation follows demand: air changes an hour, plus m³/h a person.
	idleAirChanges = 1.0
	flowPerPerson  = 22.0
	// warmthLag is the time constant of the room's temperature, in hours.
	warmthLag = 0.75
)

// air is the room's state at one moment.
type air struct {
	people float64
	flow   float64 // m³/h
	co2    float64 // ppm
	// warmth is the °C that people have added.
	warmth float64
}

// period is a part of the day in which nobody comes or goes.
type period struct {
	start time.Duration
	air   air
}

// room holds a day that repeats, so any moment can be had without a history.
type room struct {
	volume  float64 // m³
	periods []period
}

func newRoom(volume float64, t *timetable) room {
	r := room{volume: volume}
	for minute, people := range t {
		if minute == 0 || people != t[minute-1] {
			flow := idleAirChanges*volume + flowPerPerson*float64(people)
			r.periods = append(r.periods, period{time.Duration(minute) * time.Minute, air{people: float64(people), flow: flow}})
		}
	}
	// The air forgets its start within a day, so the second day is every day.
	now := air{co2: outdoorCO2}
	for range 2 {
		for i := range r.periods {
			p, end := &r.periods[i], 24*time.Hour
			if i+1 < len(r.periods) {
				end = r.periods[i+1].start
			}
			p.air.co2, p.air.warmth = now.co2, now.warmth
			now = r.after(p.air, end-p.start)
		}
	}
	return r
}

// after solves volume·dC/dt = co2PerPerson·people − flow·(C − outdoor) exactly.
func (r room) after(a air, elapsed time.Duration) air {
	approach := func(from, to, lag float64) float64 { return to + (from-to)*math.Exp(-elapsed.Hours()/lag) }
	a.co2 = approach(a.co2, outdoorCO2+1e6*co2PerPerson*a.people/a.flow, r.volume/a.flow)
	a.warmth = approach(a.warmth, 90*a.people/a.flow, warmthLag)
	return a
}

// at returns the air at the time of day that the clock on the wall shows.
func (r room) at(t time.Time) air {
	hour, minute, second := t.Clock()
	sinceMidnight := time.Duration(3600*hour+60*minute+second)*time.Second + time.Duration(t.Nanosecond())
	p := r.periods[sort.Search(len(r.periods), func(i int) bool { return r.periods[i].start > sinceMidnight })-1]
	return r.after(p.air, sinceMidnight-p.start)
}

// channel is a simulated sensor.
type channel struct {
	drivers.Channel
	truth func(air) float64
	// noise is a standard deviation; steps is how many there are to a unit.
	noise, steps float64
	onRequest    bool
}

var channels = []channel{
	{Channel: drivers.Channel{Name: "co2", Unit: drivers.PPM}, noise: 4, steps: 1,
		truth: func(a air) float64 { return a.co2 }},
	{Channel: drivers.Channel{Name: "temperature", Unit: drivers.Celsius}, noise: 0.05, steps: 10,
		truth: func(a air) float64 { return 20.5 + a.warmth }},
	{Channel: drivers.Channel{Name: "air_flow", Unit: drivers.CubicMetresPerHour}, noise: 2, steps: 1,
		truth: func(a air) float64 { return a.flow }},
	{Channel: drivers.Channel{Name: "supply_temperature", Unit: drivers.Celsius}, noise: 0.1, steps: 10,
		truth: func(a air) float64 { return 19 - a.warmth }},
	// People breathe out water along with CO2.
	{Channel: drivers.Channel{Name: "humidity", Unit: drivers.Percent}, noise: 0.3, steps: 10,
		truth: func(a air) float64 { return 38 + (a.co2-outdoorCO2)/70 }},
	// A head count would give away what the gateway is to estimate.
	{Channel: drivers.Channel{Name: "people"}, steps: 1, onRequest: true,
		truth: func(a air) float64 { return a.people }},
}

// readVolume takes the text that a room's volume takes, in m³ only.
func readVolume(setup drivers.Setup) float64 {
	settings, fallback := setup.Settings, cmp.Or(setup.Volume, 150)
	if !settings.Has("volume") {
		return fallback
	}
	text := settings.String("volume", "")
	digits := strings.TrimSpace(strings.NewReplacer("m3", "", "m³", "").Replace(text))
	if volume, err := strconv.ParseFloat(digits, 64); err == nil && 10 <= volume && volume <= 100_000 {
		return volume
	}
	settings.Reject("volume", `%.40q is not a volume from 10 to 100000 m3; write it like "150 m3"`, text)
	return fallback
}
