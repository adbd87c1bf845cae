package ingest

import (
	"slices"
	"sort"
	"strings"
)

// wildcards are filters in sorted order, where those that begin with the same
// levels lie together.
type wildcards []wildcard

type wildcard struct {
	// levels is the filter with a slash after its last level too.
	levels string
	index  int
}

// wildcardsOf leaves out the filters that have no wildcard.
func wildcardsOf(filters []string) (all wildcards) {
	for i, filter := range filters {
		if hasWildcard(filter) {
			all = append(all, wildcard{filter + "/", i})
		}
	}
	slices.SortFunc(all, func(a, b wildcard) int { return strings.Compare(a.levels, b.levels) })
	return all
}

// covering appends the index of each filter that matches a topic, or all that
// another filter does.
func (w wildcards) covering(found []int, topic string) []int {
	if strings.HasPrefix(topic, "$") { // Wildcards do not reach the broker's own topics.
		w = w.with(0, "$")
	}
	if len(w) == 0 {
		return found
	}
	return w.search(found, 0, topic+"/")
}

// search takes filters whose first bytes have matched all but the rest of a topic.
func (w wildcards) search(found []int, matched int, rest string) []int {
	if len(w) == 0 {
		return found
	}
	for _, filter := range w.with(matched, "#/") {
		found = append(found, filter.index)
	}
	switch level := rest[:strings.IndexByte(rest, '/')+1]; level {
	case "":
		for ; len(w) > 0 && len(w[0].levels) == matched; w = w[1:] {
			found = append(found, w[0].index)
		}
	case "#/":
	default:
		rest = rest[len(level):]
		found = w.with(matched, "+/").search(found, matched+len("+/"), rest)
		if level != "+/" {
			found = w.with(matched, level).search(found, matched+len(level), rest)
		}
	}
	return found
}

// with returns the filters that go on with text, after the bytes that all share.
func (w wildcards) with(shared int, text string) wildcards {
	w = w[sort.Search(len(w), func(i int) bool { return w[i].levels[shared:] >= text }):]
	return w[:sort.Search(len(w), func(i int) bool { return !strings.HasPrefix(w[i].levels[shared:], text) })]
}
