package mqtttest

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Inbox collects events from any goroutine, for a test to wait on.
type Inbox[T any] struct {
	t     testing.TB
	mu    sync.Mutex
	items []T
	grown chan struct{}
}

// NewInbox returns an empty inbox.
func NewInbox[T any](t testing.TB) *Inbox[T] { return &Inbox[T]{t: t} }

// Add appends an item.
func (in *Inbox[T]) Add(item T) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.items = append(in.items, item)
	if in.grown != nil {
		close(in.grown)
		in.grown = nil
	}
}

// All returns what has arrived so far.
func (in *Inbox[T]) All() []T {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.items)
}

// Wait returns all that has arrived, once that is at least n items.
func (in *Inbox[T]) Wait(n int) []T {
	in.t.Helper()
	return in.Until(func(items []T) bool { return len(items) >= n })
}

// Until returns all that has arrived, once done is content with it.
func (in *Inbox[T]) Until(done func([]T) bool) []T {
	in.t.Helper()
	deadline := time.After(Patience)
	for {
		in.mu.Lock()
		if in.grown == nil {
			in.grown = make(chan struct{})
		}
		items, grown := slices.Clip(in.items), in.grown
		in.mu.Unlock()
		if done(items) {
			return items
		}
		select {
		case <-grown:
		case <-deadline:
			in.t.Fatalf("still waiting after %d items; the last: %.3000s", len(items), fmt.Sprintf("%+v", items[max(len(items)-10, 0):]))
		}
	}
}

// Lines collects what is written to it, a line a write, such as a log.
type Lines struct{ Inbox[string] }

// NewLines returns an empty collection.
func NewLines(t testing.TB) *Lines { return &Lines{Inbox[string]{t: t}} }

func (l *Lines) Write(line []byte) (int, error) {
	l.Add(strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}

// Logger returns a logger that writes here.
func (l *Lines) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

// Await returns the first line that contains text, once there is one.
func (l *Lines) Await(text string) string {
	l.t.Helper()
	return containing(l.Until(func(lines []string) bool { return containing(lines, text) != nil }), text)[0]
}

// Count returns how many lines so far contain text.
func (l *Lines) Count(text string) int { return len(containing(l.All(), text)) }

func containing(lines []string, text string) (found []string) {
	for _, line := range lines {
		if strings.Contains(line, text) {
			found = append(found, line)
		}
	}
	return found
}

// Go runs a client until the test ends, or until stop is called. Stopping
// waits for run to return.
func Go(t testing.TB, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		run(ctx)
	}()
	stop = func() {
		cancel()
		select {
		case <-done:
		case <-time.After(Patience / 4): // less than any timeout of a client
			t.Error("still running after its context ended")
		}
	}
	t.Cleanup(stop)
	return stop
}
