package clock

import (
	"testing"
	"time"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "0.6s": 600 * time.Millisecond, "1h 30m": 90 * time.Minute, "1.5d": 36 * time.Hour, "1d12h": 36 * time.Hour, "36500d": MaxDuration,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("ParseDuration(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}
