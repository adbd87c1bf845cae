package mqtt

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	// leastMillis is 1973 in milliseconds and the year 5138 in seconds.
	leastMillis = 1e11
	// endOfTime is the year 2200 in Unix seconds: nanoseconds still fit an int64.
	endOfTime = 7_258_118_400

	localLayout = "2006-01-02T15:04:05"
)

// Each layout takes fractional seconds too.
var offsetLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"}

// stamp is what a device gives for the time.
type stamp struct {
	time.Time
	// local is set if it was written without an offset.
	local bool
	// unset is set if the device has no clock. Its times then only order its readings.
	unset bool
}

func (d *device) parseStamp(found node) (stamp, error) {
	text := found.text()
	if found.value == nil || text == "" || strings.HasPrefix(text, "0000-00-00") {
		return stamp{unset: true}, nil
	}
	var s stamp
	number, err := strconv.ParseFloat(text, 64)
	ok := err == nil && math.Abs(number) < endOfTime*1e3
	switch {
	case !ok:
		s, ok = parseDate(text, d.timezone)
	case number >= leastMillis:
		s.Time = time.UnixMicro(int64(math.Round(number * 1e3))).UTC()
	default:
		s.Time = time.UnixMicro(int64(math.Round(number * 1e6))).UTC()
		s.unset = d.uptime.countsMillis(number)
	}
	s.unset = s.unset || isDefault(s.Time)
	if !ok || !s.unset && s.Unix() >= endOfTime {
		return stamp{}, fmt.Errorf("expected a time like 2026-03-02T09:15:04Z, or Unix seconds or milliseconds, from 1970 to 2199, got %s", excerpt(text))
	}
	return s, nil
}

func parseDate(text string, zone *time.Location) (stamp, bool) {
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range offsetLayouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return stamp{Time: t}, true
		}
	}
	t, err := time.ParseInLocation(localLayout, text, zone)
	if err != nil {
		return stamp{}, false
	}
	// The zone's own offset would not give back a time in the hour that spring skips.
	written, _ := time.Parse(localLayout, text)
	t = latestPast(t)
	return stamp{Time: t.In(time.FixedZone("", int(written.Unix()-t.Unix()))), local: true}, true
}

// latestPast resolves a local time in the hour that autumn repeats: it is the
// second of the two once that has come.
func latestPast(stamp time.Time) time.Time {
	const tolerance = 5 * time.Minute
	var candidates []time.Time
	for _, shift := range []time.Duration{-time.Hour, -time.Hour / 2, 0, time.Hour / 2, time.Hour} {
		if candidate := stamp.Add(shift); candidate.Hour() == stamp.Hour() && candidate.Minute() == stamp.Minute() {
			candidates = append(candidates, candidate)
		}
	}
	if last := candidates[len(candidates)-1]; time.Until(last) < tolerance {
		return last
	}
	return candidates[0]
}

// isDefault recognises a clock that was never set: it counts from 1970, 2000 or
// 2010, has just begun another year before 2020, or shows the day on which NTP's
// or Unix's 32 bits end. Any other old date may be true.
func isDefault(t time.Time) bool {
	const day = 24 * time.Hour
	farOff := time.Since(t).Abs() > 365*day
	wrapped := t.Sub(time.Unix(2_085_978_496, 0)).Abs() < day || t.Sub(time.Unix(math.MaxUint32, 0)).Abs() < day
	counting := t.Year() == 2000 || t.Year() == 2010 || t.Year() < 2020 && t.Month() == time.January
	return t.Year() < 1990 || farOff && (counting && t.Before(time.Now()) || wrapped)
}

// uptime recognises a count of milliseconds since the device started. In its
// third week that looks like Unix seconds, but for running a thousand times as fast.
type uptime struct {
	number float64
	at     time.Time
	millis bool
}

func (u *uptime) countsMillis(number float64) bool {
	gained, elapsed := number-u.number, time.Since(u.at)
	if elapsed < 10*time.Second {
		// Too soon to tell the pace: it stays what it was, unless the clock has been set.
		return number >= endOfTime || u.millis && math.Abs(gained) < 1e7
	}
	// A true stamp that follows an old one may have that pace by chance.
	suspect := u.millis || time.Since(time.Unix(int64(number), 0)).Abs() > 30*24*time.Hour
	*u = uptime{number, time.Now(), suspect && math.Abs(gained/1e3/elapsed.Seconds()-1) < 0.2}
	return number >= endOfTime || u.millis
}
