// Package shift finds head counts that are out of step with a room's sensors,
// as a wrong clock or time zone leaves them.
//
// It finds one shift that holds for most of the rows, from half an hour to 14
// hours either way. It uses neither the estimator nor the time of day, which a
// wrong zone would mislead too. Where the rows leave doubt, it finds nothing.
package shift

import (
	"slices"
	"time"

	"roomgate/gateway/core/occupancy"
	"roomgate/gateway/model/record"
)

// Shift is how far the head counts are from the sensors.
type Shift struct {
	// Late is how long after the readings the head counts show the same thing.
	// It is negative if they are early.
	Late time.Duration
	// Against are the quantities that show the shift. InStep are any that agree
	// with the head counts as they are, and so have the same clock.
	Against, InStep []record.Quantity
}

const (
	// reach is a little more than the widest shift, so that its peak is whole.
	reach = 14*time.Hour + 30*time.Minute
	// slack is how far from zero the best fit may lie without a clock being wrong.
	slack = 20 * time.Minute
	// peakWidth is how far from the best fit others are good for the same reason.
	peakWidth = 45 * time.Minute
	// leastFit is the weakest fit that means anything, and leastLead how far it
	// must be ahead of no shift and of any other.
	leastFit, leastLead = 0.3, 0.05
	// A shift is held against none on leastDays or more, and its mean gain must be
	// leastT standard errors.
	leastDays, leastT = 3, 2
	// leastProof is the fit times the root of those days, as a few may fit by chance.
	leastProof = 0.8
)

// followers are the quantities that rise when people come. Power is left out, as loads run on timers.
var followers = []record.Quantity{record.CO2, record.Light, record.Motion, record.Presence, record.Sound, record.WiFiDevices}

// Find compares the rows' head counts with their readings. The rows are in order.
func Find(rows []occupancy.Row, interval time.Duration) (Shift, bool) {
	if len(rows) == 0 {
		return Shift{}, false
	}
	c := compare(newGrid(rows, interval))
	// Lights may follow a timer or the sun, but CO2 comes from people. So it is
	// also asked alone, as its clock may be the wrong one, and it has a veto.
	lag, found := c.shifted(c.signals)
	if !found && len(c.signals) > 1 && c.signals[0].quantity == record.CO2 {
		lag, found = c.shifted(c.signals[:1])
	}
	if !found {
		return Shift{}, false
	}
	var s Shift
	var against []signal
	for _, sig := range c.signals {
		switch own := c.bestLag(sig); {
		case c.duration(own).Abs() <= slack && sig.fits[own] >= leastFit && sig.fits[lag] < sig.fits[own]/2:
			s.InStep = append(s.InStep, sig.quantity)
		case sig.fits[lag] > sig.fits[0]:
			against, s.Against = append(against, sig), append(s.Against, sig.quantity)
		}
	}
	// Zones differ by half hours, and the fit is only good to ten minutes or so.
	// A tie is put down to the sensors being slow.
	s.Late = (time.Minute - c.duration(c.bestLag(against...))).Round(30 * time.Minute)
	if s.Late == 0 || slices.Contains(s.InStep, record.CO2) {
		return Shift{}, false
	}
	return s, true
}
