package trend

import (
	"cmp"
	"slices"
	"strings"

	"roomgate/gateway/analysis/trend/internal/label"
	"roomgate/gateway/platform/cli"
)

// findLayout gives the columns their roles. What --map names comes first.
func (r *reader) findLayout() error {
	r.nameLoneValue()
	if err := r.applyMaps(); err != nil {
		return err
	}
	if err := r.findTimes(); err != nil {
		return err
	}
	r.room = r.take(first(r.candidates(label.Room)), label.Room)

	r.name, r.value, r.unit = first(r.candidates(label.Quantity)), first(r.candidates(label.Value)), noColumn
	if r.value == noColumn || r.name == noColumn || len(r.byRole[label.Quantity]) == 0 && r.looksWide() {
		r.name = noColumn
	} else {
		r.take(r.name, label.Quantity)
		r.take(r.value, label.Value)
	}
	if r.value != noColumn {
		r.unit = r.take(first(r.candidates(label.UnitRole)), label.UnitRole)
	}
	r.findStatuses()
	if r.isLong() {
		return r.planLong()
	}
	return r.planWide()
}

// applyMaps finds the columns that --map names.
func (r *reader) applyMaps() error {
	r.mapped, r.byRole = map[int]Mapping{}, map[label.Role][]int{}
	for _, m := range r.options.Maps {
		index, err := r.mappedColumn(m)
		switch other, taken := r.mapped[index]; {
		case err != nil:
			return err
		case index == noColumn || m.isForTimetable():
			continue
		case !m.isForQuantity():
			r.byRole[label.Role(m.Quantity)] = append(r.byRole[label.Role(m.Quantity)], index)
		case taken && other != m:
			return cli.Usagef("%s and %s name the same column; leave one out", other.flag(), m.flag())
		default:
			r.mapped[index] = m
		}
		r.columns[index].mapped = true
	}
	return nil
}

func (r *reader) candidates(role label.Role) []int {
	if len(r.byRole[role]) > 0 {
		return r.byRole[role]
	}
	return filter(r.named(role), func(c int) bool { return !r.columns[c].mapped })
}

func (r *reader) findTimes() (err error) {
	arrival := r.take(first(r.candidates(label.Arrival)), label.Arrival)
	r.time, err = r.findTime(r.candidates(label.Time), r.candidates(label.Date))
	if err == nil && arrival != noColumn {
		r.arrival, err = r.addStampColumn(arrival, noColumn, label.Arrival)
	}
	if err != nil {
		return err
	}
	return cmp.Or(r.checkStampsAreWhole(), r.checkOneTime())
}

// looksWide tells "time,name,state,co2" from "time,name,value".
func (r *reader) looksWide() bool {
	const entityRank = 2 // Home Assistant adds columns such as current_temperature.
	return label.Quantity.Rank(r.columns[r.name].name) > entityRank &&
		slices.ContainsFunc(r.columns, func(c column) bool { return label.Of(c.name).Kind == label.Known })
}

// nameLoneValue names a column "Value" after the title above it, as in
// Niagara's "history:Library/Room210_CO2".
func (r *reader) nameLoneValue() {
	value := first(r.named(label.Value))
	if value == noColumn || len(r.named(label.Quantity)) > 0 || r.columns[value].legend != "" {
		return
	}
	for _, row := range r.titles {
		title := row.Cells[len(row.Filled())-1]
		if strings.HasPrefix(title, "history:") || label.Of(title).Kind == label.Known ||
			slices.ContainsFunc(r.options.Maps, func(m Mapping) bool { return m.names(title) }) {
			r.columns[value].legend = title
			return
		}
	}
}
