package ordering

import (
	"slices"
	"time"
)

const (
	// CadenceStamps is how many of its latest reports a sensor is judged by.
	CadenceStamps = 6
	// usualSilence is how long a sensor that reports on change may be quiet. Most
	// send at least hourly, and some every two hours.
	usualSilence = 2*time.Hour + 10*time.Minute
	// longestFor is how long such a sensor's longest gap is remembered.
	longestFor = 3 * 24 * time.Hour
	// disorderFor is for how many reports a gap may be a reading on its way, after
	// one has come out of order.
	disorderFor = 24
)

// Cadence is what a sensor's stamps have shown of when it reports. The zero
// value knows nothing.
type Cadence struct {
	// Stamps holds its latest Count reports, rising.
	Stamps [CadenceStamps]Stamp
	Count  int
	// Every is the gap of a sensor that reports at even ones.
	Every time.Duration
	// Longest is that of a sensor that does not, as of LongestAt. Uneven is when
	// it last showed so.
	Longest           time.Duration
	LongestAt, Uneven Stamp
	Disorder          int
}

// Known reports whether there have been enough reports to tell.
func (c *Cadence) Known() bool { return c.Every > 0 || c.Longest > 0 }

// learn takes a reading's stamp, and gives the sensor the hold that follows.
func (m *Machine) learn(now Now, r *room, s *sensor, stamp Stamp) {
	c := &s.Cadence
	if c.Count > 0 && c.newest().sub(now.Wall) > m.config.MaxAhead { // The time has gone back.
		c.Count, c.LongestAt, c.Uneven = 0, stamp, stamp
	}
	if !c.add(stamp, r.burst()) {
		return
	}
	// In a backlog, and within the timeout, a gap may yet be filled.
	punctual := now.Wall.sub(stamp) <= r.interval+r.timeout
	if punctual && c.Count >= 3 && (c.Count == CadenceStamps || c.newest().sub(c.Stamps[0]) >= r.timeout-r.interval) {
		c.judge(r.interval)
	}
	s.hold, s.awaited = r.holdFor(s)
	if s.Standing != nil && !s.Standing.Counted && !r.stands(s, r.following()) {
		m.reviseStanding(now, r, s)
	}
}

// burst is the time within which readings are one report.
func (r *room) burst() time.Duration { return min(r.interval/50, 2*time.Second) }

func (c *Cadence) newest() Stamp { return c.Stamps[c.Count-1] }

// add reports false for a stamp that is of no news.
func (c *Cadence) add(stamp Stamp, burst time.Duration) bool {
	stamps := c.Stamps[:c.Count]
	i, _ := slices.BinarySearch(stamps, stamp.add(-burst))
	switch {
	case i < c.Count && stamps[i].sub(stamp) <= burst, i == 0 && c.Count == CadenceStamps:
		return false
	case i < c.Count:
		c.Disorder = disorderFor
	default:
		c.Disorder = max(c.Disorder-1, 0)
	}
	if c.Count == CadenceStamps {
		stamps, i = slices.Delete(stamps, 0, 1), i-1
	}
	c.Count = len(slices.Insert(stamps, i, stamp))
	return true
}

// judge tells even gaps from uneven ones. Since a sensor that reports on change
// can be even for a while, it takes long to be believed.
func (c *Cadence) judge(interval time.Duration) {
	var all [CadenceStamps - 1]time.Duration
	gaps := all[:c.Count-1]
	for i := range gaps {
		gaps[i] = c.Stamps[i+1].sub(c.Stamps[i])
	}
	last := gaps[len(gaps)-1]
	if last == c.Every {
		return
	}
	slices.Sort(gaps)
	usual := gaps[(len(gaps)-1)/2]
	even := isEven(gaps, usual, interval) && (!isSlow(c.Every, interval) || usual >= c.Every*2/3)
	switch {
	case c.Disorder > 0 && even && !isSlow(usual, interval):
		c.Every, c.Longest = usual, 0
	case c.Longest > 0:
		c.noteGap(last)
		if !even {
			c.Uneven = c.newest()
		} else if c.newest().sub(c.Uneven) >= max(3*c.Longest, 12*usual, 12*interval) {
			c.Every, c.Longest = usual, 0
		}
	case c.Disorder > 0:
	case even:
		c.Every = usual
	default:
		c.Every, c.Uneven = 0, c.newest()
		c.noteGap(gaps[len(gaps)-1])
	}
}

// noteGap believes a very long one only in part, as it may be an outage.
func (c *Cadence) noteGap(gap time.Duration) {
	if c.newest().sub(c.LongestAt) > longestFor {
		c.Longest, c.LongestAt = c.Longest/2, c.newest()
	}
	if gap >= c.Longest {
		c.Longest, c.LongestAt = min(gap, 2*max(c.Longest, usualSilence)), c.newest()
	}
}

func isSlow(gap, interval time.Duration) bool { return gap > interval*3/2 }

// isEven reports whether most gaps are about the usual one.
func isEven(gaps []time.Duration, usual, interval time.Duration) bool {
	tolerance := usual/50 + min(time.Second, interval/2)
	if len(gaps) == CadenceStamps-1 && !isSlow(usual, interval) {
		tolerance = max(tolerance, usual/4)
	}
	near := 0
	for _, gap := range gaps {
		// Among the first few, one lost report must not decide.
		if (gap-usual).Abs() <= tolerance || len(gaps) == 2 && (gap-2*usual).Abs() <= tolerance {
			near++
		}
	}
	return 2*near > len(gaps)
}

// holdFor returns how long the sensor's last value stands, and whether it is
// awaited in the slots in which that does not.
func (r *room) holdFor(s *sensor) (hold time.Duration, awaited bool) {
	c := &s.Cadence
	switch {
	case !s.Learns:
		return s.Hold, s.Hold == 0
	case c.Longest > 0:
		return max(min(usualSilence, 200*c.Longest), c.Longest*5/4, 2*r.interval), false
	case isSlow(c.Every, r.interval):
		return c.Every * 9 / 4, false // It covers one lost report.
	case c.Every == 0 || c.Count == 0:
		return 0, true
	}
	// One that reports at about the interval skips a slot when its stamps cross
	// from one to the next.
	slot := r.slotOf(s, c.newest())
	next := slot.add(r.interval)
	if slot != c.newest() && r.slotOf(s, c.newest().add(c.Every+r.interval/20)) > next {
		return next.sub(c.newest()), true
	}
	return 0, true
}

// hasSkipped reports whether no report is missing between the sensor's newest and
// the slots that have gone.
func (r *room) hasSkipped(s *sensor) bool {
	c := &s.Cadence
	return c.Count >= 2 && r.slotOf(s, c.Stamps[c.Count-2]) <= r.last && c.newest().sub(c.Stamps[c.Count-2]) < c.Every*5/4
}

// hasMoreFor reports whether the sensor's next report is due to be part of a slot's aggregate.
func (r *room) hasMoreFor(s *sensor, slot Stamp) bool {
	c := &s.Cadence
	return s.Aggregate != Nearest && s.Learns && c.Every > 0 && c.Count > 0 && c.newest().add(c.Every) <= slot.add(r.burst())
}
