package mqtt

import (
	"fmt"
	"slices"
	"strings"
)

// nameKeys are the fields by which a list's items say what they are.
var nameKeys = []string{"id", "name", "n", "type", "key", "sensor", "channel", "label", "variable", "measurement", "metric", "value_type"}

// measures are parts of the names of things that are measured.
var measures = []string{"co2", "temp", "hum", "flow", "pres", "batt", "lux", "light", "power", "volt", "voc", "pm2", "motion", "occup", "sound", "noise"}

// places remembers which item each index in a path has meant, by the length of
// the path from there on. In a list of named items, one that is left out would
// otherwise hand its place to another quantity.
type places map[int]*layout

// layout is the names in the longest form of a list.
type layout struct {
	key   string
	names []string
	// settled is set once a second message has had those names.
	settled bool
	// doubt is set once it cannot be told what the index means.
	doubt error
}

// item returns the item that index means, which is null if it was left out.
func (known places) item(place int, list node, index int) (node, bool) {
	items := list.value.([]any)
	if known != nil {
		meant, err := known.resolve(place, items, index)
		if meant < 0 {
			return node{err: err}, true
		}
		index = meant
	}
	if index >= len(items) {
		return node{}, false
	}
	return list.below(items[index]), true
}

// resolve returns where the item is now, or -1.
func (known places) resolve(place int, items []any, index int) (int, error) {
	l := known[place]
	var names []string
	if l != nil {
		names = namesBy(l.key, items)
	}
	if names == nil {
		if fresh := layoutOf(items); fresh != nil && index < len(items) {
			known[place] = fresh
		}
		return index, nil
	}
	want, longer := l.names[index], len(names) > len(l.names)
	strange := slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(l.names, name) })
	switch {
	case l.doubt != nil:
		return -1, l.doubt
	case !strange:
		l.settled = l.settled || len(names) == len(l.names)
	case index >= len(names):
	case longer && (names[index] == want || !l.settled), !namesMeasures(l.names) && !namesMeasures(names):
		// The earlier list lacked something, or these are serial numbers.
		l.names, l.settled = names, false
		return index, nil
	case names[index] != want && (longer || !l.settled):
		l.doubt = fmt.Errorf("item %d of the list is sometimes %s and sometimes %s; in from, replace the index by the one you mean, as in %s",
			index, excerpt(want), excerpt(names[index]), excerpt("["+l.key+"="+want+"]"))
		return -1, l.doubt
	}
	return slices.Index(names, want), nil
}

// layoutOf prefers a key that names measures. It returns nil if none names the items.
func layoutOf(items []any) *layout {
	var found *layout
	for _, key := range nameKeys {
		names := namesBy(key, items)
		if names != nil && (found == nil || namesMeasures(names) && !namesMeasures(found.names)) {
			found = &layout{key: key, names: names}
		}
	}
	return found
}

// namesBy returns each item's value for key, or nil unless all have one of their own.
func namesBy(key string, items []any) []string {
	const mostItems, longestName = 64, 128
	if len(items) > mostItems {
		return nil
	}
	var names []string
	for _, item := range items {
		name := node{value: node{value: item}.members()[key]}
		if !name.isSingle() || len(name.text()) > longestName || slices.Contains(names, name.text()) {
			return nil
		}
		names = append(names, name.text())
	}
	return names
}

func namesMeasures(names []string) bool {
	all := strings.ToLower(strings.Join(names, " "))
	return slices.ContainsFunc(measures, func(measure string) bool { return strings.Contains(all, measure) })
}
