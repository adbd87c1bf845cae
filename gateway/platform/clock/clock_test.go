package clock

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestFastClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		origin, began := time.Date(2026, 3, 2, 8, 0, 0, 0, time.UTC), time.Now()
		c := Fast(origin, 300)
		if err := c.Sleep(t.Context(), 10*time.Minute); err != nil {
			t.Fatal(err)
		}
		if got, want := c.Read(), (Reading{origin.Add(10 * time.Minute), true, 10 * time.Minute}); got != want {
			t.Errorf("read %v, want %v", got, want)
		}
		if took := time.Since(began); took != 2*time.Second {
			t.Errorf("ten minutes took %v, want 2s", took)
		}
	})
}
