package label

import (
	"strings"

	"roomgate/gateway/platform/table/cell"
)

var (
	zoneName     = pattern(`\b(Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US|Canada)(/[A-Za-z][\w+-]*)+`)
	zoneOffset   = pattern(`(?i)(?:UTC|GMT) ?([+-]\d[\d:]*)|[ (\[]([+-]\d\d:?\d\d)`)
	abbreviation = pattern(`\b(?:[A-Z]{1,2}[SD]T|[CEW]ET|SGT|HKT|MES?Z)\b`)
	dateFormat   = pattern(`(?i)\b(?:(dd?|tt)[-/.]mm?[-/.][yj]{2}|(mm?)[-/.]dd?[-/.]yy|(y{2,4})[-/.]mm?[-/.]d)`)
)

// Zone is the time zone that a header states; at most one field is set.
type Zone struct {
	Name         string // "Europe/Berlin" or "UTC"
	Offset       string // "+01:00"
	Abbreviation string // "CET"
}

// ZoneIn finds the zone in a text such as "Date Time, GMT-05:00".
func ZoneIn(text string) Zone {
	if name := zoneName().FindString(text); name != "" {
		return Zone{Name: name}
	}
	if match := zoneOffset().FindStringSubmatch(text); match != nil {
		return Zone{Offset: match[1] + match[2]}
	}
	if setOf("utc gmt").hasAny(split(text)) {
		return Zone{Name: "UTC"}
	}
	if found := abbreviation().FindString(strings.ReplaceAll(text, "_", " ")); found != "LAST" {
		return Zone{Abbreviation: found}
	}
	return Zone{}
}

// IsAboutZone reports whether a title line states the time zone.
func IsAboutZone(text string) bool {
	key := Key(text)
	return strings.Contains(key, "time zone") || strings.Contains(key, "timezone") || strings.Contains(key, "zeitzone")
}

// DateOrderIn returns the order in a text such as "Time(dd/mm/yyyy)", or "" if
// it shows no format.
func DateOrderIn(text string) cell.Order {
	switch match := dateFormat().FindStringSubmatch(text); {
	case match == nil:
		return ""
	case match[1] != "":
		return cell.DayFirst
	case match[2] != "":
		return cell.MonthFirst
	}
	return cell.YearFirst
}
