package sensors

import (
	"testing"
	"testing/synctest"
	"time"

	"roomgate/gateway/model/record"
)

func TestAPausedSensorIsNotReadAwaitedOrMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		toml := sensor("air", "'lab'", "warmup = '90s'") + sensor("neighbour", "'hall'", "")
		b := newRig(t, toml)
		pause := func(paused bool) {
			next := b.configure(toml)
			next.Find("air").Paused = paused
			next.TakeOver(b.set)
			b.set = next
		}
		b.runTo(2)
		pause(true)
		b.runTo(30)
		b.expectHealth(record.Paused, "resume_sensor")
		if through := b.excusedThrough("lab"); time.Until(through) < 24*time.Hour {
			t.Errorf("it is awaited after %v", through)
		}
		pause(false)
		if through := b.excusedThrough("lab"); through.After(time.Now()) {
			t.Errorf("it is not awaited until %v", through)
		}
		b.runTo(32)
		b.expect("lab", 2, 31, 32)
		b.expectJournal()
		if starts := b.chips["neighbour"].starts; starts != 1 {
			t.Errorf("its neighbour on the bus was started %d times", starts)
		}
	})
}
