package clock

import "time"

const (
	// ceiling is where the kernel puts both error figures at boot and whenever
	// the clock is set.
	ceiling = 16 * time.Second
	// errorGrowth is what the kernel adds to the maximum error each second.
	errorGrowth = 500 * time.Microsecond
	// ntpdStart is what ntpd, and ntpsec before 1.2.5, write into both figures
	// before they have reached a server: the ceiling, in the wrong unit.
	ntpdStart = 16 * time.Microsecond

	// holdover is how long a clock stays good without its time service. A poor
	// crystal, at 100 ppm, is then still within the default max_ahead.
	holdover = 30 * 24 * time.Hour
	askEvery = 100 * time.Millisecond
)

// kernelErrors is what the kernel knows of its clock. Its STA_UNSYNC flag adds
// nothing, and chrony leaves that set unless it is to write the RTC.
type kernelErrors struct {
	// maximum grows from each update by a time service, up to the ceiling.
	maximum time.Duration
	// estimated stays as the service left it.
	estimated time.Duration
}

// isPlaceholder tells ntpd's start from a true estimate of 16 µs by the
// maximum, which has grown from the same number.
func (k kernelErrors) isPlaceholder() bool {
	return k.estimated == ntpdStart && (k.maximum >= ceiling || k.maximum%errorGrowth == ntpdStart)
}

// trust follows whether the wall clock is right: from a time service's update
// until the clock is set by other means, or has run on alone for too long.
type trust struct {
	ask func() kernelErrors
	// boot is the wall time at running time zero, which only a step changes.
	boot time.Time
	// Both are running times.
	askAgain, until time.Duration
}

func (t *trust) at(wall time.Time, running time.Duration) bool {
	boot := wall.Add(-running)
	if boot.Sub(t.boot).Abs() >= time.Second {
		t.askAgain, t.until = 0, 0
	}
	t.boot = boot
	if running >= t.askAgain {
		t.askAgain = running + askEvery
		// An estimate beside a maximum at its ceiling is from a service that has
		// lost its servers, maybe before this program began.
		if k := t.ask(); !k.isPlaceholder() && (k.maximum < ceiling || k.estimated < ceiling && t.until == 0) {
			t.until = running + holdover
		}
	}
	return running < t.until
}
