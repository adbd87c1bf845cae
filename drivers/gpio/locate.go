package gpio

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// layout is what a chip says of itself. It has a name, which may be empty, for each line.
type layout struct {
	path, label string
	names       []string
}

// locate returns which chip has the pin, and where. The chips' own numbers change
// with the model and the kernel, so a Raspberry Pi's header is found by its label.
// failure is why some further chip could not be opened, which may be the one that is meant.
func locate(p pin, chips []layout, failure error) (chip, offset int, err error) {
	isHeader := func(l layout) bool { return strings.HasPrefix(l.label, "pinctrl-") }
	name := cmp.Or(p.name, "GPIO"+strconv.Itoa(p.number))
	hasName := func(l layout) bool { return slices.Contains(l.names, name) }
	header, named := slices.IndexFunc(chips, isHeader), slices.IndexFunc(chips, hasName)
	switch byNumber := p.name == ""; {
	case byNumber && header >= 0:
		chip = header
	case named >= 0 && (!byNumber || p.chip == "" && failure == nil):
		return named, slices.Index(chips[named].names, name), nil
	case failure != nil:
		return 0, 0, failure
	case !byNumber:
		return 0, 0, fmt.Errorf("there is no %v; give its number, or a name that `sudo gpioinfo` shows", p)
	case len(chips) > 1:
		return 0, 0, fmt.Errorf("%v may be on any of %d chips; find it with `sudo gpioinfo`, and set chip, as in chip = %q", p, len(chips), chips[0].path)
	}
	if count := len(chips[chip].names); p.number >= count {
		return 0, 0, fmt.Errorf("there is no %v, as %s has 0 to %d; correct pin, or set chip", p, chips[chip].path, count-1)
	}
	return chip, p.number, nil
}
