package ingest

import (
	"slices"
	"sort"
	"strings"
)

// matcher finds the filters for a topic by binary search, as there may be
// thousands. They are sorted, so those that begin with the same levels lie together.
type matcher []indexedFilter

type indexedFilter struct {
	// levels is the filter with a slash after its last level too.
	levels string
	index  int
}

func newMatcher(filters []string) matcher {
	m := make(matcher, len(filters))
	for i, filter := range filters {
		m[i] = indexedFilter{filter + "/", i}
	}
	slices.SortFunc(m, func(a, b indexedFilter) int { return strings.Compare(a.levels, b.levels) })
	return m
}

// match returns, rising, the index of each filter that matches a topic, or all
// that another filter does.
func (m matcher) match(topic string) []int {
	if strings.HasPrefix(topic, "$") { // Wildcards do not reach the broker's own topics.
		m = m.with(0, "$")
	}
	found := m.search(nil, 0, topic+"/")
	slices.Sort(found)
	return found
}

// search takes filters whose first bytes have matched all but the rest of a topic.
func (m matcher) search(found []int, matched int, rest string) []int {
	if len(m) == 0 {
		return found
	}
	for _, filter := range m.with(matched, "#/") {
		found = append(found, filter.index)
	}
	switch level := rest[:strings.IndexByte(rest, '/')+1]; level {
	case "":
		for ; len(m) > 0 && len(m[0].levels) == matched; m = m[1:] {
			found = append(found, m[0].index)
		}
	case "#/":
	default:
		rest = rest[len(level):]
		found = m.with(matched, "+/").search(found, matched+len("+/"), rest)
		if level != "+/" {
			found = m.with(matched, level).search(found, matched+len(level), rest)
		}
	}
	return found
}

// with returns the filters that go on with text, after the bytes that all share.
func (m matcher) with(shared int, text string) matcher {
	m = m[sort.Search(len(m), func(i int) bool { return m[i].levels[shared:] >= text }):]
	return m[:sort.Search(len(m), func(i int) bool { return !strings.HasPrefix(m[i].levels[shared:], text) })]
}

// unshared replaces each shared subscription, $share/GROUP/FILTER, by its filter.
func unshared(filters []string) []string {
	plain := slices.Clone(filters)
	for i, filter := range filters {
		if rest, shared := strings.CutPrefix(filter, "$share/"); shared {
			_, plain[i], _ = strings.Cut(rest, "/")
		}
	}
	return plain
}

// broadest leaves out filters that repeat or lie within another, since a broker
// may send a message once for each subscription that matches it.
func broadest(filters []string) []string {
	unique := slices.Compact(slices.Sorted(slices.Values(filters)))
	m := newMatcher(unique)
	return slices.DeleteFunc(unique, func(filter string) bool { return len(m.match(filter)) > 1 })
}
