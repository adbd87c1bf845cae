// Package devclock corrects the stamps of a device that is set to the wrong
// time zone.
//
// Such a device's live stamps are whole quarters of an hour from their arrival.
// A late reading can be that too, by chance, so a stamp that is behind is taken
// at its word unless it is a device's first and names no offset, daylight time
// explains it, or the next two keep the same distance.
package devclock

import (
	"fmt"
	"strings"
	"time"

	"roomgate/drivers"
)

const (
	// step divides every zone's offset.
	step = 15 * time.Minute
	// drift is how far a clock may be from a step and still be in a zone.
	drift = 2 * time.Minute
	// prompt is how far it may be if one message has to tell.
	prompt = 20 * time.Second
)

// Clock is what is known of one device's clock. The zero value knows nothing,
// and JSON keeps all that must outlast a restart.
type Clock struct {
	// Ahead is what is taken off a stamp that was read at the offset Read.
	Ahead time.Duration `json:"ahead,omitzero"`
	Read  time.Duration `json:"read,omitzero"`
	// Last is the stamp of the latest live message, uncorrected.
	Last time.Time `json:"last,omitzero"`
	// Sure is set once a second message has agreed with Ahead.
	Sure bool `json:"sure,omitzero"`
	// Fixed is set if the device has ignored a change to or from daylight time.
	Fixed bool `json:"fixed,omitzero"`
	// Told is the wrong zone that was last reported.
	Told string `json:"told,omitzero"`

	run run
}

// run is consecutive messages that suggest the same other zone.
type run struct {
	count int
	since time.Time
	lead  time.Duration
}

// Correct puts right the stamps of one message's samples, in place and in UTC.
// It learns only from a live message: one that has not waited at the broker,
// and whose arrival is by a trusted clock. The news is a line for the journal,
// and empty unless the device's zone has been found wrong, or right again.
func (c *Clock) Correct(samples []drivers.Sample, arrival time.Time, live bool) (news string) {
	var newest drivers.Sample
	batch := false
	for _, sample := range samples {
		batch = batch || !newest.Stamp.IsZero() && !sample.Stamp.IsZero() && !sample.Stamp.Equal(newest.Stamp)
		if sample.Stamp.After(newest.Stamp) {
			newest = sample
		}
	}
	if live && !newest.Stamp.IsZero() && !newest.Stamp.Equal(c.Last) {
		news = c.learn(newest, arrival, batch)
	}
	for i, sample := range samples {
		if !sample.Stamp.IsZero() {
			samples[i].Stamp = sample.Stamp.Add(-c.aheadOf(sample)).UTC()
		}
	}
	return news
}

// aheadOf returns the correction for a sample. If the gateway's zone has changed
// its offset since, a device in a wrong zone is taken not to have followed.
func (c *Clock) aheadOf(sample drivers.Sample) time.Duration {
	if sample.Local && (c.Ahead != 0 || c.Fixed) {
		return c.Ahead + c.Read - offsetOf(sample.Stamp)
	}
	return c.Ahead
}

func (c *Clock) learn(sample drivers.Sample, arrival time.Time, batch bool) (news string) {
	lead, read := sample.Stamp.Sub(arrival), offsetOf(sample.Stamp)
	ahead, expected := lead.Round(step), c.aheadOf(sample)
	inZone := (lead-ahead).Abs() <= drift && -12*time.Hour <= read+ahead && read+ahead <= 14*time.Hour
	before := *c
	c.Last, c.run = sample.Stamp.UTC(), run{}
	switch {
	case inZone && ahead == expected:
		c.Sure = !before.Last.IsZero()
	case inZone && before.evident(sample, arrival, batch):
		c.Sure = c.Sure && c.Ahead != 0
	case inZone && before.possible(sample, ahead) && before.run.confirmedBy(arrival, lead):
		c.Sure = true
	case expected < 0 && lead-expected > step/2:
		// Corrected, it would be from the future: the earlier ones were late.
		*c = Clock{Last: c.Last, Told: c.Told}
		return ""
	default:
		if inZone {
			c.run = before.run.with(arrival, lead)
		}
		return ""
	}
	if sample.Local && !before.Last.IsZero() && read != c.Read {
		c.Fixed = read+ahead == c.Read+c.Ahead
	}
	c.Ahead, c.Read = ahead, read
	return c.report(sample.Local)
}

