package retry

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestBackoffGrowsToItsCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const first = 200 * time.Millisecond
		var b Backoff
		pause := func() time.Duration {
			began := time.Now()
			b.Wait(t.Context())
			return time.Since(began)
		}
		var pauses []time.Duration
		for range 100 {
			pauses = append(pauses, pause())
		}
		b.Reset()
		shortest, longest := slices.Min(pauses[10:]), slices.Max(pauses[10:])
		if pauses[0] > first || pause() > first || shortest < 6*time.Second || longest > 10*time.Second || shortest == longest {
			t.Errorf("pauses: %v", pauses)
		}
	})
}

func TestPausesDoubleUpToTheLimit(t *testing.T) {
	b := Backoff{First: time.Second, Longest: 5 * time.Second}
	if got := fmt.Sprint(b.Next(), b.Next(), b.Next(), b.Next(), b.After(1<<30)); got != "1s 2s 4s 5s 5s" {
		t.Errorf("got %s", got)
	}
}

func TestSleepEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		if err := Sleep(ctx, time.Hour); err == nil || time.Since(began) != time.Second {
			t.Errorf("%v after %v", err, time.Since(began))
		}
	})
}
