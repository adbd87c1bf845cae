//go:build system

package torture

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

// figures is what a scenario measured over all its gateways.
type figures struct {
	title  string
	mu     sync.Mutex
	labels []string
	values map[string]int
}

func (f *figures) add(label string, n int) { f.update(label, func(old int) int { return old + n }) }

func (f *figures) most(label string, n int) {
	f.update(label, func(old int) int { return max(old, n) })
}

func (f *figures) count(label string, happened bool) {
	if happened {
		f.add(label, 1)
	} else {
		f.add(label, 0)
	}
}

func (f *figures) update(label string, change func(int) int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.values == nil {
		f.values = map[string]int{}
	}
	old, known := f.values[label]
	if !known {
		f.labels = append(f.labels, label)
	}
	f.values[label] = change(old)
}

// outcome keeps the figures of a gateway that gave up from passing for whole ones.
func (f *figures) outcome(t *testing.T) {
	switch {
	case t.Failed():
		f.add("gateways that FAILED", 1)
	case t.Skipped():
		f.add("gateways SKIPPED", 1)
	default:
		f.add("gateways that passed", 1)
	}
}

func (f *figures) String() string {
	if f.labels == nil {
		return ""
	}
	var text strings.Builder
	fmt.Fprintln(&text, f.title)
	for _, label := range f.labels {
		fmt.Fprintf(&text, "%9d  %s\n", f.values[label], label)
	}
	return text.String()
}
