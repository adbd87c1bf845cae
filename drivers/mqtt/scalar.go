package mqtt

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

func parseNumber(text string) (float64, error) {
	switch {
	case strings.EqualFold(text, "true"), strings.EqualFold(text, "on"):
		return 1, nil
	case strings.EqualFold(text, "false"), strings.EqualFold(text, "off"):
		return 0, nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, notANumber(text)
	}
	return number, nil
}

func notANumber(text string) error {
	return fmt.Errorf("expected a finite number, true/false or ON/OFF, got %s", excerpt(text))
}

const (
	// leastMillis is 1973 in milliseconds and the year 5138 in seconds.
	leastMillis = 1e11
	// endOfTime is the year 2200 in Unix seconds: nanoseconds still fit an int64.
	endOfTime = 7_258_118_400
)

// Each layout takes fractional seconds too.
var stampLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"}

func parseStamp(text string, zone *time.Location) (time.Time, error) {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		micros := number * 1e6
		if number >= leastMillis {
			micros = number * 1e3
		}
		if 0 < micros && micros < endOfTime*1e6 {
			return time.UnixMicro(int64(math.Round(micros))).UTC(), nil
		}
	} else {
		plain := strings.Replace(strings.ToUpper(text), " ", "T", 1)
		for _, layout := range stampLayouts {
			if stamp, err := time.ParseInLocation(layout, plain, zone); err == nil && 0 <= stamp.Unix() && stamp.Unix() < endOfTime {
				if !strings.Contains(layout, "Z07") {
					stamp = latestPast(stamp)
				}
				return stamp.UTC(), nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("expected a time like 2026-03-02T09:15:04Z, or Unix seconds or milliseconds, from 1970 to 2199, got %s", excerpt(text))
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
