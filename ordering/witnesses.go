package ordering

import (
	"slices"
	"time"
)

// claimStep is the least change in a device's offset worth a new count.
const claimStep = time.Second

// witnesses works out the time from the sensors' stamps, for a gateway whose
// own clock runs behind. A claim is the stamp that a device's clock would have
// shown at uptime zero, so that steps of the gateway's clock do not touch it.
type witnesses struct {
	// tolerance is how far apart two claims may be and still agree.
	tolerance time.Duration
	claims    map[DeviceID]Stamp
	agreed    Stamp
}

// time returns the later of the gateway's clock and the agreed one.
func (w *witnesses) time(now Now) Stamp {
	if now.Trusted || w.agreed == never {
		return now.Wall
	}
	return max(now.Wall, w.agreed.add(now.Uptime))
}

// hear takes a device's stamp, and reports whether that moved the time. It
// takes two devices, and more than half of those that have been heard.
func (w *witnesses) hear(now Now, device DeviceID, stamp Stamp) bool {
	claim, current := stamp.add(-now.Uptime), w.time(now).add(-now.Uptime)
	if known, ok := w.claims[device]; ok && claim.sub(known).Abs() < claimStep {
		return false
	}
	w.claims[device] = claim
	if claim.sub(current) < claimStep {
		return false
	}
	var near []Stamp
	for _, other := range w.claims {
		if other.sub(claim).Abs() <= w.tolerance {
			near = append(near, other)
		}
	}
	needed := max(2, len(w.claims)/2+1)
	if len(near) < needed {
		return false
	}
	slices.Sort(near)
	agreed := near[len(near)-needed]
	if agreed <= current {
		return false
	}
	w.agreed = agreed
	return true
}
