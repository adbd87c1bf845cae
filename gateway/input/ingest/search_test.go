package ingest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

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

func TestSearchFindsWhatTryingEachFilterDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	filters := make([]string, 500)
	for i := range filters {
		for range random.IntN(4) {
			filters[i] += []string{"a/", "a-b/", "/", "+/", "$a/"}[random.IntN(5)]
		}
		filters[i] += []string{"a", "a-b", "", "+", "#"}[random.IntN(5)]
	}
	m := newMatcher(filters)
	for _, other := range filters {
		var want []int
		for i, filter := range filters {
			if covers(filter, other) {
				want = append(want, i)
			}
		}
		if got := m.match(other); !slices.Equal(got, want) {
			t.Fatalf("%q is covered by %v, want %v", other, got, want)
		}
	}
}

func BenchmarkRouteOfWildcards(b *testing.B) {
	for _, sensors := range []int{2000, 20_000} {
		filters := make([]string, sensors)
		for i := range filters {
			filters[i] = fmt.Sprintf("application/+/device/%016x/event/up", i)
		}
		b.Run(fmt.Sprint(sensors), func(b *testing.B) {
			for b.Loop() {
				newRoute(filters, nil)
			}
		})
	}
}
