package drivers

import "time"

// Settings is one table of the configuration.
//
// A getter returns its fallback when the key is absent or of the wrong type,
// and reports the latter with file and line. A key that nothing asked for is
// reported as unknown, so ask for every key, whatever else is wrong.
type Settings interface {
	Has(key string) bool
	String(key, fallback string) string
	Strings(key string, fallback []string) []string
	Int(key string, fallback int) int
	Float(key string, fallback float64) float64
	Bool(key string, fallback bool) bool
	Duration(key string, fallback time.Duration) time.Duration
	// Reject reports a bad or missing key. The message gives the cause and
	// the fix; file, line, sensor and key are put before it.
	Reject(key, format string, args ...any)
}
