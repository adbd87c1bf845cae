package drivertest

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"roomgate/drivers"
)

// Context has a deadline well within the one that the gateway gives a call.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	t.Cleanup(cancel)
	return ctx
}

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
	if err := device.Start(Context(t)); err != nil {
		t.Fatalf("Start: %v", err)
	}
}

// WantValues reads device, and compares the outcome in the form of [Describe].
// Each of faults must be in the error of a channel.
func WantValues(t testing.TB, device drivers.Polled, want string, faults ...string) []drivers.Value {
	t.Helper()
	values, err := device.Read(Context(t))
	var channelErrors error
	for _, value := range values {
		channelErrors = errors.Join(channelErrors, value.Err)
		if !slices.ContainsFunc(device.Channels(), func(c drivers.Channel) bool { return c.Name == value.Channel }) {
			t.Errorf("Channels does not list %q", value.Channel)
		}
	}
	if got := Describe(values); err != nil || got != want {
		t.Fatalf("Read = %q, %v; want %q", got, errors.Join(err, channelErrors), want)
	}
	WantError(t, channelErrors, faults...)
	return values
}

// WantFailure reads device, which must fail so that the gateway restarts it.
func WantFailure(t testing.TB, device drivers.Polled, phrase string) {
	t.Helper()
	values, err := device.Read(Context(t))
	if values != nil || errors.Is(err, drivers.ErrNotReady) {
		t.Fatalf("Read = %v, %v; want a failure", values, err)
	}
	WantError(t, err, phrase)
}

// WantNotReady reads device, which must have no values and need no restart.
func WantNotReady(t testing.TB, device drivers.Polled) {
	t.Helper()
	if values, err := device.Read(Context(t)); values != nil || !errors.Is(err, drivers.ErrNotReady) {
		t.Fatalf("Read = %v, %v; want not ready", values, err)
	}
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

// WantRefusal checks that a driver finds one fault in keys, whose
// "key: message" starts with want.
func WantRefusal(t *testing.T, driver drivers.Driver, keys Keys, want string) {
	t.Helper()
	table := &Table{Keys: keys}
	device := driver.Configure(Setup(t, table))
	if len(device.Channels()) == 0 || len(table.Rejected) != 1 || !strings.HasPrefix(table.Rejected[0], want) {
		t.Errorf("%v: rejected %q, want %q", keys, table.Rejected, want)
	}
}

// Hex decodes bytes written as "FF 01". It panics on anything else.
func Hex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}
