package ingest

import (
	"slices"
	"strings"
)

// matcher finds the filters for a topic, without trying each.
type matcher struct {
	exact map[string][]int
	wild  wildcards
}

func newMatcher(filters []string) *matcher {
	m := &matcher{exact: map[string][]int{}}
	plain := make([]string, len(filters))
	for i, filter := range filters {
		if plain[i] = unshared(filter); !hasWildcard(plain[i]) {
			m.exact[plain[i]] = append(m.exact[plain[i]], i)
		}
	}
	m.wild = wildcardsOf(plain)
	return m
}

func (m *matcher) match(topic string) []int {
	exact := slices.Clip(m.exact[topic]) // so that append copies
	found := m.wild.covering(exact, topic)
	if len(found) > len(exact) {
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

// broadest leaves out filters that repeat or lie within another, since a broker
// may send a message once for each subscription that matches it.
func broadest(filters []string) []string {
	unique := slices.Compact(slices.Sorted(slices.Values(filters)))
	wild := wildcardsOf(unique)
	var kept []string
	for i, filter := range unique {
		if !slices.ContainsFunc(wild.covering(nil, filter), func(other int) bool { return other != i }) {
			kept = append(kept, filter)
		}
	}
	return kept
}
