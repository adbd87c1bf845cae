package sim

import (
	"context"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"roomgate/drivers"
)

// maxCatchUp is how many slots are made up for. A clock that is further on
// has been set, and the time between never was.
const maxCatchUp = 100

// delivery is a sample on its way to the gateway.
type delivery struct {
	due    time.Time
	sample drivers.Sample
}

func (d *device) Stream(ctx context.Context, clock drivers.Clock, emit func(drivers.Sample, error)) error {
	var pending []delivery // by due time
	slot := d.slotFrom(clock.Now())
	for ctx.Err() == nil {
		now := clock.Now()
		if behind := now.Sub(slot); behind > maxCatchUp*d.interval || behind < -2*d.interval {
			slot = d.slotFrom(now)
		}
		for ; !slot.After(now); slot = slot.Add(d.interval) {
			pending = d.send(pending, slot)
		}
		for ; len(pending) > 0 && !pending[0].due.After(now); pending = pending[1:] {
			emit(pending[0].sample, nil)
		}
		wake := slot
		if len(pending) > 0 && pending[0].due.Before(wake) {
			wake = pending[0].due
		}
		if err := clock.Sleep(ctx, min(max(wake.Sub(clock.Now()), 0), d.interval)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// slotFrom returns the first multiple of the interval since the Unix epoch
// that is not before t.
func (d *device) slotFrom(t time.Time) time.Time {
	step := int64(d.interval)
	return time.Unix(0, (t.UnixNano()+step-1)/step*step).UTC()
}

// send measures a slot and adds the samples that are not lost to pending.
func (d *device) send(pending []delivery, slot time.Time) []delivery {
	now := d.room.at(slot.In(d.timezone))
	for _, c := range d.sent {
		// Always drawing all four keeps each the same when a share is changed.
		random := d.seed.at(slot, c.Name)
		noise, loss, delay, length := random.NormFloat64(), random.Float64(), random.Float64(), random.Float64()
		if loss < d.lost {
			continue
		}
		due := slot
		if delay < d.delayed {
			due = slot.Add(time.Duration((1 - length) * float64(d.maxDelay)))
		}
		value := drivers.Value{Channel: c.Name, Number: math.Round((c.truth(now)+noise*c.noise)*c.steps) / c.steps}
		i := sort.Search(len(pending), func(i int) bool { return pending[i].due.After(due) })
		pending = slices.Insert(pending, i, delivery{due, drivers.Sample{Stamp: slot, Values: []drivers.Value{value}}})
	}
	return pending
}

type seed uint64

// at returns the random numbers of one channel in one slot.
func (s seed) at(slot time.Time, name drivers.ChannelName) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return rand.New(rand.NewPCG(scramble(uint64(s))^hash.Sum64(), scramble(uint64(slot.UnixMilli()))))
}

// scramble keeps neighbouring seeds and slots from starting alike.
func scramble(n uint64) uint64 { return rand.NewPCG(n, n).Uint64() }
