package ordering

import (
	"cmp"
	"slices"
	"time"
)

// MaxLead is how far sensors' stamps can move the time: beyond a summer's
// closure, and short of a wrong year.
const MaxLead = 180 * 24 * time.Hour

const (
	// jitter is the least change of a clock that is taken for one.
	jitter = time.Second
	// leastLead leaves a clock alone that sensors are only slightly ahead of.
	leastLead = time.Minute
	// agreement is how far apart two stamps may be and still agree. It lets a
	// backlog of slow sensors carry the time forward.
	agreement = 2 * time.Hour
	// A vote lapses once others have been heard for voteLife without it. A
	// silence of all, as when the broker is away, counts as longestSilence.
	voteLife       = 2 * time.Hour
	longestSilence = 10 * time.Minute
)

// consensus works out the time for a gateway whose own clock runs behind.
// Each clock is kept as its claim: the stamp that it would have shown at
// uptime zero. A claim that is not known is never.
type consensus struct {
	// tolerance is how far from a time a stamp may be and still confirm it.
	tolerance time.Duration
	// clock is the gateway's, floor a time known to have passed, and agreed the
	// later one that the votes give.
	clock, floor, agreed Stamp

	votes map[DeviceID]*vote
	// ranked holds the votes, the latest claim first.
	ranked []*vote
	// listened is for how long votes have been coming, up to the uptime lastVote.
	listened, lastVote time.Duration
	// unheard counts the sensors that have yet to send anything. Until hurried
	// is set, they and the stamps that waited count against a later time.
	unheard   int
	impatient bool
}

// vote is what one device's stamps say.
type vote struct {
	device DeviceID
	claim  Stamp
	// waited is set if the device's clock may well be later than its claim.
	waited bool
	// renewed is in listening time.
	renewed time.Duration
	// doubted is the uptime since which its stamps have been earlier, or forever.
	doubted time.Duration
}

func newConsensus(tolerance time.Duration) consensus {
	return consensus{tolerance: tolerance, clock: never, floor: never, agreed: never, votes: map[DeviceID]*vote{}}
}

// watch lets go of all else when the gateway's clock is trusted or has been
// set: whoever did that knows better.
func (w *consensus) watch(now Now) (stepped bool) {
	clock := now.Wall.add(-now.Uptime)
	stepped = w.clock != never && clock.sub(w.clock).Abs() >= jitter
	if stepped || now.Trusted {
		w.floor, w.agreed, w.ranked, w.impatient = never, never, nil, false
		clear(w.votes)
	}
	w.clock = clock
	return stepped
}

// own is the claim of the gateway without the sensors' say.
func (w *consensus) own() Stamp {
	if w.floor == never {
		return w.clock
	}
	return max(w.clock, w.floor)
}

func (w *consensus) present() Stamp {
	if w.agreed == never {
		return w.own()
	}
	return max(w.own(), w.agreed)
}

// addVote takes a device's stamp, and reports whether the votes need counting.
func (w *consensus) addVote(uptime time.Duration, reading Reading) (changed bool) {
	claim := reading.Stamp.add(-uptime)
	if lead := claim.sub(w.own()); lead > MaxLead || lead < -agreement {
		return false // An old reading or a clock that was never set says nothing of the present.
	}
	before := w.listened
	w.listened, w.lastVote = before+min(uptime-w.lastVote, longestSilence), uptime
	changed = w.listened/time.Minute != before/time.Minute && w.dropLapsed()

	v := w.votes[reading.StampedBy]
	switch {
	case v == nil:
		v = &vote{device: reading.StampedBy}
		w.votes[v.device] = v
	case claim.sub(v.claim).Abs() < jitter && (reading.Waited || !v.waited):
		v.renewed, v.doubted = w.listened, forever
		return changed
	case claim < v.claim && (reading.Waited || !w.retracts(uptime, v, claim)):
		return changed
	default:
		i := w.rank(v.claim)
		i += slices.Index(w.ranked[i:], v)
		w.ranked = slices.Delete(w.ranked, i, i+1)
	}
	v.claim, v.waited, v.renewed, v.doubted = claim, reading.Waited, w.listened, forever
	w.ranked = slices.Insert(w.ranked, w.rank(claim), v)
	return true
}

// retracts tells a device that has changed its mind from one whose reading was
// delayed: it confirms the gateway's own time, or keeps to earlier stamps.
func (w *consensus) retracts(uptime time.Duration, v *vote, earlier Stamp) bool {
	v.doubted = min(v.doubted, uptime)
	return v.claim.sub(earlier) <= w.tolerance || earlier.sub(w.own()).Abs() <= w.tolerance || uptime-v.doubted > w.tolerance
}

// rank returns how many votes are for a later claim.
func (w *consensus) rank(claim Stamp) int {
	i, _ := slices.BinarySearchFunc(w.ranked, claim, func(v *vote, claim Stamp) int { return cmp.Compare(claim, v.claim) })
	return i
}

func (w *consensus) dropLapsed() bool {
	before := len(w.ranked)
	w.ranked = slices.DeleteFunc(w.ranked, func(v *vote) bool {
		lapsed := w.listened-v.renewed > voteLife
		if lapsed {
			delete(w.votes, v.device)
		}
		return lapsed
	})
	return len(w.ranked) < before
}

// count moves the time as the votes say, and returns by how much.
func (w *consensus) count() time.Duration {
	before := w.present()
	least := max(before.add(jitter), w.own().add(min(leastLead, w.tolerance)))
	if claim, ok := w.majority(least, 2, !w.impatient); ok {
		w.agreed = claim
	} else if w.agreed != never && w.isOutvoted() {
		w.agreed, _ = w.majority(w.own().add(leastLead), 1, false)
	}
	return w.present().sub(before)
}

// majority returns the latest claim, from least on, that a quorum agrees on and
// fewer contradict. A claim that is far later does neither.
func (w *consensus) majority(least Stamp, quorum int, patient bool) (Stamp, bool) {
	if len(w.ranked) < quorum || w.ranked[quorum-1].claim < least {
		return never, false
	}
	liveAgainst, first := live(w.ranked), 0
	for i, v := range w.ranked[:w.rank(least-1)] {
		if !v.waited {
			liveAgainst--
		}
		// Only a live stamp is better evidence than those that waited.
		against := len(w.ranked) - i - 1
		if patient {
			against += w.unheard
		} else if !v.waited {
			against = liveAgainst
		}
		for w.ranked[first].claim.sub(v.claim) > agreement {
			first++
		}
		if agreeing := i - first + 1; agreeing >= quorum && agreeing > against {
			return v.claim, true
		}
	}
	return never, false
}

// isOutvoted reports whether the agreed time has lost its majority.
func (w *consensus) isOutvoted() bool {
	agreeing := w.rank(w.agreed.add(-max(w.tolerance, jitter)))
	against := live(w.ranked[agreeing:])
	return against > 0 && against >= agreeing
}

func live(votes []*vote) (n int) {
	for _, v := range votes {
		if !v.waited {
			n++
		}
	}
	return n
}
