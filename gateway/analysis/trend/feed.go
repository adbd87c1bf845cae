package trend

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"roomgate/drivers"
	"roomgate/gateway/analysis/trend/internal/label"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/table"
)

// feed is one source's values for one room.
type feed struct {
	*source
	report *FileReport
	series Series
	// number is the series' in the collector, from the first reading on.
	number      int
	count       int
	first, last int64
	// origins is what the first row has in the reader's origin columns.
	origins []string

	// conversion is for the unit that the last row spelled as unitText.
	conversion quantity.Conversion
	unitText   string
	hasUnit    bool
	ready      bool

	// Of the values without a unit, hintCounts counts those in each of unitHints.
	unitless   int
	unitHints  []unitHint
	hintCounts []int
}

// unitHint is a range of values that are usual in another unit than the
// published one, and unheard of in that.
type unitHint struct {
	unit   drivers.Unit
	values quantity.Range
}

var unitHints = map[record.Quantity][]unitHint{
	record.Temperature: {{"F", quantity.Range{Min: 45, Max: 125}}, {"K", quantity.Range{Min: 250, Max: 330}}},
	// Heated supply air can be 45 °C.
	record.SupplyTemperature: {{"F", quantity.Range{Min: 48, Max: 160}}, {"K", quantity.Range{Min: 250, Max: 350}}},
	record.Pressure:          {{"Pa", quantity.Range{Min: 30_000, Max: 120_000}}, {"kPa", quantity.Range{Min: 60, Max: 120}}},
}

// useUnit prepares for a value whose cell, or else its row, spells its unit so.
func (f *feed) useUnit(unitText string) error {
	if f.ready && f.unitText == unitText {
		return nil
	}
	stated := f.unit
	if text := table.Unescape(unitText); !label.IsGap(text) {
		stated = cmp.Or(label.Unit(text), drivers.Unit(truncate(text)))
	}
	if f.mapUnit != "" && stated != "" && stated != label.Unit(string(f.mapUnit)) {
		f.report.note(fmt.Sprintf("%s says %s, but is read as %s because --map says so", quote(f.name), stated, f.mapUnit))
	}
	unit := cmp.Or(f.mapUnit, stated)
	conversion, err := quantity.From(f.quantity, unit)
	if err != nil {
		return err
	}
	if !f.ready {
		f.unitHints = unitHints[f.quantity]
		f.hintCounts = make([]int, len(f.unitHints))
	}
	f.conversion, f.unitText, f.hasUnit, f.ready = conversion, strings.Clone(unitText), unit != "", true
	if !slices.Contains(f.unitsSeen, unit) && len(f.unitsSeen) < maxShown {
		f.unitsSeen = append(f.unitsSeen, unit)
	}
	return nil
}

// isPossible reports whether a number can be the quantity's, in the unit that
// it has or might have.
func (f *feed) isPossible(number float64) bool {
	return quantity.Plausible(f.quantity).Contains(f.conversion.Apply(number)) ||
		!f.hasUnit && slices.ContainsFunc(f.unitHints, func(s unitHint) bool { return s.values.Contains(number) })
}

// convert is not ok for a value that converts to infinity.
func (f *feed) convert(value float64) (float64, bool) {
	// Many controllers log 0 for a sensor that is off, in any unit.
	if !f.hasUnit && value != 0 {
		f.unitless++
		for i, s := range f.unitHints {
			if s.values.Contains(value) {
				f.hintCounts[i]++
			}
		}
	}
	value = f.conversion.Apply(value)
	return value, !math.IsInf(value, 0)
}

// checkUnit refuses values without a unit that mostly look like another
// than the published one. A few such are glitches, and only noted.
func (f *feed) checkUnit() error {
	for i, s := range f.unitHints {
		if f.hintCounts[i] == 0 {
			continue
		}
		other, published := label.Unit(string(s.unit)), quantity.Published(f.quantity)
		if 2*f.hintCounts[i] < f.unitless {
			f.report.note(fmt.Sprintf("%s is read as %s, though %d of its values in room %s look like %s",
				quote(f.name), published, f.hintCounts[i], f.series.Room, other))
			continue
		}
		asPublished := drivers.Unit(strings.TrimPrefix(string(published), "°"))
		return cli.Usagef("%s: %s has no unit, and its values look like %s, not %s; add %s (or %s if they are %s)",
			f.report.Path, quote(f.name), other, published,
			Mapping{f.quantity, f.mapName, s.unit}.flag(), Mapping{f.quantity, f.mapName, asPublished}.flag(), published)
	}
	return nil
}

// taken is the source's line in the report.
func (src *source) taken() Taken {
	t := Taken{Name: src.name, As: string(src.quantity), Readings: src.readings, Gaps: src.gaps, Flagged: src.flagged}
	published := quantity.Published(src.quantity)
	for _, unit := range src.unitsSeen {
		t.UnitAssumed = t.UnitAssumed || unit == "" && published != ""
		unit = cmp.Or(unit, published)
		if unit != "" && !slices.Contains(t.Units, unit) {
			t.Units = append(t.Units, unit)
		}
	}
	return t
}
