// Package warmup applies a sensor's `warmup` again when its driver finds that the
// device alone has restarted. The gateway applies it only after a start that it saw.
package warmup

import (
	"fmt"
	"time"

	"roomgate/drivers"
)

// Timer times one device's warm-up. The zero value has none.
type Timer struct {
	length    time.Duration
	restarted time.Time
}

// Read reads the key warmup.
func Read(settings drivers.Settings, fallback time.Duration) Timer {
	return Timer{length: settings.Duration("warmup", fallback)}
}

// Restart notes that the device has just restarted.
func (t *Timer) Restart() { t.restarted = time.Now() }

// RestartedWithin reports whether the last restart is less than d ago.
func (t *Timer) RestartedWithin(d time.Duration) bool { return time.Since(t.restarted) < d }

// Check returns [drivers.ErrNotReady] during the warm-up.
func (t *Timer) Check() error {
	if t.RestartedWithin(t.length) {
		return ErrRestarted
	}
	return nil
}

// ErrRestarted is why a device that is warming up again has no values.
var ErrRestarted = fmt.Errorf("%w: the sensor is starting up again; if that recurs, check its power supply", drivers.ErrNotReady)
