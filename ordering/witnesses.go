package ordering

import "time"

const (
	// claimStep is the least change of a clock that is taken for one.
	claimStep = time.Second
	// agreement is how far apart two stamps may be and still bear each other
	// out. It lets a backlog of slow sensors carry the time forward.
	agreement = 2 * time.Hour
)

// witnesses works out the time for a gateway whose own clock runs behind.
// Each clock is kept as its claim: the stamp that it would have shown at
// uptime zero. A claim that is not known is never.
type witnesses struct {
	// tolerance is how far from the present a stamp may be and still confirm it.
	tolerance time.Duration
	claims    map[DeviceID]Stamp
	// own is the gateway's clock, floor a time known to have passed, and
	// agreed what the devices have borne out.
	own, floor, agreed Stamp
}

// watch lets go of all else when the gateway's clock is trusted or has been
// set: whoever did that knows better.
func (w *witnesses) watch(now Now) (stepped bool) {
	own := now.Wall.add(-now.Uptime)
	if stepped = w.own != never && own.sub(w.own).Abs() >= claimStep; stepped || now.Trusted {
		w.floor, w.agreed = never, never
		clear(w.claims)
	}
	w.own = own
	return stepped
}

func (w *witnesses) time(now Now) Stamp { return later(now, max(w.floor, w.agreed)) }

func later(now Now, claim Stamp) Stamp {
	if claim == never {
		return now.Wall
	}
	return max(now.Wall, claim.add(now.Uptime))
}

// hear takes a device's stamp, and reports whether that moved the time. Two
// devices move it to the earlier of their stamps. For a leap, those that agree
// must also outnumber those that confirm the present.
func (w *witnesses) hear(now Now, device DeviceID, stamp Stamp) bool {
	claim, present := stamp.add(-now.Uptime), w.time(now).add(-now.Uptime)
	if known, ok := w.claims[device]; ok && claim.sub(known).Abs() < claimStep {
		return false
	}
	w.claims[device] = claim
	if claim.sub(present) < claimStep {
		return false
	}
	agreed, agreeing, confirming := never, 1, 0
	for other, theirs := range w.claims {
		switch {
		case other == device:
		case theirs > present && theirs.sub(claim).Abs() <= agreement:
			agreed = max(agreed, min(theirs, claim))
			agreeing++
		case theirs.sub(present).Abs() <= w.tolerance:
			confirming++
		}
	}
	if agreed == never || agreed.sub(present) > agreement && agreeing <= confirming {
		return false
	}
	w.agreed = agreed
	return true
}