// evident reports whether one stamp is enough to show a new zone.
func (c *Clock) evident(sample drivers.Sample, arrival time.Time, batch bool) bool {
	lead := sample.Stamp.Sub(arrival)
	ahead, expected := lead.Round(step), c.aheadOf(sample)
	punctual := (lead - ahead).Abs() <= prompt
	switch {
	case ahead == 0:
		return punctual || expected < 0
	case !sample.Local && c.Ahead == 0:
		return false // It names its offset, and has not yet been found wrong.
	case ahead > expected:
		return ahead > 0 || c.Sure // No reading comes before it is taken.
	case c.Last.IsZero():
		return punctual && !batch && ahead <= -time.Hour
	}
	moved := c.Read - offsetOf(sample.Stamp)
	return moved != 0 && (ahead == c.Ahead || ahead == c.Ahead+moved) ||
		ahead == expected-time.Hour && daylightEnded(c.Last.Add(-c.Ahead), arrival)
}

// possible reports whether stamps that are steadily so far ahead mean a wrong zone.
func (c *Clock) possible(sample drivers.Sample, ahead time.Duration) bool {
	if sample.Local && ahead <= -time.Hour || ahead == 0 {
		return true
	}
	// A meter stamps the start of the period that it reports at the end.
	if period := sample.Stamp.Sub(c.Last); (period + ahead).Abs() <= drift {
		return false
	}
	// Local time that is passed off as UTC is an hour off or more, and behind from the first.
	wasRight := c.Sure && c.Ahead == 0
	return sample.Local || ahead >= time.Hour || ahead <= -time.Hour && !wasRight
}

func (r run) with(arrival time.Time, lead time.Duration) run {
	if r.count == 0 || lead.Round(step) != r.lead.Round(step) {
		return run{1, arrival, lead}
	}
	r.count++
	return r
}

// confirmedBy requires stamps that keep pace with their arrival, as a backlog's do not.
func (r run) confirmedBy(arrival time.Time, lead time.Duration) bool {
	span := arrival.Sub(r.since)
	return r.with(arrival, lead).count >= 3 && span >= 10*time.Second && (lead-r.lead).Abs() <= span/10
}

// daylightEnded reports whether Europe, North America, Australia or New Zealand
// put its clocks back between two times.
func daylightEnded(from, to time.Time) bool {
	for _, rule := range []struct {
		month       time.Month
		earliest    int           // day of the month for the Sunday
		first, last time.Duration // from its start in UTC
	}{
		{time.October, 25, 0, 3 * time.Hour},
		{time.November, 1, 4 * time.Hour, 11 * time.Hour},
		{time.April, 1, -11 * time.Hour, -7 * time.Hour},
	} {
		day := time.Date(to.Year(), rule.month, rule.earliest, 0, 0, 0, 0, time.UTC)
		sunday := day.AddDate(0, 0, (7-int(day.Weekday()))%7)
		if from.Before(sunday.Add(rule.last)) && !to.Before(sunday.Add(rule.first)) {
			return true
		}
	}
	return false
}

func (c *Clock) report(local bool) string {
	zone := zoneName(c.Read + c.Ahead)
	switch {
	case c.Told == zone || c.Told == "" && c.Ahead == 0:
		return ""
	case c.Ahead == 0:
		c.Told = ""
		return "its clock is in the right zone again, and its stamps are used as they are"
	}
	c.Told = zone
	if local {
		return fmt.Sprintf("its clock is at %s, not at the gateway's %s, and its stamps are corrected for that; "+
			"set the device's time zone, or have it send its offset (Tasmota: SetOption52 1)", zone, zoneName(c.Read))
	}
	return fmt.Sprintf("its clock is at %s though its stamps claim %s, and they are corrected for that; "+
		"set the device's clock and time zone", zone, zoneName(c.Read))
}

func offsetOf(stamp time.Time) time.Duration {
	_, seconds := stamp.Zone()
	return time.Duration(seconds) * time.Second
}

// zoneName returns "UTC", "UTC+1" or "UTC-3:30".
func zoneName(offset time.Duration) string {
	if offset == 0 {
		return "UTC"
	}
	return strings.TrimSuffix(fmt.Sprintf("UTC%+d:%02d", offset/time.Hour, offset.Abs()%time.Hour/time.Minute), ":00")
}
