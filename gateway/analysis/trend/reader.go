package trend

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"roomgate/gateway/analysis/trend/internal/label"
	"roomgate/gateway/analysis/trend/internal/packed"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/table"
)

const (
	maxNameBytes = 256
	// maxGroups bounds the pairs of room and name in a file, read or not.
	maxGroups = 2 * MaxSeries
)

// reader reads one file of readings into a collector.
type reader struct {
	*sheet
	layout
	into *collector

	sources    []*source
	groups     map[groupKey][]*feed
	validities map[status]label.Validity
	passes     map[*stampColumn]map[int]pass
	owners     map[Series]*source

	// These are for long files.
	byName        map[string]*source
	valueStatuses []int
	mappedSeries  map[Series]bool
}

// groupKey is equal for the rows of one room and, in a long file, one name.
type groupKey struct{ room, name string }

// clone lets go of the line that the cells are part of.
func (k groupKey) clone() groupKey { return groupKey{strings.Clone(k.room), strings.Clone(k.name)} }

func readFile(path string, o Options, into *collector) (*FileReport, error) {
	s, err := openSheet(path, o, label.Time, label.Date)
	if err != nil {
		return nil, err
	}
	defer s.file.Close()
	s.usedMaps = into.usedMaps
	r := &reader{
		sheet: s, into: into,
		groups: map[groupKey][]*feed{}, validities: map[status]label.Validity{}, passes: map[*stampColumn]map[int]pass{},
		owners: map[Series]*source{}, byName: map[string]*source{},
	}
	if err := r.findLayout(); err != nil {
		return nil, err
	}
	r.findOrigins()
	into.hasArrival = into.hasArrival || r.arrival != nil
	if err := r.readRows(r.readRow); err != nil {
		return nil, err
	}
	if len(r.sources) > 0 && !slices.ContainsFunc(r.sources, func(src *source) bool { return src.ignored == "" }) {
		return nil, r.nothingRecognised()
	}
	r.summarise()
	return r.report, nil
}

func (r *reader) readRow(row table.Row) error {
	stamp, arrival, ok, err := r.times(row)
	if !ok {
		return err
	}
	feeds, err := r.feedsOf(row)
	if err != nil {
		return err
	}
	if len(r.origins) > 0 && len(feeds) > 0 {
		r.checkOrigins(feeds[0], row)
	}
	for _, f := range feeds {
		value, ok, err := r.readValue(f, row)
		if ok {
			err = r.add(f, packed.Reading{Time: stamp, Arrival: arrival, Value: value}, row.Progress)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) times(row table.Row) (stamp, arrival int64, ok bool, err error) {
	at, ok, err := r.instants(r.time, row)
	if !ok {
		return 0, 0, false, err
	}
	if r.arrival == nil || row.Cell(r.arrival.date) == "" {
		stamp, ok, err = r.choose(r.time, row, at)
		return stamp, stamp, ok, err
	}
	arrivedAt, ok, err := r.instants(r.arrival, row)
	if ok {
		arrival, ok, err = r.choose(r.arrival, row, arrivedAt)
	}
	// Late stamps are in no order, but their arrival tells a repeated hour's passes apart.
	if arrival-at.earlier > (at.later-at.earlier)/2 {
		return at.later, arrival, ok, err
	}
	return at.earlier, arrival, ok, err
}

func (r *reader) choose(c *stampColumn, row table.Row, at instants) (instant int64, ok bool, err error) {
	if at.earlier == at.later {
		return at.earlier, true, nil
	}
	return r.resolve(c, row, at)
}

func (r *reader) groupOf(row table.Row) groupKey { return groupKey{row.Cell(r.room), row.Cell(r.name)} }

// feedsOf returns the feeds that a row has values for, and none for a bad row.
func (r *reader) feedsOf(row table.Row) ([]*feed, error) {
	if feeds, ok := r.groups[r.groupOf(row)]; ok {
		return feeds, nil
	}
	if r.room != noColumn && !r.hasName(row, r.room) || r.isLong() && !r.hasName(row, r.name) {
		return nil, nil
	}
	if len(r.groups) == maxGroups {
		return nil, fmt.Errorf("has more than the limit of %d pairs of room and name; export fewer points to a file", maxGroups)
	}
	key := r.groupOf(row).clone()
	feeds, err := r.newFeeds(key)
	r.groups[key] = feeds
	return feeds, err
}

func (r *reader) newFeeds(key groupKey) (feeds []*feed, err error) {
	sources := r.sources
	if r.isLong() {
		src, err := r.sourceNamed(key.name)
		if err != nil {
			return nil, err
		}
		sources = []*source{src}
	}
	room := r.roomOf(key)
	if r.room != noColumn {
		selected, err := r.into.rooms.include(table.Unescape(key.room), r.options.Room, r.report)
		if !selected {
			return nil, err
		}
	}
	for _, src := range sources {
		series := Series{room, src.quantity}
		switch {
		case src.ignored != "":
		case r.isLong() && !src.mapped && r.isDisplaced(series):
			src.displaced = true
		default:
			feeds = append(feeds, &feed{source: src, report: r.report, series: series})
		}
	}
	return feeds, r.into.addFeeds(feeds)
}

func (r *reader) roomOf(key groupKey) record.ID {
	if r.room == noColumn {
		return cmp.Or(r.options.Room, DefaultRoom)
	}
	return RoomID(table.Unescape(key.room))
}

// summarise completes the report.
func (r *reader) summarise() {
	for _, src := range r.sources {
		switch {
		case src.readings+src.flagged > 0:
			r.report.Taken = append(r.report.Taken, src.taken())
		case src.displaced:
			r.report.Ignored = append(r.report.Ignored, Ignored{src.name, displacedBy(src.quantity)})
		case src.ignored == "" && src.gaps == 0: // only in other rooms, or only in bad rows
		case r.isLong() || r.columns[src.column].name != "" || r.varies(src.column):
			r.report.Ignored = append(r.report.Ignored, Ignored{src.name, cmp.Or(src.ignored, "has no values")})
		}
	}
	for _, feeds := range r.groups {
		for _, f := range feeds {
			if f.count > 0 {
				r.report.cover(time.Unix(0, f.first).UTC(), time.Unix(0, f.last).UTC())
			}
		}
	}
}
