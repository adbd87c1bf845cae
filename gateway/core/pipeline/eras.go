package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"roomgate/gateway/platform/logs"
	"roomgate/ordering"
)

const (
	maxEras = 32
	// stepGrace is how long a read that began before a step may take, and how
	// long a backlog may pause between two steps.
	stepGrace = time.Minute
	// firstHour is when sensors are expected to show that a clock is behind. A
	// step that comes later is more likely theirs to take back.
	firstHour = time.Hour
)

// era is a stretch of this run in which the time went evenly.
type era struct {
	from, to time.Duration
	// start is the stamp that its clock would have shown at uptime zero.
	start   ordering.Stamp
	trusted bool
}

// eras is how the time has been set in this run, the present last.
type eras struct {
	list []era
	// step is by how much it was set at stepAt.
	step, stepAt time.Duration
	// told and followed are how far sensors' stamps had put the time ahead when
	// that was last logged, and when readings were last moved along.
	told, followed time.Duration
	lines          logs.Throttle
}

// note begins an era if the time has stepped, and returns the one before.
func (e *eras) note(present era) (last era, stepped bool) {
	if len(e.list) == 0 {
		e.list = append(e.list, present)
	}
	last = e.list[len(e.list)-1]
	step := time.Duration(present.start - last.start)
	if step.Abs() < time.Second && last.trusted == present.trusted {
		return last, false
	}
	e.step, e.stepAt = step, present.from
	e.list[len(e.list)-1].to = present.from
	if len(e.list) >= maxEras { // A backlog moves the time in many steps, of which none lasts.
		shortest := slices.Index(e.list, slices.MinFunc(e.list, func(a, b era) int { return cmp.Compare(a.to-a.from, b.to-b.from) }))
		e.list = slices.Delete(e.list, shortest, shortest+1)
	}
	e.list = append(e.list, present)
	return last, true
}

// followClock notes each step of the time, and corrects what was stamped before
// one that is to be believed. It reports whether it has.
func (p *Pipeline) followClock(now ordering.Now) (restamped bool, err error) {
	e := p.eras
	last, stepped := e.note(era{now.Uptime, now.Uptime, p.machine.Time(now) - ordering.Stamp(now.Uptime), now.Trusted})
	if !now.Trusted {
		if stepped && last.trusted {
			p.config.Log.Warn(`the clock is no longer synchronised, so records that the gateway stamps say "clock":"unsynced"; check NTP with timedatectl`)
		}
		return p.followStamps(now, stepped && e.step <= -time.Minute)
	}
	if !stepped {
		return false, nil
	}
	step := e.step.Round(time.Second)
	defer func() { e.list, e.told, e.followed = e.list[len(e.list)-1:], 0, 0 }()
	if last.trusted {
		p.config.Log.Warn(fmt.Sprintf("the clock was stepped by %v", step))
		return false, nil
	}
	count, err := p.restamp(now, func(era) bool { return true })
	p.config.Log.Info(fmt.Sprintf("the clock is synchronised; it was off by %v, and %d readings go out again at their right times", step, count))
	return true, err
}

// followStamps logs what sensors' stamps do to the time, and takes the gateway's
// own readings along.
func (p *Pipeline) followStamps(now ordering.Now, wentBack bool) (restamped bool, err error) {
	e, present := p.eras, p.machine.Time(now)
	lead, steady := time.Duration(present-p.machine.OwnTime(now)), now.Uptime-e.stepAt >= stepGrace
	if (lead-e.told).Abs() >= time.Second && (e.told == 0 || lead < e.told || steady && lead-e.told >= time.Minute) {
		p.tellLead(present, lead)
	}
	if !wentBack && ((lead-e.followed).Abs() < time.Minute || lead > e.followed && !steady) {
		return false, nil
	}
	e.followed = lead
	start := present - ordering.Stamp(now.Uptime)
	// After a step that is shorter than the era, its readings would meet their
	// own copies. They are left for NTP, which overrules those.
	wrong := func(old era) bool {
		step, age := time.Duration(start-old.start), now.Uptime-old.from
		return !old.trusted && step.Abs() > age+stepGrace && (step < 0 || age < firstHour)
	}
	if !slices.ContainsFunc(e.list, wrong) {
		return false, nil
	}
	_, err = p.restamp(now, wrong)
	for i, old := range e.list {
		if wrong(old) {
			e.list[i].start = start
		}
	}
	return true, err
}

var errClockBehind = errors.New("the clock is not synchronised; enable NTP or set it, or correct the sensors' clocks if they are wrong")

func (p *Pipeline) tellLead(present ordering.Stamp, lead time.Duration) {
	news := fmt.Sprintf("most sensors' stamps are ahead of the clock, so the gateway's time is now %v ahead of it", lead.Round(time.Second))
	if lead < p.eras.told {
		news = fmt.Sprintf("the time that sensors' stamps gave no longer holds, so the gateway's time goes back to %v ahead of the clock", lead.Round(time.Second))
	}
	p.eras.told = lead
	p.eras.lines.Warn(p.config.Log, news+", at "+present.Time().Format(time.RFC3339), errClockBehind)
}

// ownStamp returns the stamp of a reading that the gateway has dated, or has
// yet to. One from just before a step of the time takes that step too.
func (p *Pipeline) ownStamp(now ordering.Now, given time.Time) ordering.Stamp {
	present := p.machine.Time(now)
	if given.IsZero() {
		return present
	}
	stamp, e := ordering.StampOf(given), p.eras
	if stepped := stamp + ordering.Stamp(e.step); now.Uptime-e.stepAt < stepGrace && e.step.Abs() > 2*stepGrace &&
		time.Duration(stepped-present).Abs() < time.Duration(stamp-present).Abs() {
		return stepped
	}
	return stamp
}
