package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"roomgate/ordering"
	"roomgate/store"
)

const (
	maxEras = 32
	// maxRestamped bounds the memory that re-stamping takes.
	maxRestamped = 100_000
	// stepGrace is how long a read that began before a step may take.
	stepGrace = time.Minute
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
}

// followClock notes each step of the time, and once that can be trusted,
// corrects what was stamped before. It reports whether it has.
func (p *Pipeline) followClock(now ordering.Now) (restamped bool, err error) {
	e := p.eras
	present := era{now.Uptime, now.Uptime, p.machine.Time(now) - ordering.Stamp(now.Uptime), now.Trusted}
	if len(e.list) == 0 {
		e.list = append(e.list, present)
		return false, nil
	}
	last := e.list[len(e.list)-1]
	step := time.Duration(present.start - last.start)
	if step.Abs() < time.Second && last.trusted == present.trusted {
		return false, nil
	}
	e.step, e.stepAt = step, now.Uptime
	e.list[len(e.list)-1].to = now.Uptime
	if len(e.list) >= maxEras { // A backlog moves the time in many steps, of which none lasts.
		shortest := slices.Index(e.list, slices.MinFunc(e.list, func(a, b era) int { return cmp.Compare(a.to-a.from, b.to-b.from) }))
		e.list = slices.Delete(e.list, shortest, shortest+1)
	}
	e.list = append(e.list, present)
	if !present.trusted {
		return false, nil
	}
	defer func() { e.list = []era{present} }()
	if last.trusted {
		p.config.Log.Warn(fmt.Sprintf("the clock was stepped by %v", step.Round(time.Second)))
		return false, nil
	}
	count, err := p.restamp(now)
	p.config.Log.Info(fmt.Sprintf("the clock is synchronised; it was off by %v, and %d readings go out again at their right times", step.Round(time.Second), count))
	return true, err
}

// correct returns the right time for a stamp of an era that was not trusted.
func (e *eras) correct(stamp ordering.Stamp) (ordering.Stamp, bool) {
	for i := len(e.list) - 2; i >= 0; i-- {
		uptime := time.Duration(stamp - e.list[i].start)
		if !e.list[i].trusted && e.list[i].from-time.Second <= uptime && uptime <= e.list[i].to+time.Second {
			return e.list[len(e.list)-1].start + ordering.Stamp(uptime), true
		}
	}
	return stamp, false
}

// restamp moves what still waits, and takes what has gone out flagged as new
// readings at their right times.
func (p *Pipeline) restamp(now ordering.Now) (count int, err error) {
	if err := p.commit(now); err != nil {
		return 0, err
	}
	readings, err := p.misdated(now)
	p.machine.Restamp(now, p.eras.correct)
	for _, reading := range readings {
		if p.machine.Add(now, reading); err == nil {
			err = p.commitIfFull(now)
		}
	}
	return len(readings), err
}

// misdated returns, corrected, the latest readings that went out in a wrong slot.
func (p *Pipeline) misdated(now ordering.Now) (readings []ordering.Reading, err error) {
	list := p.eras.list
	oldest := now.Uptime - p.config.Ordering.ReviseFor
	for _, e := range list[:len(list)-1] {
		if e.trusted || e.to < oldest {
			continue
		}
		const margin = ordering.Stamp(12 * time.Hour) // A slot lies up to half an interval from a stamp.
		from, to := e.start+ordering.Stamp(max(e.from, oldest))-margin, e.start+ordering.Stamp(e.to)+margin
		err = p.outbox.store.History("", store.Slot(max(from, 0)), store.Slot(to), func(past store.Past) error {
			tx, _, ok := decodePast(past)
			if ok && tx.Passed >= list[0].from {
				readings = p.appendMisdated(readings, tx, func(s ordering.Stamp) bool {
					uptime := time.Duration(s - e.start)
					return e.from-time.Second <= uptime && uptime < e.to
				})
			}
			if len(readings) > maxRestamped {
				readings = slices.Delete(readings, 0, maxRestamped/10)
			}
			return nil
		})
		if err != nil {
			break
		}
	}
	return readings, err
}

func (p *Pipeline) appendMisdated(readings []ordering.Reading, tx ordering.Transaction, inEra func(ordering.Stamp) bool) []ordering.Reading {
	room := p.rooms[tx.Room]
	for _, v := range tx.Values {
		right, ok := p.eras.correct(v.Stamp)
		if ok && room != nil && v.Unsynced && !v.Held && inEra(v.Stamp) && time.Duration(right-tx.Slot).Abs() > room.Interval/2 {
			v.Stamp, v.Unsynced = right, false
			readings = append(readings, ordering.Reading{Room: tx.Room, Value: v})
		}
	}
	return readings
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
