// Package drivertest lets a driver's tests configure it without a TOML file, and
// call it as the gateway does. It knows no bus, and reports no unknown keys.
package drivertest

import (
	"fmt"
	"testing"
	"time"

	"roomgate/drivers"
)

// Keys holds values of the types that the getters return.
type Keys map[string]any

// Table implements drivers.Settings.
type Table struct {
	Keys Keys
	// Rejected holds "key: message" for each call of Reject.
	Rejected []string
}

// Setup returns a setup with a five-minute interval, UTC and buses of its own,
// which are closed when the test ends.
func Setup(t testing.TB, settings *Table, reads ...drivers.Read) drivers.Setup {
	buses := &drivers.Buses{}
	t.Cleanup(buses.Close)
	return drivers.Setup{Settings: settings, Reads: reads, Buses: buses, Interval: 5 * time.Minute, Timezone: time.UTC}
}

func get[T any](t *Table, key string, fallback T) T {
	if value, ok := t.Keys[key].(T); ok {
		return value
	}
	if t.Has(key) {
		t.Reject(key, "is a %T, not a %T", t.Keys[key], fallback)
	}
	return fallback
}

func (t *Table) Has(key string) bool                            { return t.Keys[key] != nil }
func (t *Table) String(key, fallback string) string             { return get(t, key, fallback) }
func (t *Table) Strings(key string, fallback []string) []string { return get(t, key, fallback) }
func (t *Table) Int(key string, fallback int) int               { return get(t, key, fallback) }
func (t *Table) Float(key string, fallback float64) float64     { return get(t, key, fallback) }
func (t *Table) Bool(key string, fallback bool) bool            { return get(t, key, fallback) }

func (t *Table) IsInt(key string) bool {
	_, ok := t.Keys[key].(int)
	return ok
}

func (t *Table) Texts(key string) map[string]string { return get[map[string]string](t, key, nil) }

func (t *Table) Duration(key string, fallback time.Duration) time.Duration {
	return get(t, key, fallback)
}

func (t *Table) Reject(key, format string, args ...any) {
	t.Rejected = append(t.Rejected, key+": "+fmt.Sprintf(format, args...))
}
