package mhz19

import (
	"context"
	"slices"
	"time"

	"roomgate/drivers/internal/warmup"
	"roomgate/gateway/platform/retry"
)

const (
	// leap is the sensor's accuracy in ppm. A made-up value that is closer to the last does no harm.
	leap = 50
	// A sensor that has just leapt changes again within watchFor, which covers two
	// of its measurements. One that is warming up stands still.
	watchFor, watchEvery = 12 * time.Second, time.Second
	// highestStandIn bounds the values that units hold while they warm up, all near that of outdoor air.
	highestStandIn = 560
)

// startValues are those that units are known to send after power-on.
var startValues = []int{388, 400, 410, 500, 555, 1215}

// history is what tells a restart from a change of the air.
type history struct {
	// last is the value before, whether or not it was a reading, or 0.
	last int
	// disturbed is set by trouble on the line since then.
	disturbed bool
	// lively is set once the sensor has shown the small steps of a measurement.
	lively bool
}

func isStep(from, to int) bool { return from != to && max(from-to, to-from) <= leap }

// isSuspect reports whether a restart would explain ppm.
func (h history) isSuspect(ppm int) bool {
	known := slices.Contains(startValues, ppm)
	switch {
	case h.last == 0 || ppm == h.last:
		return false
	case isStep(h.last, ppm):
		return known && h.disturbed
	}
	return known || h.disturbed || h.lively && ppm <= highestStandIn
}

// measure notes in the history what the line showed.
func (d *device) measure(ctx context.Context) (measurement, error) {
	m, err := readMeasurement(ctx, d.port, attempts)
	d.disturbed = d.disturbed || m.Disturbed || err != nil
	return m, err
}

// measureReady returns a measurement unless the sensor is starting up.
func (d *device) measureReady(ctx context.Context) (measurement, error) {
	m, err := d.measure(ctx)
	if err != nil {
		return m, err
	}
	restarted := m.Booting
	if !restarted && d.isSuspect(m.PPM) {
		restarted = true
		if d.lively && d.withhold(m) == nil {
			if m, restarted, err = d.watch(ctx, m); err != nil {
				return m, err
			}
		}
	}
	if restarted && (d.disturbed || d.withhold(m) == nil) {
		d.warmup.Restart()
		d.settingLost = true
	}
	if err = d.withhold(m); m.Booting {
		err = warmup.ErrRestarted
	}
	d.history = history{last: m.PPM, lively: d.lively || err == nil && isStep(d.last, m.PPM)}
	return m, err
}

// withhold fails during a warm-up. A known start value outlasts a `warmup` that is too short.
func (d *device) withhold(m measurement) error {
	if slices.Contains(startValues, m.PPM) && d.warmup.RestartedWithin(defaultWarmup) {
		return warmup.ErrRestarted
	}
	return d.warmup.Check()
}

// watch waits for a suspect value to move as a measurement does.
func (d *device) watch(ctx context.Context, suspect measurement) (m measurement, restarted bool, err error) {
	m = suspect
	for end := time.Now().Add(watchFor); m.PPM == suspect.PPM && time.Now().Before(end); {
		if err := retry.Sleep(ctx, watchEvery); err != nil {
			return m, false, err
		}
		if m, err = d.measure(ctx); err != nil {
			return m, false, err
		}
	}
	moved := isStep(suspect.PPM, m.PPM) && !m.Booting && !slices.Contains(startValues, m.PPM)
	return m, !moved, nil
}
