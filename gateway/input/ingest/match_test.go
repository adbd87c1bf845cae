package ingest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"roomgate/gateway/config"
)

func TestMatch(t *testing.T) {
	m := newMatcher(unshared([]string{"a/#", "a/b", "+/b", "a/b", "#", "a/+/c", "$share/g/x/y", "$SYS/#"}))
	for topic, want := range map[string][]int{
		"a/b": {0, 1, 2, 3, 4}, "a": {0, 4}, "a//c": {0, 4, 5}, "a/b/c/d": {0, 4}, "/b": {2, 4},
		"ab": {4}, "x/y": {4, 6}, "$SYS/b": {7}, "$other": nil,
	} {
		for range 2 { // The first match must not disturb the second.
			if got := m.match(topic); !slices.Equal(got, want) {
				t.Errorf("match(%q) = %v, want %v", topic, got, want)
			}
		}
	}
}

func TestBroadest(t *testing.T) {
	for filters, want := range map[string]string{
		"a/b a/b": "a/b", "a/b a/+ a/+/c": "a/+ a/+/c", "a/+ a a/#": "a/#", "a/+/c a/b/+": "a/+/c a/b/+",
		"# $SYS/a +/b": "# $SYS/a", "a/+ a/+/#": "a/+/#",
		"# +/#": "#",
	} {
		if got := strings.Join(broadest(strings.Fields(filters)), " "); got != want {
			t.Errorf("broadest(%s) = %s, want %s", filters, got, want)
		}
	}
}

func TestFiltersForATopicAllMatchIt(t *testing.T) {
	for topic, some := range map[string]string{
		"in/lab/co2": "in/lab/co2 in/+/co2 in/# # +/+/+ in/lab/co2/#", "$SYS/a": "$SYS/#", "/a/": "/a/ +/+/+",
		"a/b/c/d/e/f/g/h/i": "a/b/c/d/e/f/g/h/i a/+/c/#",
	} {
		filters := filtersFor(topic)
		for _, filter := range filters {
			if !covers(filter, topic) {
				t.Errorf("%q does not match %q, and might be in use", filter, topic)
			}
		}
		for filter := range strings.FieldsSeq(some) {
			if !slices.Contains(filters, filter) || len(filters) > 200 {
				t.Errorf("%q: want %q among at most 200, got %q", topic, filter, filters)
			}
		}
	}
}

func TestACL(t *testing.T) {
	got := ACL(config.Ingest{}, []string{"in/+", "in/a", "$share/g/b"})
	if want := []string{"topic read b", "topic read in/+"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkMatch(b *testing.B) {
	for _, sensors := range []int{10, 1000} {
		filters := make([]string, sensors)
		for i := range filters {
			filters[i] = fmt.Sprintf("in/room-%d/co2", i)
		}
		m := newMatcher(filters)
		b.Run(fmt.Sprint(sensors), func(b *testing.B) {
			for b.Loop() {
				m.match("in/room-7/co2")
			}
		})
	}
}
