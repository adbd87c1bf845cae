package serialtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"roomgate/drivers"
)

// Describe writes values as "co2=544 temperature=!", with "!" for a failure.
func Describe(values []drivers.Value) string {
	var words []string
	for _, value := range values {
		if value.Err != nil {
			words = append(words, fmt.Sprintf("%s=!", value.Channel))
		} else {
			words = append(words, fmt.Sprintf("%s=%v", value.Channel, value.Number))
		}
	}
	return strings.Join(words, " ")
}

// Start fails the test unless device starts.
func Start(t testing.TB, device drivers.Polled) {
	t.Helper()
	if err := device.Start(t.Context()); err != nil {
		t.Fatalf("Start: %v", err)
	}
}

// WantValues reads device, and compares the outcome in the form of [Describe].
func WantValues(t testing.TB, device drivers.Polled, want string) []drivers.Value {
	t.Helper()
	values, err := device.Read(t.Context())
	if got := Describe(values); err != nil || got != want {
		t.Fatalf("Read = %q, %v; want %q", got, err, want)
	}
	return values
}

// WantError fails the test unless err holds all the phrases.
func WantError(t testing.TB, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("error = %v; want one with %q", err, phrase)
		}
	}
}

// WantRejected fails the test unless there is just one rejection, which holds
// the phrase, or none if the phrase is empty.
func WantRejected(t testing.TB, rejected []string, phrase string) {
	t.Helper()
	if phrase == "" && len(rejected) == 0 {
		return
	}
	if phrase == "" || len(rejected) != 1 || !strings.Contains(rejected[0], phrase) {
		t.Errorf("rejected %q; want %q", rejected, phrase)
	}
}

// WantSent compares the requests since the last look at them.
func (w *Wire) WantSent(t testing.TB, want ...string) {
	t.Helper()
	if got := w.Sent(); !slices.Equal(got, want) {
		t.Errorf("sent %q; want %q", got, want)
	}
}
