package lines

import (
	"fmt"
	"slices"

	"roomgate/drivers"
)

// decoder finds the wanted values in the lines of one connection.
type decoder struct {
	wanted  []string
	columns []string // from the configuration; with them, every line is CSV
	header  []string // from the board
}

// decode returns a line's values, or why it has none. A header gives neither.
func (d *decoder) decode(line line) ([]drivers.Value, error) {
	if !isText(line.Text) {
		return nil, fmt.Errorf("%.60q is not text; set baud to what the board uses", line.Text)
	}
	// A board that restarts as the port opens prints its header first. Should
	// that be cut short, it lacks a wanted name or no row will fit it.
	cells := splitCells(line.Text)
	if d.isHeader(cells) {
		d.header = cells
		return nil, nil
	}
	if line.Partial {
		return nil, nil
	}
	if len(d.columns) > 0 {
		return d.row(line.Text, cells, d.columns)
	}
	if object, ok := parseObject(line.Text); ok {
		return d.pick(line.Text, func(path string) (drivers.Value, bool) {
			value := object.Get(path)
			return jsonValue(value), value.Exists()
		})
	}
	if pairs := parsePairs(line.Text); pairs != nil {
		return d.pick(line.Text, func(name string) (drivers.Value, bool) {
			if i := slices.IndexFunc(pairs, func(p pair) bool { return p.Name == name }); i >= 0 {
				return textValue(pairs[i].Value), true
			}
			return drivers.Value{}, false
		})
	}
	if d.header == nil && slices.ContainsFunc(cells, isNumeric) {
		return nil, fmt.Errorf("%.60q looks like CSV, but no header with %q came before it; set columns", line.Text, d.wanted)
	}
	return d.row(line.Text, cells, d.header)
}

func (d *decoder) isHeader(cells []string) bool {
	lacks := func(name string) bool { return !slices.Contains(cells, name) }
	return !slices.ContainsFunc(d.wanted, lacks) && !slices.ContainsFunc(cells, isNumeric)
}

func (d *decoder) row(line string, cells, names []string) ([]drivers.Value, error) {
	if len(cells) == len(names)+1 && cells[len(names)] == "" {
		cells = cells[:len(names)] // A print loop often ends the last cell with a comma too.
	}
	allWords := len(names) > 0 && len(cells) == len(names) && !slices.ContainsFunc(cells, func(cell string) bool { return !isWord(cell) })
	if !slices.ContainsFunc(cells, isNumeric) && (!allWords || bootMessage.MatchString(line)) {
		return nil, d.noValue(line)
	}
	if len(cells) != len(names) {
		return nil, fmt.Errorf("%.60q has %d columns, not the %d of %.20q; correct columns, or what the board prints", line, len(cells), len(names), names)
	}
	return d.pick(line, func(name string) (drivers.Value, bool) { return textValue(cells[slices.Index(names, name)]), true })
}

func (d *decoder) pick(line string, find func(name string) (drivers.Value, bool)) ([]drivers.Value, error) {
	var values []drivers.Value
	for _, name := range d.wanted {
		if value, ok := find(name); ok {
			value.Channel = drivers.ChannelName(name)
			values = append(values, value)
		}
	}
	if values == nil {
		return nil, d.noValue(line)
	}
	return values, nil
}

func (d *decoder) noValue(line string) error {
	return fmt.Errorf("%.60q has no value for %q; set from to the name that the board prints, in the same case", line, d.wanted)
}
