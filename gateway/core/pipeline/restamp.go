package pipeline

import (
	"slices"
	"time"

	"roomgate/gateway/core/history"
	"roomgate/ordering"
	"roomgate/store"
)

// maxRestamped bounds the memory that re-stamping takes.
const maxRestamped = 100_000

// correction moves the stamps of past eras into the present one.
type correction struct {
	wrong   []era
	present era
}

// correct returns the right time for a stamp of a wrong era.
func (c correction) correct(stamp ordering.Stamp) (ordering.Stamp, bool) {
	for _, e := range slices.Backward(c.wrong) {
		if uptime := time.Duration(stamp - e.start); e.from-time.Second <= uptime && uptime <= e.to+time.Second {
			return c.present.start + ordering.Stamp(uptime), true
		}
	}
	return stamp, false
}

// restamp moves what still waits from the wrong ones of the untrusted eras, and
// takes what has gone out flagged in them as new readings at their right times.
func (p *Pipeline) restamp(now ordering.Now, wrong func(era) bool) (count int, err error) {
	if err := p.commit(now); err != nil {
		return 0, err
	}
	list := p.eras.list
	c := correction{present: list[len(list)-1]}
	c.wrong = slices.DeleteFunc(slices.Clone(list[:len(list)-1]), func(e era) bool { return e.trusted || !wrong(e) })
	readings, err := p.misdated(now, c)
	p.machine.Restamp(now, c.correct)
	for _, reading := range readings {
		p.machine.Add(now, reading)
		if err == nil {
			err = p.commitIfFull(now)
		}
	}
	return len(readings), err
}

// misdated returns, corrected, the latest readings that went out in a wrong slot.
func (p *Pipeline) misdated(now ordering.Now, c correction) (readings []ordering.Reading, err error) {
	oldest := now.Uptime - p.config.Ordering.ReviseFor
	for _, e := range c.wrong {
		if e.to < oldest {
			continue
		}
		const margin = ordering.Stamp(12 * time.Hour) // A slot lies up to half an interval from a stamp.
		from, to := e.start+ordering.Stamp(max(e.from, oldest))-margin, e.start+ordering.Stamp(e.to)+margin
		err = p.store.History("", store.Slot(max(from, 0)), store.Slot(to), func(past store.Past) error {
			if tx, _, ok := history.Decode(past); ok && tx.Passed >= p.eras.list[0].from {
				readings = p.appendMisdated(readings, tx, e, c)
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

func (p *Pipeline) appendMisdated(readings []ordering.Reading, tx ordering.Transaction, e era, c correction) []ordering.Reading {
	room := p.rooms[tx.Room]
	for _, v := range tx.Values {
		uptime := time.Duration(v.Stamp - e.start)
		right, ok := c.correct(v.Stamp)
		inEra := e.from-time.Second <= uptime && uptime < e.to
		if ok && room != nil && v.Unsynced && !v.Held && inEra && time.Duration(right-tx.Slot).Abs() > room.Interval/2 {
			v.Stamp, v.Unsynced = right, !c.present.trusted
			readings = append(readings, ordering.Reading{Room: tx.Room, Value: v})
		}
	}
	return readings
}
