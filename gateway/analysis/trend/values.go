package trend

import (
	"cmp"
	"fmt"

	"roomgate/gateway/analysis/trend/internal/label"
	"roomgate/gateway/analysis/trend/internal/packed"
	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/table"
)

// readValue returns a row's value for a feed, in the published unit.
func (r *reader) readValue(f *feed, row table.Row) (value float64, ok bool, err error) {
	raw := row.Cell(f.column)
	if raw == "" || f.ignored != "" {
		f.gaps++
		return 0, false, nil
	}
	n, holds := readNumber(raw)
	switch {
	case holds == faultCell || r.isFlagged(f.source, row):
		f.flagged++
	case holds == gapCell:
		f.gaps++
	case holds == textCell && f.tentative && f.readings == 0:
		f.ignored = holdsText
	case holds == textCell:
		r.bad(row, "%s for %s is not a number", quote(raw), quote(f.name))
	default:
		if err := f.useUnit(cmp.Or(n.Suffix, row.Cell(r.unit))); err != nil {
			r.bad(row, "%v", err)
			return 0, false, nil
		}
		value, err = r.valueOf(n, row, f.column, f.isPossible)
		value, ok = f.convert(value)
		if !ok {
			r.bad(row, "%s for %s is too large", quote(raw), quote(f.name))
		}
	}
	return value, ok && err == nil, err
}

func (r *reader) add(f *feed, reading packed.Reading, progress float64) error {
	if f.count == 0 {
		// Not before now, so that an empty column does not clash with a full one.
		if err := r.assignSeries(f); err != nil {
			return err
		}
		f.first, f.last = reading.Time, reading.Time
	}
	f.first, f.last = min(f.first, reading.Time), max(f.last, reading.Time)
	f.count++
	f.readings++
	reading.Series = f.number
	r.into.readings.Add(reading)
	r.report.Readings++
	return r.checkSize(progress)
}

// assignSeries makes f its series' source in this file.
func (r *reader) assignSeries(f *feed) error {
	owner := r.owners[f.series]
	switch {
	case owner == nil:
		r.owners[f.series] = f.source
	case owner == f.source, owner.mapped && f.mapped, r.isLong() && label.Key(owner.name) == label.Key(f.name):
	default:
		return cli.Usagef("both %s and %s could be %s; choose with %s or %s", quote(owner.name), quote(f.name), f.quantity,
			Mapping{Quantity: f.quantity, Column: owner.mapName}.flag(), Mapping{Quantity: f.quantity, Column: f.mapName}.flag())
	}
	f.number = r.into.numberOf(f.series)
	return nil
}

// checkSize refuses early where the start of a file shows that the whole is
// far past the limit.
func (r *reader) checkSize(progress float64) error {
	const every = 1 << 20
	expected := float64(r.into.readings.Len())
	if r.report.Readings%every == 0 && (r.room == noColumn || r.options.Room == "") {
		expected = max(expected, float64(r.report.Readings)/progress/1.5)
	}
	if expected > float64(r.into.maxReadings) {
		return fmt.Errorf("takes the input past the limit of %d readings; export a shorter period, or read one room with --room", r.into.maxReadings)
	}
	return nil
}
