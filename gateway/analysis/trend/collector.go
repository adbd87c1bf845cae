package trend

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"roomgate/drivers"
	"roomgate/gateway/analysis/trend/internal/label"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
)

// collector gathers the data of all files, and checks them against each other.
type collector struct {
	Data
	maxReadings int
	feeds       []*feed
	usedMaps    map[Mapping]bool
	// numbers counts the series as they come.
	numbers map[Series]int

	roomNames map[record.ID]string
	// roomsByLowerCase finds rooms that may be one, spelled in two ways.
	roomsByLowerCase map[string]record.ID
	// otherRooms are those that --room leaves out.
	otherRooms map[record.ID]bool
}

func newCollector() *collector {
	return &collector{
		maxReadings: MaxReadings, usedMaps: map[Mapping]bool{}, numbers: map[Series]int{},
		roomNames: map[record.ID]string{}, roomsByLowerCase: map[string]record.ID{}, otherRooms: map[record.ID]bool{},
	}
}

func (c *collector) checkMapsAreUsed(mappings []Mapping) error {
	var names []string
	for _, file := range c.Report.Files {
		names = append(names, file.names...)
	}
	slices.Sort(names)
	for _, m := range mappings {
		if !c.usedMaps[m] && !m.isForTimetable() {
			return unusedMapping(m, slices.Compact(names))
		}
	}
	return nil
}

// checkRoomExists fails if files name rooms, but not the one that --room selects.
func (c *collector) checkRoomExists(only record.ID) error {
	if len(c.otherRooms) == 0 || len(c.roomNames) > 0 {
		return nil
	}
	return cli.Usagef("--room %s: there is no such room; there are %s", only, quoteAll(slices.Sorted(maps.Keys(c.otherRooms))))
}

// checkUnits refuses values without a unit that mostly look like another
// than the published one. A few such are glitches, and only noted.
func (c *collector) checkUnits() error {
	for _, f := range c.feeds {
		published := quantity.Published(f.quantity)
		for _, hint := range f.unitHints {
			switch other := label.Unit(string(hint.unit)); {
			case hint.count == 0:
			case 2*hint.count < f.unitless:
				f.report.note("%s is read as %s, though %d of its values in room %s look like %s", quote(f.name), published, hint.count, f.series.Room, other)
			default:
				asPublished := drivers.Unit(strings.TrimPrefix(string(published), "°"))
				return cli.Usagef("%s: %s has no unit, and its values look like %s, not %s; add %s (or %s if they are %s)",
					f.report.path, quote(f.name), other, published, f.flag(hint.unit), f.flag(asPublished), published)
			}
		}
	}
	return nil
}

// checkOverlaps looks at the files that have one series for the same period.
// Under different point names, they are likely those of different rooms.
func (c *collector) checkOverlaps() error {
	feeds := filter(c.feeds, func(f *feed) bool { return f.period != emptyPeriod })
	slices.SortStableFunc(feeds, func(a, b *feed) int { return cmp.Or(a.series.Compare(b.series), cmp.Compare(a.first, b.first)) })
	latest := &feed{}
	for _, f := range feeds {
		if f.series == latest.series && f.first < latest.last && f.report != latest.report {
			alike := label.Key(f.name) == label.Key(latest.name) || f.obvious && latest.obvious
			if !alike && (!f.mapped || !latest.mapped) {
				return cli.Usagef("%s in %s and %s in %s could both be %s of room %q at the same time; read the files apart, or merge them with %s %s",
					quote(latest.name), latest.report.path, quote(f.name), f.report.path, f.quantity, f.series.Room,
					latest.flag(latest.mapUnit), f.flag(f.mapUnit))
			}
			f.report.note("overlaps %s in time, with the same room and quantity; the readings of both are kept", latest.report.path)
		}
		if f.series != latest.series || f.last > latest.last {
			latest = f
		}
	}
	return nil
}
