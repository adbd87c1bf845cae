package codec

import (
	"slices"
	"testing"
	"time"

	"roomgate/ordering"
)

func TestValuesComeBackAndACutIsNoticed(t *testing.T) {
	want := []ordering.Value{{Quantity: "co2", Stamp: 90, Number: 612.5, Held: true}, {Quantity: "light", Stamp: 110, Delay: time.Second, Unsynced: true}}
	whole := AppendValues(nil, want, 100)
	for end := range len(whole) + 1 {
		d := Decoder{Rest: whole[:end]}
		if got := d.Values(100); d.Bad != (end < len(whole)) || !d.Bad && !slices.Equal(got, want) {
			t.Errorf("%d of %d bytes gave %+v, bad: %t", end, len(whole), got, d.Bad)
		}
	}
}

func TestADurationThatOverflowsIsRefused(t *testing.T) {
	for seconds, want := range map[int64]time.Duration{300: 5 * time.Minute, -1: -time.Second, 1 << 40: 0} {
		d := Decoder{Rest: AppendInt(nil, seconds)}
		if got := d.Duration(time.Second); got != want || d.Bad != (want == 0) {
			t.Errorf("%d seconds gave %v, bad: %t", seconds, got, d.Bad)
		}
	}
}
