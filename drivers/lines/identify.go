package lines

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"roomgate/drivers"
)

// identify goes by the last line with numbers, since boot messages come first.
func identify(input []byte) (finding drivers.Finding) {
	var header []string
	for _, line := range new(splitter).Split(input) {
		if line.Err != nil || !isText(line.Text) {
			continue
		}
		pairs, cells := parsePairs(line.Text), splitCells(line.Text)
		if object, ok := parseObject(line.Text); ok {
			pairs = nil
			for key, value := range object.ForEach {
				pairs = append(pairs, pair{gjson.Escape(key.Str), value.Raw})
			}
		}
		var found []string
		switch {
		case pairs != nil:
			found = readKeys(pairs)
		case slices.ContainsFunc(cells, isNumeric):
			found = columnKeys(header, cells)
		case len(cells) > 1:
			header = cells
		}
		if found != nil && !line.Partial {
			finding = drivers.Finding{Driver: name, Note: fmt.Sprintf("a board that prints lines such as %.80q", line.Text), Keys: found}
		}
	}
	return finding
}

func columnKeys(header, cells []string) []string {
	var names []string
	var pairs []pair
	for i, cell := range cells {
		name := fmt.Sprintf("column%d", i+1)
		if len(header) == len(cells) && isName(header[i]) && slices.Index(header, header[i]) == i {
			name = header[i]
		}
		names, pairs = append(names, fmt.Sprintf("%q", name)), append(pairs, pair{Name: name, Value: cell})
	}
	return append([]string{"columns = [" + strings.Join(names, ", ") + "]"}, readKeys(pairs)...)
}

// readKeys names each quantity as the board does, in a quantity's spelling.
func readKeys(pairs []pair) []string {
	var keys, quantities []string
	for _, p := range pairs {
		quantity := fmt.Sprintf("%.40s", strings.Trim(strings.Map(quantityLetter, strings.ToLower(p.Name)), "_"))
		if quantity == "occupancy" { // That is the gateway's name for its own estimate.
			quantity = "motion"
		}
		if isName(quantity) && isText(p.Name) && isNumeric(p.Value) && !slices.Contains(quantities, quantity) {
			quantities = append(quantities, quantity)
			keys = append(keys, fmt.Sprintf("read.%s = { from = %q }", quantity, p.Name))
		}
	}
	return keys
}

func quantityLetter(r rune) rune {
	if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
		return r
	}
	return '_'
}
