// Package settings is the [report] table, which both programs read alike.
//
// It stands apart from package report so that a configuration can hold it
// without depending on any analysis. It opens no calendar.
package settings

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"roomgate/gateway/platform/tomlfile"
)

// The bounds of co2_limits. Outdoor air has more than the least.
const (
	MaxLimits             = 4
	leastLimit, mostLimit = 400, 50_000
)

// Report is what reports go by, unless a flag says otherwise.
type Report struct {
	Hours Hours
	// CO2Limits are in ppm, and rise. There is at least one.
	CO2Limits []int
	// Bookings are the paths of calendars, which may have wildcards.
	Bookings []string
}

// Default returns the settings of an empty table.
func Default() Report {
	hours, _ := ParseHours(defaultHours)
	return Report{Hours: hours, CO2Limits: []int{1000, 1500}}
}

// Read reads the table. Paths are relative to folder.
func Read(t *tomlfile.Table, folder string) Report {
	r := Default()
	if hours, err := ParseHours(strings.Join(t.Strings("hours", []string{defaultHours}), "; ")); err != nil {
		t.Reject("hours", "%v", err)
	} else {
		r.Hours = hours
	}
	if t.Has("co2_limits") {
		if limits, err := ParseLimits(t.Strings("co2_limits", nil)); err != nil {
			t.Reject("co2_limits", "%v", err)
		} else {
			r.CO2Limits = limits
		}
	}
	for _, path := range t.Strings("bookings", nil) {
		if _, err := filepath.Match(path, ""); err != nil || path == "" || strings.Contains(path, "://") {
			t.Reject("bookings", `%.70q names no files; save the calendars, and write a path such as "bookings/*.ics"`, path)
		}
		r.Bookings = append(r.Bookings, tomlfile.Resolve(folder, path))
	}
	return r
}

// ParseLimits reads limits on CO2, in any order.
func ParseLimits(words []string) (limits []int, err error) {
	if len(words) < 1 || len(words) > MaxLimits {
		return nil, fmt.Errorf("give 1 to %d limits in ppm, such as 1000 and 1500", MaxLimits)
	}
	for _, word := range words {
		limit, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil || limit < leastLimit || limit > mostLimit {
			return nil, fmt.Errorf("%.20q is no limit on CO2; write whole ppm from %d to %d, such as 1000", word, leastLimit, mostLimit)
		}
		limits = append(limits, limit)
	}
	slices.Sort(limits)
	return slices.Compact(limits), nil
}
