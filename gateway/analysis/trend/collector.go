package trend

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"roomgate/gateway/analysis/trend/internal/label"
	"roomgate/gateway/analysis/trend/internal/packed"
	"roomgate/gateway/platform/cli"
)

// collector gathers the readings of all files.
type collector struct {
	readings    packed.List
	maxReadings int
	hasArrival  bool
	rooms       *rooms
	feeds       []*feed
	usedMaps    map[Mapping]bool

	// numbers counts the series as they come.
	numbers map[Series]int
}

func newCollector() *collector {
	return &collector{maxReadings: MaxReadings, rooms: newRooms(), usedMaps: map[Mapping]bool{}, numbers: map[Series]int{}}
}

func (c *collector) addFeeds(feeds []*feed) error {
	c.feeds = append(c.feeds, feeds...)
	if len(c.feeds) > MaxSeries {
		return cli.Usagef("takes the input past the limit of %d series (one quantity of one room in one file); read one room with --room", MaxSeries)
	}
	return nil
}

func (c *collector) numberOf(s Series) int {
	if _, ok := c.numbers[s]; !ok {
		c.numbers[s] = len(c.numbers)
	}
	return c.numbers[s]
}

func (c *collector) sortedSeries() []Series {
	return slices.SortedFunc(maps.Keys(c.numbers), Series.Compare)
}

// check tests what can only be tested once all files are read.
func (c *collector) check(o Options, report Report) error {
	for _, m := range o.Maps {
		if !c.usedMaps[m] && !m.isForTimetable() {
			return unusedMapping(m, report.names())
		}
	}
	if err := c.rooms.checkSelected(o.Room); err != nil {
		return err
	}
	bySeries := map[Series][]*feed{}
	for _, f := range c.feeds {
		if err := f.checkUnit(); err != nil {
			return err
		}
		if f.count > 0 {
			bySeries[f.series] = append(bySeries[f.series], f)
		}
	}
	for _, s := range c.sortedSeries() {
		if err := checkOverlap(bySeries[s]); err != nil {
			return err
		}
	}
	return nil
}

// checkOverlap looks at the files that have one series for the same period.
// Under different point names, they are likely those of different rooms.
func checkOverlap(feeds []*feed) error {
	slices.SortStableFunc(feeds, func(a, b *feed) int { return cmp.Compare(a.first, b.first) })
	latest := feeds[0]
	for _, f := range feeds[1:] {
		if f.first < latest.last && f.report != latest.report {
			alike := label.Key(f.name) == label.Key(latest.name) || f.obvious && latest.obvious
			if !alike && (!f.mapped || !latest.mapped) {
				return cli.Usagef("%s in %s and %s in %s could both be %s of room %q at the same time; read the files apart, or merge them with %s %s",
					quote(latest.name), latest.report.Path, quote(f.name), f.report.Path, f.quantity, f.series.Room,
					Mapping{f.quantity, latest.mapName, latest.mapUnit}.flag(), Mapping{f.quantity, f.mapName, f.mapUnit}.flag())
			}
			f.report.note(fmt.Sprintf("overlaps %s in time, with the same room and quantity; the readings of both are kept", latest.report.Path))
		}
		if f.last > latest.last {
			latest = f
		}
	}
	return nil
}
