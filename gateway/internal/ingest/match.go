package ingest

import (
	"slices"
	"strings"
)

// matcher finds the filters for a topic. Its cost grows only with the number
// of filters that have wildcards.
type matcher struct {
	exact map[string][]int
	wild  []wildcard
}

type wildcard struct {
	filter string
	index  int
}

func newMatcher(filters []string) *matcher {
	m := &matcher{exact: map[string][]int{}}
	for i, filter := range filters {
		if filter = unshared(filter); hasWildcard(filter) {
			m.wild = append(m.wild, wildcard{filter, i})
		} else {
			m.exact[filter] = append(m.exact[filter], i)
		}
	}
	return m
}

func (m *matcher) match(topic string) []int {
	found := slices.Clip(m.exact[topic]) // so that append copies
	exact := len(found)
	for _, w := range m.wild {
		if covers(w.filter, topic) {
			found = append(found, w.index)
		}
	}
	if len(found) > exact {
		slices.Sort(found)
	}
	return found
}

func hasWildcard(filter string) bool { return strings.ContainsAny(filter, "+#") }

// unshared returns the filter within a shared subscription, $share/GROUP/FILTER.
func unshared(filter string) string {
	if rest, shared := strings.CutPrefix(filter, "$share/"); shared {
		_, filter, _ = strings.Cut(rest, "/")
	}
	return filter
}

// covers reports whether filter matches a topic, or all that another filter does.
func covers(filter, other string) bool {
	if strings.HasPrefix(other, "$") && !strings.HasPrefix(filter, "$") {
		return false // Wildcards do not reach the broker's own topics.
	}
	for {
		want, filterRest, filterGoesOn := strings.Cut(filter, "/")
		level, otherRest, otherGoesOn := strings.Cut(other, "/")
		switch {
		case want == "#":
			return true
		case level == "#", want != "+" && want != level:
			return false
		case !otherGoesOn:
			return !filterGoesOn || filterRest == "#"
		case !filterGoesOn:
			return false
		}
		filter, other = filterRest, otherRest
	}
}

// broadest leaves out filters that repeat or lie within another, since a broker
// may send a message once for each subscription that matches it.
func broadest(filters []string) []string {
	unique := slices.Compact(slices.Sorted(slices.Values(filters)))
	wild := slices.DeleteFunc(slices.Clone(unique), func(f string) bool { return !hasWildcard(f) })
	return slices.DeleteFunc(unique, func(filter string) bool {
		return slices.ContainsFunc(wild, func(w string) bool { return w != filter && covers(w, filter) })
	})
}
